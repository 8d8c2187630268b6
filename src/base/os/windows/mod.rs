mod adapters;
mod console;
mod debugger;
mod files;
mod library;
mod mapping;
mod status;
mod worker;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};

use windows_sys::core::BOOL;

pub use self::{
    adapters::*, console::*, debugger::*, files::*, library::*, mapping::*, status::*, worker::*,
};

/// The longest path that Windows allows, in UTF-16 units.
const MAX_PATH_LENGTH: usize = 1 << 15;

/// A text as Windows takes it.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The text before the first NUL.
fn narrow(units: &[u16]) -> OsString {
    OsString::from_wide(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

fn succeeded(result: BOOL) -> io::Result<()> {
    if result == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
