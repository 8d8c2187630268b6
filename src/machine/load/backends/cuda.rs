//! NVIDIA's driver API, and for host libraries its runtime API.

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use super::{
    Backend, Handle, Library, Result, Runtime, Setting, Started, c_functions, text_at, text_in,
};
use crate::base::facts::cuda::version_of_number;
use crate::base::facts::errors;
use crate::base::os::Binding;
use crate::machine::load::protocol::{Chip, Error, Gpu, SymbolKind};
use crate::model::api;

pub const BACKEND: Backend = Backend {
    api: &api::cuda::API,
    starts_early: true,
    environment: &[Setting {
        // No kernel is launched, and a context with one work queue opens and closes much sooner.
        name: "CUDA_DEVICE_MAX_CONNECTIONS",
        value: "1",
    }],
    helper_environment: &[Setting {
        // The driver then loads a module's kernels in one step, and not each by itself.
        name: "CUDA_MODULE_LOADING",
        value: "EAGER",
    }],
    start,
};

/// `CUresult` or `cudaError_t`
type Status = c_int;
/// `CUdevice`
type Device = c_int;

const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
const CU_FUNC_ATTRIBUTE_NUM_REGS: c_int = 4;
const CU_JIT_ERROR_LOG_BUFFER: c_int = 5;
const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;

c_functions! {
    /// The functions of libcuda.
    struct DriverApi {
        fn cuInit(flags: c_uint) -> Status;
        fn cuDriverGetVersion(version: *mut c_int) -> Status;
        fn cuGetErrorName(error: Status, name: *mut *const c_char) -> Status;
        fn cuDeviceGetCount(count: *mut c_int) -> Status;
        fn cuDeviceGet(device: *mut Device, ordinal: c_int) -> Status;
        fn cuDeviceGetName(name: *mut u8, size: c_int, device: Device) -> Status;
        fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: Device) -> Status;
        fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: Device) -> Status;
        fn cuCtxSetCurrent(context: Handle) -> Status;
        fn cuModuleLoadDataEx(
            module: *mut Handle,
            image: *const u8,
            option_count: c_uint,
            options: *const c_int,
            option_values: *mut usize,
        ) -> Status;
        fn cuModuleUnload(module: Handle) -> Status;
        fn cuModuleGetFunction(
            function: *mut Handle,
            module: Handle,
            name: *const c_char,
        ) -> Status;
        fn cuModuleGetGlobal_v2(
            address: *mut u64,
            size: *mut usize,
            module: Handle,
            name: *const c_char,
        ) -> Status;
        fn cuFuncLoad(function: Handle) -> Status;
        fn cuFuncGetAttribute(value: *mut c_int, attribute: c_int, function: Handle) -> Status;
    }
}

c_functions! {
    /// The functions of libcudart.
    struct RuntimeApi {
        fn cudaGetErrorName(error: Status) -> *const c_char;
        fn cudaGetDeviceCount(count: *mut c_int) -> Status;
        fn cudaSetDevice(device: c_int) -> Status;
        fn cudaFuncGetAttributes(
            attributes: *mut FunctionAttributes,
            function: *const c_void,
        ) -> Status;
        fn cudaGetSymbolSize(size: *mut usize, symbol: *const c_void) -> Status;
    }
}

/// Room for `cudaFuncAttributes`, which is never read.
#[repr(C, align(8))]
struct FunctionAttributes([u8; 1024]);

struct Cuda {
    driver: DriverApi,
    ordinal: c_int,
    module: Handle,
}

fn start(library: &Library) -> Result<Started> {
    let cuda = Cuda {
        driver: DriverApi::find(library),
        ordinal: 0,
        module: null_mut(),
    };

    let mut version = 0;
    let mut count = 0;
    // SAFETY: each pointer is to an integer for the answer.
    unsafe {
        cuda.check(cuda.driver.cuInit(0)?)?;
        cuda.check(cuda.driver.cuDriverGetVersion(&mut version)?)?;
        cuda.check(cuda.driver.cuDeviceGetCount(&mut count)?)?;
    }

    let mut gpus = Vec::new();
    for ordinal in 0..count {
        gpus.push(cuda.describe(ordinal)?);
    }
    Ok(Started {
        runtime: Box::new(cuda),
        version: version_of_number(version as u32).to_string(),
        gpus,
    })
}

impl Cuda {
    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut name = null();
        // SAFETY: it takes any number, and answers with null or a static C string.
        let name = unsafe {
            let _ = self.driver.cuGetErrorName(status, &mut name);
            text_at(name)
        };
        // The toolkit's stub has no names, not even for its own error.
        let known = || errors::name_in(errors::CUDA, status.into()).map(String::from);
        Err(Error::with_code(name.or_else(known), status))
    }

    fn device(&self, ordinal: c_int) -> Result<Device> {
        let mut device = 0;
        // SAFETY: the pointer is to an integer for the answer.
        self.check(unsafe { self.driver.cuDeviceGet(&mut device, ordinal)? })?;
        Ok(device)
    }

    fn attribute(&self, device: Device, attribute: c_int) -> Result<c_int> {
        let driver = &self.driver;
        let mut value = 0;
        // SAFETY: the pointer is to an integer for the answer.
        self.check(unsafe { driver.cuDeviceGetAttribute(&mut value, attribute, device)? })?;
        Ok(value)
    }

    fn describe(&self, ordinal: c_int) -> Result<Gpu> {
        let device = self.device(ordinal)?;
        let major = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = self.attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;

        let mut name = [0; 256];
        let size = name.len() as c_int;
        // SAFETY: the buffer has that size.
        self.check(unsafe {
            self.driver
                .cuDeviceGetName(name.as_mut_ptr(), size, device)?
        })?;
        Ok(Gpu {
            chip: Chip::NvidiaCapability((major * 10 + minor) as u16),
            name: text_in(&name),
        })
    }

    fn resolve_kernel(&self, name: &CStr) -> Result<()> {
        let driver = &self.driver;
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the name is a C string.
        self.check(unsafe {
            driver.cuModuleGetFunction(&mut function, self.module, name.as_ptr())?
        })?;

        // Loading is lazy. In a driver without `cuFuncLoad`, a question about the kernel forces it.
        let mut registers = 0;
        // SAFETY: the driver has just returned that handle.
        self.check(unsafe {
            driver.cuFuncLoad(function).or_else(|_| {
                driver.cuFuncGetAttribute(&mut registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function)
            })?
        })
    }

    fn resolve_variable(&self, name: &CStr) -> Result<()> {
        let driver = &self.driver;
        let mut address = 0;
        let mut size = 0;
        // SAFETY: the module is loaded, the name is a C string, and the rest is for the answer.
        self.check(unsafe {
            driver.cuModuleGetGlobal_v2(&mut address, &mut size, self.module, name.as_ptr())?
        })
    }
}

impl Runtime for Cuda {
    fn select(&mut self, gpu: usize) -> Result<()> {
        self.ordinal = gpu as c_int;
        let device = self.device(self.ordinal)?;
        let mut context = null_mut();
        // SAFETY: the context is the one that the first call returns.
        unsafe {
            self.check(self.driver.cuDevicePrimaryCtxRetain(&mut context, device)?)?;
            self.check(self.driver.cuCtxSetCurrent(context)?)
        }
    }

    unsafe fn load(&mut self, image: &[u8]) -> Result<()> {
        let mut module = null_mut();
        let mut log = [0u8; 4096];
        let options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr() as usize, log.len()];
        // SAFETY: the caller keeps the image until the module is unloaded, and each option has
        // its value.
        let status = unsafe {
            self.driver.cuModuleLoadDataEx(
                &mut module,
                image.as_ptr(),
                options.len() as c_uint,
                options.as_ptr(),
                values.as_mut_ptr(),
            )?
        };

        if log[0] != 0 {
            eprintln!("{}", text_in(&log));
        }
        self.check(status)?;
        self.module = module;
        Ok(())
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
            let _ = unsafe { self.driver.cuModuleUnload(self.module) };
            self.module = null_mut();
        }
    }

    fn resolve_address(
        &mut self,
        library: &Library,
        kind: SymbolKind,
        address: *const c_void,
    ) -> Result<()> {
        let runtime = RuntimeApi::linked_by(library);
        let mut attributes = FunctionAttributes([0; _]);
        let mut size = 0;
        // SAFETY: the address is only a key, and the rest has room for the answer.
        unsafe {
            runtime.check(runtime.cudaSetDevice(self.ordinal)?)?;
            runtime.check(match kind {
                SymbolKind::Kernel => runtime.cudaFuncGetAttributes(&mut attributes, address)?,
                SymbolKind::Variable => runtime.cudaGetSymbolSize(&mut size, address)?,
            })
        }
    }
}

/// A libcudart finds no GPU if the driver is too old for it.
pub fn start_runtime(path: &OsStr) -> Result<()> {
    let library = Library::open(path, Binding::Local).map_err(Error::Refused)?;
    let runtime = RuntimeApi::find(&library);
    // SAFETY: the pointer is to an integer for the answer.
    runtime.check(unsafe { runtime.cudaGetDeviceCount(&mut 0)? })
}

impl RuntimeApi {
    /// A process may hold several copies of libcudart, and each knows only what was registered
    /// with it. A library that links none uses the program's.
    fn linked_by(library: &Library) -> Self {
        let own = Self::find(library);
        match own.cudaFuncGetAttributes {
            Some(_) => own,
            None => Self::find(&Library::process()),
        }
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it takes any number, and returns a static C string.
        let name = unsafe { self.cudaGetErrorName(status).map(|at| text_at(at)) };
        Err(Error::with_code(name.ok().flatten(), status))
    }
}
