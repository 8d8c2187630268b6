//! AMD's HIP.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use super::{
    Backend, Handle, Library, Result, Runtime, Setting, Started, c_functions, text_at, text_in,
};
use crate::machine::load::protocol::{Chip, Error, Gpu, SymbolKind};
use crate::model::api;

pub const BACKEND: Backend = Backend {
    api: &api::hip::API,
    starts_early: true,
    environment: &[
        // Without these two, the runtime does not say why it refuses an image.
        Setting {
            name: "AMD_LOG_LEVEL",
            value: "1",
        },
        Setting {
            name: "LOADER_ENABLE_LOGGING",
            value: "1",
        },
        // comgr would copy each compressed bundle into the user's cache, and one version of it
        // answers from there with another bundle's code.
        Setting {
            name: "AMD_COMGR_CACHE",
            value: "0",
        },
    ],
    helper_environment: &[],
    start,
};

/// `hipError_t`
type Status = c_int;

c_functions! {
    struct Functions {
        fn hipInit(flags: c_uint) -> Status;
        fn hipRuntimeGetVersion(version: *mut c_int) -> Status;
        fn hipGetErrorName(error: Status) -> *const c_char;
        fn hipGetDeviceCount(count: *mut c_int) -> Status;
        fn hipGetDeviceProperties(properties: *mut DeviceProperties, device: c_int) -> Status;
        fn hipGetDevicePropertiesR0600(properties: *mut DeviceProperties, device: c_int) -> Status;
        fn hipSetDevice(device: c_int) -> Status;
        fn hipModuleLoadData(module: *mut Handle, image: *const u8) -> Status;
        fn hipModuleUnload(module: Handle) -> Status;
        fn hipModuleGetFunction(
            function: *mut Handle,
            module: Handle,
            name: *const c_char,
        ) -> Status;
        fn hipModuleGetGlobal(
            address: *mut Handle,
            size: *mut usize,
            module: Handle,
            name: *const c_char,
        ) -> Status;
        fn hipFuncGetAttributes(
            attributes: *mut FunctionAttributes,
            function: *const c_void,
        ) -> Status;
        fn hipGetSymbolSize(size: *mut usize, symbol: *const c_void) -> Status;
    }
}

/// Room for `hipDeviceProp_t`. Only its first field is in the same place in every version.
#[repr(C, align(8))]
struct DeviceProperties {
    name: [u8; 256],
    other_fields: [u8; 8192],
}

/// Room for `hipFuncAttributes`, which is never read.
#[repr(C, align(8))]
struct FunctionAttributes([u8; 1024]);

struct Hip {
    functions: Functions,
    module: Handle,
}

fn start(library: &Library) -> Result<Started> {
    let hip = Hip {
        functions: Functions::find(library),
        module: null_mut(),
    };

    let mut version = 0;
    let mut count = 0;
    // SAFETY: each pointer is to an integer for the answer.
    unsafe {
        hip.check(hip.functions.hipInit(0)?)?;
        hip.check(hip.functions.hipRuntimeGetVersion(&mut version)?)?;
        hip.check(hip.functions.hipGetDeviceCount(&mut count)?)?;
    }

    let mut gpus = Vec::new();
    for ordinal in 0..count {
        gpus.push(hip.describe(ordinal)?);
    }

    let major = version / 10_000_000;
    let minor = version / 100_000 % 100;
    let build = version % 100_000;
    Ok(Started {
        runtime: Box::new(hip),
        version: format!("{major}.{minor}.{build}"),
        gpus,
    })
}

impl Hip {
    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it takes any number, and returns a static C string.
        let name = unsafe { self.functions.hipGetErrorName(status).map(|at| text_at(at)) };
        Err(Error::with_code(name.ok().flatten(), status))
    }

    fn describe(&self, ordinal: c_int) -> Result<Gpu> {
        let mut properties = DeviceProperties {
            name: [0; _],
            other_fields: [0; _],
        };
        let hip = &self.functions;
        // SAFETY: the struct is larger than that of any version.
        let status = unsafe {
            hip.hipGetDevicePropertiesR0600(&mut properties, ordinal)
                .or_else(|_| hip.hipGetDeviceProperties(&mut properties, ordinal))?
        };
        self.check(status)?;

        // `gcnArchName` has moved from version to version, so it is searched for.
        let Some(start) = memchr::memmem::find(&properties.other_fields, b"gfx") else {
            return Err(Error::refused("it names no processor for a GPU"));
        };
        Ok(Gpu {
            chip: Chip::AmdTargetId(text_in(&properties.other_fields[start..])),
            name: text_in(&properties.name),
        })
    }
}

impl Runtime for Hip {
    fn select(&mut self, gpu: usize) -> Result<()> {
        // SAFETY: it takes any number.
        self.check(unsafe { self.functions.hipSetDevice(gpu as c_int)? })
    }

    unsafe fn load(&mut self, image: &[u8]) -> Result<()> {
        let hip = &self.functions;
        let mut module = null_mut();
        // SAFETY: the caller keeps the image until the module is unloaded.
        self.check(unsafe { hip.hipModuleLoadData(&mut module, image.as_ptr())? })?;
        self.module = module;
        Ok(())
    }

    fn resolve(&mut self, kind: SymbolKind, name: &CStr) -> Result<()> {
        let hip = &self.functions;
        let name = name.as_ptr();
        let mut found = null_mut();
        let mut size = 0;
        // SAFETY: the module is loaded, the name is a C string, and the rest is for the answer.
        let status = unsafe {
            match kind {
                SymbolKind::Kernel => hip.hipModuleGetFunction(&mut found, self.module, name)?,
                SymbolKind::Variable => {
                    hip.hipModuleGetGlobal(&mut found, &mut size, self.module, name)?
                }
            }
        };
        self.check(status)
    }

    fn unload(&mut self) {
        if !self.module.is_null() {
            // SAFETY: the module is loaded, and its handle is forgotten at once.
            let _ = unsafe { self.functions.hipModuleUnload(self.module) };
            self.module = null_mut();
        }
    }

    fn resolve_address(
        &mut self,
        _library: &Library,
        kind: SymbolKind,
        address: *const c_void,
    ) -> Result<()> {
        let hip = &self.functions;
        let mut attributes = FunctionAttributes([0; _]);
        let mut size = 0;
        // SAFETY: the address is only a key, and the rest has room for the answer.
        let status = unsafe {
            match kind {
                SymbolKind::Kernel => hip.hipFuncGetAttributes(&mut attributes, address)?,
                SymbolKind::Variable => hip.hipGetSymbolSize(&mut size, address)?,
            }
        };
        self.check(status)
    }
}
