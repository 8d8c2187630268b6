//! NVIDIA's driver API.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use super::{Backend, Handle, Library, Runtime, Started, c_text, call, text_at};
use crate::api;
use crate::load::protocol::{Gpu, Identity, Reply};

pub const BACKEND: Backend = Backend {
    api: &api::cuda::API,
    start,
};

const CAPABILITY_MAJOR: i32 = 75;
const CAPABILITY_MINOR: i32 = 76;
const FUNCTION_REGISTERS: i32 = 4;
/// The options for a buffer and its size.
const ERROR_LOG: [i32; 2] = [5, 6];

struct Cuda {
    library: Library,
    module: Handle,
    /// Where `--host` finds the runtime API.
    process: Library,
    gpu: i32,
}

fn start(library: Library) -> Result<Started, String> {
    let cuda = Cuda {
        library,
        module: null_mut(),
        process: Library::process(),
        gpu: 0,
    };
    let (mut version, mut count) = (0, 0);
    cuda.check(call!(cuda.library, "cuInit", 0 => u32))?;
    cuda.check(call!(cuda.library, "cuDriverGetVersion", &mut version => *mut i32))?;
    cuda.check(call!(cuda.library, "cuDeviceGetCount", &mut count => *mut i32))?;
    let gpus = (0..count)
        .map(|ordinal| cuda.describe(ordinal))
        .collect::<Result<_, _>>()?;
    Ok(Started {
        runtime: Box::new(cuda),
        version: format!("{}.{}", version / 1000, version % 1000 / 10),
        gpus,
    })
}

impl Cuda {
    fn check(&self, status: Result<i32, String>) -> Result<(), String> {
        let (code, mut name) = (status?, null());
        if code == 0 {
            return Ok(());
        }
        call!(self.library, "cuGetErrorName", code => i32, &mut name => *mut *const c_char)?;
        Err(format!("{} ({code})", unsafe { text_at(name) }))
    }

    fn device(&self, ordinal: i32) -> Result<i32, String> {
        let mut device = 0;
        self.check(call!(self.library, "cuDeviceGet", &mut device => *mut i32, ordinal => i32))
            .map(|()| device)
    }

    fn describe(&self, ordinal: i32) -> Result<Gpu, String> {
        let (device, mut name) = (self.device(ordinal)?, [0; 256]);
        let attribute = |attribute| {
            let mut value = 0;
            self.check(
                call!(self.library, "cuDeviceGetAttribute", &mut value => *mut i32, attribute => i32, device => i32),
            )
            .map(|()| value)
        };
        let capability = attribute(CAPABILITY_MAJOR)? * 10 + attribute(CAPABILITY_MINOR)?;
        self.check(
            call!(self.library, "cuDeviceGetName", name.as_mut_ptr() => *mut u8,
            name.len() as i32 => i32, device => i32),
        )?;
        Ok(Gpu {
            identity: Identity::NvidiaCapability(capability as u16),
            name: c_text(&name),
        })
    }
}

impl Runtime for Cuda {
    fn select(&mut self, gpu: usize) -> Result<(), String> {
        self.gpu = gpu as i32;
        let (device, mut context) = (self.device(self.gpu)?, null_mut());
        self.check(call!(self.library, "cuDevicePrimaryCtxRetain", &mut context => *mut Handle, device => i32))?;
        self.check(call!(self.library, "cuCtxSetCurrent", context => Handle))
    }

    fn load(&mut self, image: &[u8]) -> Result<Option<Vec<String>>, String> {
        let (mut module, mut log) = (null_mut(), [0u8; 4096]);
        let mut values = [log.as_mut_ptr() as usize, log.len()];
        let status = call!(self.library, "cuModuleLoadDataEx", &mut module => *mut Handle, image.as_ptr() => *const u8,
            2 => u32, ERROR_LOG.as_ptr() => *const i32, values.as_mut_ptr() => *mut usize);
        if log[0] != 0 {
            eprintln!("{}", c_text(&log));
        }
        self.check(status)?;
        self.module = module;
        Ok(None)
    }

    fn resolve(&mut self, name: &CStr, is_variable: bool) -> Result<Reply, String> {
        let (mut found, mut size, name) = (null_mut(), 0, name.as_ptr());
        if is_variable {
            let status = call!(self.library, "cuModuleGetGlobal_v2", &mut found => *mut Handle,
                &mut size => *mut usize, self.module => Handle, name => *const c_char);
            return self.check(status).map(|()| Reply::Done);
        }
        self.check(call!(self.library, "cuModuleGetFunction", &mut found => *mut Handle, self.module => Handle,
            name => *const c_char))?;
        // Loading is lazy. Before CUDA 12.4 only a question about the function forces it.
        let mut registers = 0;
        let status = call!(self.library, "cuFuncLoad", found => Handle).or_else(|_| {
            call!(self.library, "cuFuncGetAttribute", &mut registers => *mut i32,
                FUNCTION_REGISTERS => i32, found => Handle)
        });
        self.check(status).map(|()| Reply::Done)
    }

    fn unload(&mut self) {
        if !self.module.is_null() {
            let _ = call!(self.library, "cuModuleUnload", self.module => Handle);
            self.module = null_mut();
        }
    }

    fn prepare_for_libraries(&mut self) {
        // A library that needs a copy of its own brings it along, so none here is no fault.
        let _ = Library::find(crate::facts::cuda::RUNTIME_LIBRARIES);
    }

    fn resolve_address(
        &mut self,
        address: *const c_void,
        is_variable: bool,
    ) -> Result<Reply, String> {
        let (runtime, mut answer) = (&self.process, [0u64; 128]);
        call!(runtime, "cudaSetDevice", self.gpu => i32)?;
        let code = match is_variable {
            true => {
                call!(runtime, "cudaGetSymbolSize", answer.as_mut_ptr() => *mut u64, address => *const c_void)?
            }
            false => {
                call!(runtime, "cudaFuncGetAttributes", answer.as_mut_ptr() => *mut u64, address => *const c_void)?
            }
        };
        match code {
            0 => Ok(Reply::Done),
            _ => {
                let name = call!(runtime, "cudaGetErrorName", code => i32; -> *const c_char)?;
                Err(format!("{} ({code})", unsafe { text_at(name) }))
            }
        }
    }
}
