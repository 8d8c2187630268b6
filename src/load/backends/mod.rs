//! The vendors' runtimes, opened at run time. They are only ever called in the worker.
//!
//! Every `unsafe` block here calls a C function with the prototype that the vendor's header gives it.
#![allow(unsafe_code)]

mod cuda;
mod hip;
mod level_zero;
mod library;
mod opencl;

use std::ffi::{CStr, OsString, c_void};

pub use self::library::Library;
use super::protocol::{Description, Gpu, Reply};
use crate::api::Api;

/// Of those that accept an image, the first that starts is used.
pub const ALL: &[Backend] = &[
    hip::BACKEND,
    cuda::BACKEND,
    level_zero::BACKEND,
    opencl::BACKEND,
];

pub struct Backend {
    pub api: &'static Api,
    start: fn(Library) -> Result<Started, String>,
}

struct Started {
    runtime: Box<dyn Runtime>,
    version: String,
    gpus: Vec<Gpu>,
}

type Handle = *mut c_void;

/// An error is the runtime's own name and number for it. What it logs goes to standard error.
pub trait Runtime {
    fn select(&mut self, gpu: usize) -> Result<(), String>;
    /// Returns the driver's list of the module's kernels, if it has one.
    fn load(&mut self, image: &[u8]) -> Result<Option<Vec<String>>, String>;
    fn resolve(&mut self, name: &CStr, is_variable: bool) -> Result<Reply, String>;
    fn unload(&mut self);

    fn prepare_for_libraries(&mut self) {}

    fn resolve_address(
        &mut self,
        _address: *const c_void,
        _is_variable: bool,
    ) -> Result<Reply, String> {
        Ok(Reply::Impossible(
            "this runtime has no host addresses".into(),
        ))
    }
}

pub fn start(
    name: &str,
    library: Option<OsString>,
) -> Result<(Box<dyn Runtime>, Description), String> {
    let backend = ALL
        .iter()
        .find(|backend| backend.api.name == name)
        .ok_or("there is no such back end")?;
    let library = library.map_or_else(
        || Library::find(backend.api.library_names),
        |path| Library::open(&path),
    )?;
    let path = library.path();
    let Started {
        runtime,
        version,
        gpus,
    } = (backend.start)(library).map_err(|cause| format!("{path} did not start: {cause}"))?;
    Ok((
        runtime,
        Description {
            library: path,
            version,
            gpus,
        },
    ))
}

/// Calls the function `$name` of `$library` with arguments of the given C types, for its `i32` status.
macro_rules! call {
    ($library:expr, $name:literal $(, $argument:expr => $type:ty)* $(; -> $result:ty)?) => {
        $library.function::<unsafe extern "C" fn($($type),*) -> call!(@result $($result)?)>($name).map(|function| {
            #[allow(clippy::macro_metavars_in_unsafe)]
            unsafe { function($($argument),*) }
        })
    };
    (@result) => { i32 };
    (@result $result:ty) => { $result };
}
use call;

/// The text before the first NUL.
fn c_text(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// # Safety
/// `text` is null or ends in a NUL.
unsafe fn text_at(text: *const std::ffi::c_char) -> String {
    if text.is_null() {
        "unknown error".into()
    } else {
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }
}
