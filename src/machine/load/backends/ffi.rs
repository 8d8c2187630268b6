//! What every back end needs to call C.

use std::ffi::{CStr, c_char, c_void};

use crate::base::os::Library;

/// An object of a runtime, which only that runtime looks into.
pub type Handle = *mut c_void;

/// Declares functions of a shared library, each with the prototype that its header gives it.
///
/// The struct gets a constructor, `find`, and an unsafe method for each function. The method fails
/// if the library lacks that function, so an old runtime does as much as it can.
macro_rules! c_functions {
    (
        $(#[$attribute:meta])*
        struct $table:ident {
            $(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> $result:ty;)*
        }
    ) => {
        $(#[$attribute])*
        #[allow(non_snake_case)]
        #[derive(Clone, Copy)]
        struct $table {
            $($name: Option<unsafe extern "C" fn($($type),*) -> $result>,)*
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl $table {
            fn find(library: &$crate::base::os::Library) -> Self {
                Self {
                    // SAFETY: the field has the type of the function with that name.
                    $($name: unsafe { $crate::machine::load::backends::function(library, stringify!($name)) },)*
                }
            }

            $(
                unsafe fn $name(
                    &self,
                    $($parameter: $type),*
                ) -> std::result::Result<$result, $crate::machine::load::protocol::Error> {
                    let Some(function) = self.$name else {
                        let reason = concat!("the library has no ", stringify!($name));
                        return Err($crate::machine::load::protocol::Error::unsupported(reason));
                    };
                    // SAFETY: the caller keeps to the function's contract.
                    Ok(unsafe { function($($parameter),*) })
                }
            )*
        }
    };
}
pub(super) use c_functions;

/// # Safety
/// `F` is the type of a pointer to the function `name`.
pub unsafe fn function<F: Copy>(library: &Library, name: &str) -> Option<F> {
    const { assert!(size_of::<F>() == size_of::<*const c_void>()) };
    let address = library.address_of(name)?;
    // SAFETY: the sizes are equal, and the caller vouches for the type.
    Some(unsafe { std::mem::transmute_copy(&address) })
}

/// The text before the first NUL.
pub fn text_in(buffer: &[u8]) -> String {
    let text = CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes);
    String::from_utf8_lossy(text).into()
}

/// # Safety
/// `text` is null or ends in a NUL.
pub unsafe fn text_at(text: *const c_char) -> Option<String> {
    if text.is_null() {
        return None;
    }
    // SAFETY: the caller says so.
    Some(unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
}
