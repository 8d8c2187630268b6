//! A shared library that stays open until the process ends.

use std::error::Error;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::ptr::null;

use libloading::os::unix as dl;

use crate::base::os::Binding;

pub struct Library {
    handle: *mut c_void,
}

/// The start of glibc's `struct link_map`.
#[repr(C)]
struct LinkMap {
    l_addr: usize,
    l_name: *const c_char,
}

impl Library {
    /// The error is the dynamic loader's.
    pub fn open(path: &OsStr, binding: Binding) -> Result<Self, String> {
        let flags = match binding {
            Binding::Linked => dl::RTLD_LAZY | dl::RTLD_GLOBAL,
            Binding::Global => dl::RTLD_NOW | dl::RTLD_GLOBAL,
            Binding::Local => dl::RTLD_NOW | dl::RTLD_LOCAL,
        };
        // SAFETY: this runs the library's constructors, which is what the worker is for.
        match unsafe { dl::Library::open(Some(path), flags) } {
            Ok(library) => Ok(Self::keep(library)),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    /// The program, with every library whose symbols are global.
    pub fn process() -> Self {
        Self::keep(dl::Library::this())
    }

    fn keep(library: dl::Library) -> Self {
        Self {
            handle: library.into_raw(),
        }
    }

    fn link_map(&self) -> &LinkMap {
        let mut map: *const LinkMap = null();
        // SAFETY: for a handle that is open, this request cannot fail, and the map lives as long.
        unsafe {
            libc::dlinfo(self.handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
            &*map
        }
    }

    /// Its file, with links resolved.
    pub fn path(&self) -> String {
        // SAFETY: the dynamic loader keeps a C string there.
        let name = unsafe { CStr::from_ptr(self.link_map().l_name) };
        let path = super::path_from_bytes(name.to_bytes());
        path.canonicalize().unwrap_or(path).display().to_string()
    }

    /// Where an address of the file is in memory.
    pub fn address_at(&self, offset: u64) -> *const c_void {
        self.link_map().l_addr.wrapping_add(offset as usize) as _
    }

    /// Looks in the library, and then in those that it links.
    pub fn address_of(&self, symbol: &str) -> Option<*const c_void> {
        let symbol = CString::new(symbol).ok()?;
        // SAFETY: the handle is open and the name is a C string.
        let address = unsafe { libc::dlsym(self.handle, symbol.as_ptr()) };
        (!address.is_null()).then_some(address.cast_const())
    }
}
