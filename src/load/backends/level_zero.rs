//! Intel's Level Zero.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use super::{Backend, Handle, Library, Runtime, Started, c_text, call, text_at};
use crate::api;
use crate::bytes::Fields;
use crate::load::protocol::{Gpu, Identity, Reply};

pub const BACKEND: Backend = Backend {
    api: &api::level_zero::API,
    start,
};

const GPUS_ONLY: u32 = 1;
/// Values of `ze_structure_type_t`.
const DEVICE_PROPERTIES: u64 = 0x3;
const CONTEXT_DESCRIPTION: u64 = 0xd;
const MODULE_DESCRIPTION: u32 = 0x1b;
const KERNEL_DESCRIPTION: u32 = 0x1d;
/// Offsets in `ze_device_properties_t`.
const DEVICE_ID: usize = 24;
const DEVICE_NAME: usize = 112;

#[rustfmt::skip]
const ERRORS: &[(i32, &str)] = &[
    (0x7000_0001, "DEVICE_LOST"), (0x7000_0002, "OUT_OF_HOST_MEMORY"), (0x7000_0003, "OUT_OF_DEVICE_MEMORY"),
    (0x7000_0004, "MODULE_BUILD_FAILURE"), (0x7000_0005, "MODULE_LINK_FAILURE"), (0x7800_0001, "UNINITIALIZED"),
    (0x7800_0003, "UNSUPPORTED_FEATURE"), (0x7800_0004, "INVALID_ARGUMENT"), (0x7800_000f, "INVALID_NATIVE_BINARY"),
    (0x7800_0010, "INVALID_GLOBAL_NAME"), (0x7800_0011, "INVALID_KERNEL_NAME"),
    (0x7800_0013, "INVALID_GROUP_SIZE_DIMENSION"), (0x7800_0018, "INVALID_MODULE_UNLINKED"),
];

#[repr(C)]
struct ModuleDescription {
    kind: u32,
    next: *const c_void,
    is_native: u32,
    size: usize,
    bytes: *const u8,
    options: *const c_char,
    constants: *const c_void,
}

#[repr(C)]
struct KernelDescription {
    kind: u32,
    next: *const c_void,
    flags: u32,
    name: *const c_char,
}

struct LevelZero {
    library: Library,
    /// Each with its driver.
    devices: Vec<(Handle, Handle)>,
    device: Handle,
    context: Handle,
    module: Handle,
}

fn check(status: Result<i32, String>) -> Result<(), String> {
    match status? {
        0 => Ok(()),
        code => Err(format!(
            "ZE_RESULT_ERROR_{} ({code:#x})",
            ERRORS
                .iter()
                .find(|error| error.0 == code)
                .map_or("OTHER", |error| error.1)
        )),
    }
}

/// Asks how many there are, and then for them.
fn enumerate<T: Clone + Default>(
    ask: impl Fn(*mut u32, *mut T) -> Result<i32, String>,
) -> Result<Vec<T>, String> {
    let mut count = 0;
    check(ask(&mut count, null_mut()))?;
    let mut items = vec![T::default(); count as usize];
    check(ask(&mut count, items.as_mut_ptr())).map(|()| items)
}

fn start(library: Library) -> Result<Started, String> {
    check(call!(library, "zeInit", GPUS_ONLY => u32))?;
    let (mut devices, mut gpus, mut version) = (Vec::new(), Vec::new(), 0);
    for driver in enumerate(
        |count, drivers| call!(library, "zeDriverGet", count => *mut u32, drivers => *mut Handle),
    )? {
        check(call!(library, "zeDriverGetApiVersion", driver => Handle, &mut version => *mut u32))?;
        for device in enumerate(
            |count, devices| call!(library, "zeDeviceGet", driver => Handle, count => *mut u32, devices => *mut Handle),
        )? {
            let mut properties = [0; 128];
            properties[0] = DEVICE_PROPERTIES;
            check(
                call!(library, "zeDeviceGetProperties", device => Handle, properties.as_mut_ptr() => *mut u64),
            )?;
            let bytes = properties.map(u64::to_ne_bytes).concat();
            gpus.push(Gpu {
                identity: Identity::IntelDeviceId(
                    bytes.read_at(DEVICE_ID, "a device ID").unwrap_or(0),
                ),
                name: c_text(&bytes[DEVICE_NAME..]),
            });
            devices.push((device, driver));
        }
    }
    let runtime = Box::new(LevelZero {
        library,
        devices,
        device: null_mut(),
        context: null_mut(),
        module: null_mut(),
    });
    Ok(Started {
        runtime,
        version: format!("{}.{}", version >> 16, version & 0xffff),
        gpus,
    })
}

impl LevelZero {
    fn print(&self, log: Handle) -> Result<(), String> {
        let read = |size: *mut usize, text| {
            check(
                call!(self.library, "zeModuleBuildLogGetString", log => Handle, size => *mut usize, text => *mut u8),
            )
        };
        let mut size = 0;
        read(&mut size, null_mut())?;
        let mut text = vec![0; size];
        read(&mut size, text.as_mut_ptr())?;
        eprintln!("{}", c_text(&text));
        check(call!(self.library, "zeModuleBuildLogDestroy", log => Handle))
    }
}

impl Runtime for LevelZero {
    fn select(&mut self, gpu: usize) -> Result<(), String> {
        let (device, driver) = *self.devices.get(gpu).ok_or("the GPU is gone")?;
        self.device = device;
        let description = [CONTEXT_DESCRIPTION, 0, 0];
        check(
            call!(self.library, "zeContextCreate", driver => Handle, description.as_ptr() => *const u64,
                &mut self.context => *mut Handle),
        )
    }

    fn load(&mut self, image: &[u8]) -> Result<Option<Vec<String>>, String> {
        let is_native = u32::from(!crate::image::is_spirv(image));
        // Without this option, variables have no names to look up.
        let options = c"-ze-take-global-address".as_ptr();
        let description = ModuleDescription {
            kind: MODULE_DESCRIPTION,
            next: null(),
            is_native,
            size: image.len(),
            bytes: image.as_ptr(),
            options,
            constants: null(),
        };
        let (mut module, mut log) = (null_mut(), null_mut());
        let status = call!(self.library, "zeModuleCreate", self.context => Handle, self.device => Handle,
            &description => *const ModuleDescription, &mut module => *mut Handle, &mut log => *mut Handle);
        if !log.is_null() {
            self.print(log)?;
        }
        check(status)?;
        self.module = module;
        let names = enumerate(|count, names| {
            call!(self.library, "zeModuleGetKernelNames", module => Handle, count => *mut u32,
                names => *mut *const c_char)
        });
        Ok(names.ok().map(|names| {
            names
                .into_iter()
                .map(|name| unsafe { text_at(name) })
                .collect()
        }))
    }

    fn resolve(&mut self, name: &CStr, is_variable: bool) -> Result<Reply, String> {
        let (mut found, mut size, name) = (null_mut(), 0, name.as_ptr());
        if is_variable {
            check(
                call!(self.library, "zeModuleGetGlobalPointer", self.module => Handle, name => *const c_char,
                    &mut size => *mut usize, &mut found => *mut Handle),
            )?;
        } else {
            let description = KernelDescription {
                kind: KERNEL_DESCRIPTION,
                next: null(),
                flags: 0,
                name,
            };
            check(call!(self.library, "zeKernelCreate", self.module => Handle,
                    &description => *const KernelDescription, &mut found => *mut Handle))?;
            call!(self.library, "zeKernelDestroy", found => Handle)?;
        }
        Ok(Reply::Done)
    }

    fn unload(&mut self) {
        if !self.module.is_null() {
            let _ = call!(self.library, "zeModuleDestroy", self.module => Handle);
            self.module = null_mut();
        }
    }
}
