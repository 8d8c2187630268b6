//! The vendors' runtimes, opened at run time. They are only ever called in the worker.
//!
//! A back end declares its C functions once with [`c_functions`], implements [`Runtime`], and
//! describes itself in a [`Backend`].
#![allow(unsafe_code)]

mod compiler;
mod cuda;
mod ffi;
mod hip;
mod level_zero;
mod opencl;
mod vulkan;

use std::ffi::{CStr, c_void};

pub use self::compiler::compile;
pub use self::cuda::start_runtime as start_cuda_runtime;
use self::ffi::{Handle, c_functions, function, text_at, text_in};
use super::protocol::{Error, Gpu, SymbolKind};
use crate::base::facts::dlls;
use crate::base::os::{Binding, Library};
use crate::base::variables::Variables;
use crate::machine::system::libraries;
use crate::model::api::Api;

/// The back ends. Of those that take an image, the first that starts is used.
pub const ALL: &[Backend] = &[
    hip::BACKEND,
    cuda::BACKEND,
    level_zero::BACKEND,
    opencl::BACKEND,
    vulkan::BACKEND,
];

/// The name of the one kernel in each module that a probe tries.
pub const PROBE_KERNEL: &CStr = c"probe";

pub struct Backend {
    pub api: &'static Api,
    /// It is started before the inputs are read, since both take about as long.
    pub starts_early: bool,
    /// Variables that its workers get, unless the user has set them.
    pub environment: &'static [Setting],
    /// Further variables for the helpers of a large job. They may blur the cause of a failure,
    /// since the lead tries that module again without them.
    pub helper_environment: &'static [Setting],
    pub start: fn(&Library) -> Result<Started>,
}

impl Backend {
    /// A probe gives OpenCL source code, which the devices that take no SPIR-V compile too.
    pub fn start_probe(&self, library: &Library) -> Result<Started> {
        if self.api.name == opencl::BACKEND.api.name {
            return opencl::start_on_every_gpu(library);
        }
        (self.start)(library)
    }
}

/// The value of an environment variable.
pub struct Setting {
    pub name: &'static str,
    pub value: &'static str,
}

/// A runtime that is ready, and what it says of itself.
pub struct Started {
    pub runtime: Box<dyn Runtime>,
    pub version: String,
    pub gpus: Vec<Gpu>,
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// A runtime that holds one module at a time. What it prints becomes the log of that module.
pub trait Runtime {
    /// Makes the GPU at this position of [`Started::gpus`] the one to load on.
    fn select(&mut self, gpu: usize) -> Result<()>;

    /// # Safety
    /// `image` is aligned to 8 bytes, is followed by a NUL if it is text, and stays as it is until
    /// [`Self::unload`]. A runtime trusts the sizes in it, so only a worker may call this.
    unsafe fn load(&mut self, image: &[u8]) -> Result<()>;

    /// The runtime's own list of the module's kernels, if it keeps one.
    fn kernel_names(&self) -> Option<Vec<String>> {
        None
    }

    /// The names of the rules that a validation layer says the module breaks.
    fn objections(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Looks a symbol of the module up, and does all that a launch would need done to it.
    fn resolve(&mut self, kind: SymbolKind, name: &CStr) -> Result<()>;

    /// Frees the module, if there is one.
    fn unload(&mut self);

    /// Looks up what `library` has registered at an address, which is used only as a key.
    fn resolve_address(
        &mut self,
        _library: &Library,
        _kind: SymbolKind,
        _address: *const c_void,
    ) -> Result<()> {
        Err(Error::unsupported("this runtime has no host addresses"))
    }
}

/// Opens the best library that has one of these names.
pub fn open_by_name(names: &[&str]) -> Result<Library, String> {
    match libraries::find(names, &Variables::of_this_process()).first() {
        Some(path) => Library::open(path.as_os_str(), Binding::Linked),
        None => Err(format!(
            "{} is not in {} or the usual places; name it with --library",
            dlls::local_name(names[0]),
            if cfg!(windows) {
                "PATH"
            } else {
                "LD_LIBRARY_PATH"
            }
        )),
    }
}

pub fn by_name(name: &str) -> Option<&'static Backend> {
    ALL.iter().find(|backend| backend.api.name == name)
}
