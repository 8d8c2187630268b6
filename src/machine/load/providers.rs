//! Libraries that a host library may leave to its program, without linking them itself.

use std::ffi::OsStr;
use std::ops::RangeInclusive;

use super::backends;
use super::protocol::Error;
use crate::base::facts::cuda;
use crate::base::os::{Binding, Library};

/// The minor versions of Python 3 whose library is looked for, with room for future ones.
const PYTHON_VERSIONS: RangeInclusive<u32> = 6..=24;

struct Provider {
    /// What the names of its symbols start with, after any underscores.
    prefix: &'static str,
    description: &'static str,
    /// The names of its library, the best first, for the host library at this path.
    library_names: fn(&str) -> Vec<String>,
}

const PROVIDERS: &[Provider] = &[
    Provider {
        prefix: "cuda",
        description: "the CUDA runtime's library",
        library_names: |_| Vec::from_iter(cuda::RUNTIME_LIBRARIES.iter().map(ToString::to_string)),
    },
    Provider {
        prefix: "Py",
        description: "its version of libpython",
        library_names: python_libraries,
    },
];

/// Opens a host library. If that lacks a symbol which its program would supply, the provider is
/// opened first. Any other missing symbol is the library's fault.
pub fn open_with_providers(path: &OsStr, binding: Binding) -> Result<Library, Error> {
    let mut unopened: Vec<&Provider> = PROVIDERS.iter().collect();
    loop {
        let cause = match Library::open(path, binding) {
            Ok(library) => return Ok(library),
            Err(cause) => cause,
        };
        let Some(index) = unopened.iter().position(|it| it.would_fix(&cause)) else {
            return Err(Error::Refused(cause));
        };
        unopened.remove(index).open(&path.to_string_lossy())?;
    }
}

impl Provider {
    fn would_fix(&self, cause: &str) -> bool {
        cause
            .rsplit_once("undefined symbol: ")
            .is_some_and(|(_, symbol)| symbol.trim_start_matches('_').starts_with(self.prefix))
    }

    fn open(&self, host: &str) -> Result<Library, Error> {
        let names = (self.library_names)(host);
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        backends::open_by_name(&names).map_err(|_| {
            let missing = self.description;
            Error::Unsupported(format!("it needs {missing}; add that to LD_LIBRARY_PATH"))
        })
    }
}

/// The names of libpython that suit a module. One such as `_C.cpython-312-x86_64-linux-gnu.so`
/// needs that version, and one without a tag takes any.
fn python_libraries(module: &str) -> Vec<String> {
    let tag = module.rsplit_once(".cpython-3");
    match tag.and_then(|(_, rest)| rest.split(['-', '.']).next()) {
        Some(minor) => vec![python_library(minor)],
        None => PYTHON_VERSIONS.rev().map(python_library).collect(),
    }
}

fn python_library(minor: impl std::fmt::Display) -> String {
    format!("libpython3.{minor}.so.1.0")
}
