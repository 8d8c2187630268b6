//! A shared library that stays open until the process ends.

use std::cell::RefCell;
use std::ffi::{CString, OsStr, c_char, c_void};

use foldhash::HashMap;
use libloading::os::unix as dl;

use super::{Handle, text_at};
use crate::system::libraries;

pub struct Library {
    handle: Handle,
    functions: RefCell<HashMap<&'static str, *const c_void>>,
}

/// The start of glibc's `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    path: *const c_char,
}

impl Library {
    /// Its symbols become global, as they are in a program that links it.
    pub fn open(path: &OsStr) -> Result<Self, String> {
        // SAFETY: this runs the library's constructors, which is what the worker is for.
        let library = unsafe { dl::Library::open(Some(path), dl::RTLD_LAZY | dl::RTLD_GLOBAL) };
        library.map(Self::keep).map_err(|error| {
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
        })
    }

    pub fn process() -> Self {
        Self::keep(dl::Library::this())
    }

    fn keep(library: dl::Library) -> Self {
        Self {
            handle: library.into_raw(),
            functions: RefCell::default(),
        }
    }

    pub fn find(names: &[&str]) -> Result<Self, String> {
        if let Some(path) = libraries::find(names).next() {
            return Self::open(path.as_os_str());
        }
        let found = names.iter().find_map(|name| Self::open(name.as_ref()).ok());
        found.ok_or_else(|| {
            format!(
                "{} is not in LD_LIBRARY_PATH or the usual places; name it with --library",
                names[0]
            )
        })
    }

    fn link_map(&self) -> &LinkMap {
        let mut map: *const LinkMap = std::ptr::null();
        // SAFETY: for a handle that is open, this request cannot fail, and the map lives as long.
        unsafe {
            libc::dlinfo(self.handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
            &*map
        }
    }

    pub fn path(&self) -> String {
        // SAFETY: the dynamic linker keeps a C string there.
        let path = unsafe { text_at(self.link_map().path) };
        std::fs::canonicalize(&path).map_or(path, |real| real.to_string_lossy().into())
    }

    pub fn address_at(&self, offset: u64) -> *const c_void {
        self.link_map().base.wrapping_add(offset as usize) as _
    }

    pub fn address_of(&self, symbol: &str) -> Option<*const c_void> {
        // SAFETY: the handle is open and the name is a C string.
        let address = unsafe { libc::dlsym(self.handle, CString::new(symbol).ok()?.as_ptr()) };
        (!address.is_null()).then_some(address.cast_const())
    }

    /// `F` has to be the function's pointer type.
    pub(super) fn function<F: Copy>(&self, name: &'static str) -> Result<F, String> {
        const { assert!(size_of::<F>() == size_of::<Handle>()) };
        let address = *self
            .functions
            .borrow_mut()
            .entry(name)
            .or_insert_with(|| self.address_of(name).unwrap_or_default());
        // SAFETY: the sizes are equal, and calling the result is unsafe in its turn.
        (!address.is_null())
            .then(|| unsafe { std::mem::transmute_copy(&address) })
            .ok_or_else(|| format!("the library has no {name}"))
    }
}
