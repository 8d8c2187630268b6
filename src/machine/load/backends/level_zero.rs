//! Intel's Level Zero. The structs have the fields of `ze_api.h`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use super::{Backend, Handle, Library, Result, Runtime, Started, c_functions, text_at, text_in};
use crate::base::facts::errors;
use crate::formats::image::is_spirv;
use crate::machine::load::protocol::{Chip, Error, Gpu, SymbolKind};
use crate::model::api;

pub const BACKEND: Backend = Backend {
    api: &api::level_zero::API,
    starts_early: false,
    environment: &[],
    helper_environment: &[],
    start,
};

/// `ze_result_t`
type Status = u32;

const ZE_INIT_FLAG_GPU_ONLY: u32 = 1;
const ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES: u32 = 0x3;
const ZE_STRUCTURE_TYPE_CONTEXT_DESC: u32 = 0xd;
const ZE_STRUCTURE_TYPE_MODULE_DESC: u32 = 0x1b;
const ZE_STRUCTURE_TYPE_KERNEL_DESC: u32 = 0x1d;
const ZE_MODULE_FORMAT_IL_SPIRV: u32 = 0;
const ZE_MODULE_FORMAT_NATIVE: u32 = 1;

c_functions! {
    struct Functions {
        fn zeInit(flags: u32) -> Status;
        fn zeDriverGet(count: *mut u32, drivers: *mut Handle) -> Status;
        fn zeDriverGetApiVersion(driver: Handle, version: *mut u32) -> Status;
        fn zeDeviceGet(driver: Handle, count: *mut u32, devices: *mut Handle) -> Status;
        fn zeDeviceGetProperties(device: Handle, properties: *mut DeviceProperties) -> Status;
        fn zeContextCreate(
            driver: Handle,
            description: *const ContextDescription,
            context: *mut Handle,
        ) -> Status;
        fn zeModuleCreate(
            context: Handle,
            device: Handle,
            description: *const ModuleDescription,
            module: *mut Handle,
            build_log: *mut Handle,
        ) -> Status;
        fn zeModuleDestroy(module: Handle) -> Status;
        fn zeModuleBuildLogGetString(build_log: Handle, size: *mut usize, text: *mut u8) -> Status;
        fn zeModuleBuildLogDestroy(build_log: Handle) -> Status;
        fn zeModuleGetKernelNames(
            module: Handle,
            count: *mut u32,
            names: *mut *const c_char,
        ) -> Status;
        fn zeModuleGetGlobalPointer(
            module: Handle,
            name: *const c_char,
            size: *mut usize,
            address: *mut Handle,
        ) -> Status;
        fn zeKernelCreate(
            module: Handle,
            description: *const KernelDescription,
            kernel: *mut Handle,
        ) -> Status;
        fn zeKernelDestroy(kernel: Handle) -> Status;
    }
}

/// `ze_device_properties_t`
#[repr(C)]
struct DeviceProperties {
    stype: u32,
    next: *mut c_void,
    device_type: u32,
    vendor_id: u32,
    device_id: u32,
    flags: u32,
    subdevice_id: u32,
    core_clock_rate: u32,
    max_mem_alloc_size: u64,
    max_hardware_contexts: u32,
    max_command_queue_priority: u32,
    num_threads_per_eu: u32,
    physical_eu_simd_width: u32,
    num_eus_per_subslice: u32,
    num_subslices_per_slice: u32,
    num_slices: u32,
    timer_resolution: u64,
    timestamp_valid_bits: u32,
    kernel_timestamp_valid_bits: u32,
    uuid: [u8; 16],
    name: [u8; 256],
}

/// `ze_context_desc_t`
#[repr(C)]
struct ContextDescription {
    stype: u32,
    next: *const c_void,
    flags: u32,
}

/// `ze_module_desc_t`
#[repr(C)]
struct ModuleDescription {
    stype: u32,
    next: *const c_void,
    format: u32,
    input_size: usize,
    input_module: *const u8,
    build_flags: *const c_char,
    constants: *const c_void,
}

/// `ze_kernel_desc_t`
#[repr(C)]
struct KernelDescription {
    stype: u32,
    next: *const c_void,
    flags: u32,
    kernel_name: *const c_char,
}

#[derive(Clone, Copy)]
struct Device {
    driver: Handle,
    handle: Handle,
}

struct LevelZero {
    functions: Functions,
    devices: Vec<Device>,
    device: Handle,
    context: Handle,
    module: Handle,
}

fn check(status: Status) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let name = errors::name_in(errors::LEVEL_ZERO, status.into()).unwrap_or("unknown error");
    Err(Error::refused(format!("{name} ({status:#x})")))
}

/// Asks how many there are, and then for them.
fn enumerate<T: Clone + Default>(
    ask: impl Fn(*mut u32, *mut T) -> Result<Status>,
) -> Result<Vec<T>> {
    let mut count = 0;
    check(ask(&mut count, null_mut())?)?;

    let mut items = vec![T::default(); count as usize];
    check(ask(&mut count, items.as_mut_ptr())?)?;
    Ok(items)
}

fn start(library: &Library) -> Result<Started> {
    let ze = Functions::find(library);
    // SAFETY: it takes any flags.
    check(unsafe { ze.zeInit(ZE_INIT_FLAG_GPU_ONLY)? })?;

    let mut devices = Vec::new();
    let mut gpus = Vec::new();
    let mut version = 0;
    // SAFETY: `enumerate` gives room for as many handles as the count says, here and below.
    for driver in enumerate(|count, drivers| unsafe { ze.zeDriverGet(count, drivers) })? {
        // SAFETY: the driver is one that was just listed.
        check(unsafe { ze.zeDriverGetApiVersion(driver, &mut version)? })?;
        for handle in enumerate(|count, found| unsafe { ze.zeDeviceGet(driver, count, found) })? {
            gpus.push(describe(&ze, handle)?);
            devices.push(Device { driver, handle });
        }
    }

    Ok(Started {
        runtime: Box::new(LevelZero {
            functions: ze,
            devices,
            device: null_mut(),
            context: null_mut(),
            module: null_mut(),
        }),
        version: format!("{}.{}", version >> 16, version & 0xffff),
        gpus,
    })
}

fn describe(ze: &Functions, device: Handle) -> Result<Gpu> {
    let mut properties = DeviceProperties {
        stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
        // SAFETY: zero is a value of every field.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: the device was listed by its driver, and the struct says which it is.
    check(unsafe { ze.zeDeviceGetProperties(device, &mut properties)? })?;
    Ok(Gpu {
        chip: Chip::IntelDeviceId(properties.device_id),
        name: text_in(&properties.name),
    })
}

impl LevelZero {
    /// # Safety
    /// `log` is a build log, and is not used afterwards.
    unsafe fn print_and_destroy(&self, log: Handle) -> Result<()> {
        let ze = &self.functions;
        let mut size = 0;
        // SAFETY: the buffer has the size that the first call asks for.
        unsafe {
            check(ze.zeModuleBuildLogGetString(log, &mut size, null_mut())?)?;
            let mut text = vec![0; size];
            check(ze.zeModuleBuildLogGetString(log, &mut size, text.as_mut_ptr())?)?;
            eprintln!("{}", text_in(&text));
            check(ze.zeModuleBuildLogDestroy(log)?)
        }
    }

    fn resolve_kernel(&self, name: &CStr) -> Result<()> {
        let ze = &self.functions;
        let description = KernelDescription {
            stype: ZE_STRUCTURE_TYPE_KERNEL_DESC,
            next: null(),
            flags: 0,
            kernel_name: name.as_ptr(),
        };
        let mut kernel = null_mut();
        // SAFETY: the module is loaded, and the kernel is the one that the first call returns.
        unsafe {
            check(ze.zeKernelCreate(self.module, &description, &mut kernel)?)?;
            ze.zeKernelDestroy(kernel)?;
        }
        Ok(())
    }

    fn resolve_variable(&self, name: &CStr) -> Result<()> {
        let ze = &self.functions;
        let mut size = 0;
        let mut address = null_mut();
        // SAFETY: the module is loaded, the name is a C string, and the rest is for the answer.
        check(unsafe {
            ze.zeModuleGetGlobalPointer(self.module, name.as_ptr(), &mut size, &mut address)?
        })
    }
}

impl Runtime for LevelZero {
    fn select(&mut self, gpu: usize) -> Result<()> {
        let device = *self.devices.get(gpu).ok_or_else(Error::gpu_is_gone)?;
        self.device = device.handle;

        let ze = &self.functions;
        let description = ContextDescription {
            stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC,
            next: null(),
            flags: 0,
        };
        // SAFETY: the driver was listed by the runtime.
        check(unsafe { ze.zeContextCreate(device.driver, &description, &mut self.context)? })
    }

    unsafe fn load(&mut self, image: &[u8]) -> Result<()> {
        let description = ModuleDescription {
            stype: ZE_STRUCTURE_TYPE_MODULE_DESC,
            next: null(),
            format: if is_spirv(image) {
                ZE_MODULE_FORMAT_IL_SPIRV
            } else {
                ZE_MODULE_FORMAT_NATIVE
            },
            input_size: image.len(),
            input_module: image.as_ptr(),
            // Without this option, variables have no names to look up.
            build_flags: c"-ze-take-global-address".as_ptr(),
            constants: null(),
        };

        let ze = &self.functions;
        let mut module = null_mut();
        let mut log = null_mut();
        // SAFETY: a GPU is selected, and the description points at the image.
        let status = unsafe {
            ze.zeModuleCreate(
                self.context,
                self.device,
                &description,
                &mut module,
                &mut log,
            )?
        };
        if !log.is_null() {
            // SAFETY: the driver has just returned that log.
            unsafe { self.print_and_destroy(log)? };
        }

        check(status)?;
        self.module = module;
        Ok(())
    }

    fn kernel_names(&self) -> Option<Vec<String>> {
        let ze = &self.functions;
        // SAFETY: the module is loaded, and the names are C strings that live as long.
        unsafe {
            let names =
                enumerate(|count, names| ze.zeModuleGetKernelNames(self.module, count, names));
            names.ok()?.into_iter().map(|name| text_at(name)).collect()
        }
    }

    fn resolve(&mut self, kind: SymbolKind, name: &CStr) -> Result<()> {
        match kind {
            SymbolKind::Kernel => self.resolve_kernel(name),
            SymbolKind::Variable => self.resolve_variable(name),
        }
    }

    fn unload(&mut self) {
        if !self.module.is_null() {
            // SAFETY: the module is loaded, and its handle is forgotten at once.
            let _ = unsafe { self.functions.zeModuleDestroy(self.module) };
            self.module = null_mut();
        }
    }
}
