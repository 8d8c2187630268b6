//! A DLL that stays open until the process ends.

use std::error::Error;
use std::ffi::{CString, OsStr, c_void};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::ptr::null;

use goblin::pe::header::Header;
use libloading::os::windows as dl;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::Diagnostics::Debug::{
    IMAGE_DIRECTORY_ENTRY_IMPORT, IMAGE_NT_HEADERS64,
};
use windows_sys::Win32::System::LibraryLoader::{
    GetModuleFileNameW, GetModuleHandleA, GetProcAddress,
};
use windows_sys::Win32::System::SystemServices::{IMAGE_DOS_HEADER, IMAGE_IMPORT_DESCRIPTOR};

use super::{MAX_PATH_LENGTH, narrow, real_path};
use crate::base::os::Binding;

const HEADERS_SIZE: u64 = 4096;

pub struct Library {
    /// It is also the address at which the file is loaded.
    module: HMODULE,
    /// The address that the file was linked for, from which its own addresses count.
    image_base: u64,
}

impl Library {
    /// Every import names its DLL, so there is only one way to bind them. The error is Windows's.
    pub fn open(path: &OsStr, _binding: Binding) -> Result<Self, String> {
        // The DLLs beside it are found only if its path is absolute, and has backslashes.
        let (path, flags) = match std::path::absolute(path) {
            Ok(absolute) if absolute.is_file() => (absolute, dl::LOAD_WITH_ALTERED_SEARCH_PATH),
            _ => (path.into(), 0),
        };
        // SAFETY: this runs the library's constructors, which is what the worker is for.
        match unsafe { dl::Library::load_with_flags(path.as_os_str(), flags) } {
            Ok(library) => Ok(Self::of(library.into_raw() as HMODULE)),
            Err(error) => Err(format!(
                "{}: {}",
                path.display(),
                error.source().unwrap_or(&error)
            )),
        }
    }

    /// The program. No DLL's symbols become its own, as they do on Linux.
    pub fn process() -> Self {
        // SAFETY: a null name asks for the program.
        let module = unsafe { GetModuleHandleA(null()) };
        Self {
            module,
            image_base: 0,
        }
    }

    /// The loader overwrites the base in the headers that it has mapped, so the file has to tell.
    fn of(module: HMODULE) -> Self {
        let library = Self {
            module,
            image_base: 0,
        };
        let mut head = Vec::new();
        let _ =
            File::open(library.path()).and_then(|it| it.take(HEADERS_SIZE).read_to_end(&mut head));
        let optional = Header::parse(&head).ok().and_then(|it| it.optional_header);
        let image_base = optional.map_or(0, |it| it.windows_fields.image_base);
        Self { module, image_base }
    }

    /// Its file, with links resolved.
    pub fn path(&self) -> String {
        let mut units = vec![0; MAX_PATH_LENGTH];
        // SAFETY: the module is loaded, and the buffer has that length.
        unsafe { GetModuleFileNameW(self.module, units.as_mut_ptr(), units.len() as u32) };
        let path = narrow(&units);
        let real = real_path(Path::new(&path));
        real.unwrap_or(path.into()).display().to_string()
    }

    /// Where an address of the file is in memory.
    pub fn address_at(&self, address: u64) -> *const c_void {
        self.relative(address.wrapping_sub(self.image_base))
    }

    fn relative(&self, offset: u64) -> *const c_void {
        self.module.wrapping_byte_add(offset as usize)
    }

    /// Looks in the library, and then in those that it imports from.
    pub fn address_of(&self, symbol: &str) -> Option<*const c_void> {
        let symbol = CString::new(symbol).ok()?;
        let mut modules = std::iter::once(self.module).chain(self.imported_modules());
        // SAFETY: the modules are loaded and the name is a C string.
        let found =
            modules.find_map(|module| unsafe { GetProcAddress(module, symbol.as_ptr().cast()) });
        found.map(|function| function as *const c_void)
    }

    fn imported_modules(&self) -> Vec<HMODULE> {
        let mut modules = Vec::new();
        // SAFETY: the loader has read the same headers, and the list up to the entry without a name.
        unsafe {
            let start: IMAGE_DOS_HEADER = self.read(0);
            let headers: IMAGE_NT_HEADERS64 = self.read(start.e_lfanew as u32);
            let directories = headers.OptionalHeader.DataDirectory;
            let mut offset = directories[IMAGE_DIRECTORY_ENTRY_IMPORT as usize].VirtualAddress;
            while offset != 0 {
                let import: IMAGE_IMPORT_DESCRIPTOR = self.read(offset);
                if import.Name == 0 {
                    break;
                }
                modules.push(GetModuleHandleA(self.relative(import.Name.into()).cast()));
                offset += size_of::<IMAGE_IMPORT_DESCRIPTOR>() as u32;
            }
        }
        modules.retain(|module| !module.is_null());
        modules
    }

    /// # Safety
    /// The image has a `T` at `offset`.
    unsafe fn read<T>(&self, offset: u32) -> T {
        // SAFETY: the caller says so.
        unsafe { self.relative(offset.into()).cast::<T>().read_unaligned() }
    }
}
