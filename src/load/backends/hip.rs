//! HIP 5, 6 and 7.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use super::{Backend, Handle, Library, Runtime, Started, c_text, call, text_at};
use crate::api;
use crate::load::protocol::{Gpu, Identity, Reply};

pub const BACKEND: Backend = Backend {
    api: &api::hip::API,
    start,
};

/// Room for any version's `hipDeviceProp_t` or `hipFuncAttributes`.
#[repr(align(8))]
struct Properties([u8; 8192]);

/// The properties start with the marketing name.
const NAME_SIZE: usize = 256;

struct Hip {
    library: Library,
    module: Handle,
}

fn start(library: Library) -> Result<Started, String> {
    let hip = Hip {
        library,
        module: null_mut(),
    };
    let (mut version, mut count) = (0, 0);
    hip.check(call!(hip.library, "hipInit", 0 => u32))?;
    hip.check(call!(hip.library, "hipRuntimeGetVersion", &mut version => *mut i32))?;
    hip.check(call!(hip.library, "hipGetDeviceCount", &mut count => *mut i32))?;
    let gpus = (0..count)
        .map(|ordinal| hip.gpu(ordinal))
        .collect::<Result<_, _>>()?;
    let version = format!(
        "{}.{}.{}",
        version / 10_000_000,
        version / 100_000 % 100,
        version % 100_000
    );
    Ok(Started {
        runtime: Box::new(hip),
        version,
        gpus,
    })
}

impl Hip {
    fn check(&self, status: Result<i32, String>) -> Result<(), String> {
        match status? {
            0 => Ok(()),
            code => {
                let name = call!(self.library, "hipGetErrorName", code => i32; -> *const c_char)?;
                Err(format!("{} ({code})", unsafe { text_at(name) }))
            }
        }
    }

    /// The target ID has moved within the properties from version to version, so it is searched for.
    fn gpu(&self, ordinal: i32) -> Result<Gpu, String> {
        let mut properties = Properties([0; _]);
        let status = call!(self.library, "hipGetDevicePropertiesR0600", &mut properties => *mut Properties, ordinal => i32);
        self.check(status.or_else(
            |_| call!(self.library, "hipGetDeviceProperties", &mut properties => *mut Properties, ordinal => i32),
        ))?;
        let (name, rest) = properties.0.split_at(NAME_SIZE);
        let start = memchr::memmem::find(rest, b"gfx").ok_or("it names no processor for a GPU")?;
        Ok(Gpu {
            identity: Identity::AmdTargetId(c_text(&rest[start..])),
            name: c_text(name),
        })
    }
}

impl Runtime for Hip {
    fn select(&mut self, gpu: usize) -> Result<(), String> {
        self.check(call!(self.library, "hipSetDevice", gpu as i32 => i32))
    }

    fn load(&mut self, image: &[u8]) -> Result<Option<Vec<String>>, String> {
        let mut module = null_mut();
        self.check(call!(self.library, "hipModuleLoadData", &mut module => *mut Handle, image.as_ptr() => *const u8))?;
        self.module = module;
        Ok(None)
    }

    fn resolve(&mut self, name: &CStr, is_variable: bool) -> Result<Reply, String> {
        let (mut found, mut size, name) = (null_mut(), 0, name.as_ptr());
        let status = match is_variable {
            true => {
                call!(self.library, "hipModuleGetGlobal", &mut found => *mut Handle, &mut size => *mut usize,
                    self.module => Handle, name => *const c_char)
            }
            false => {
                call!(self.library, "hipModuleGetFunction", &mut found => *mut Handle, self.module => Handle,
                    name => *const c_char)
            }
        };
        self.check(status).map(|()| Reply::Done)
    }

    fn unload(&mut self) {
        if !self.module.is_null() {
            let _ = call!(self.library, "hipModuleUnload", self.module => Handle);
            self.module = null_mut();
        }
    }

    fn resolve_address(
        &mut self,
        address: *const c_void,
        is_variable: bool,
    ) -> Result<Reply, String> {
        let (mut attributes, mut size) = (Properties([0; _]), 0);
        let status = match is_variable {
            true => {
                call!(self.library, "hipGetSymbolSize", &mut size => *mut usize, address => *const c_void)
            }
            false => {
                call!(self.library, "hipFuncGetAttributes", &mut attributes => *mut Properties,
                    address => *const c_void)
            }
        };
        self.check(status).map(|()| Reply::Done)
    }
}
