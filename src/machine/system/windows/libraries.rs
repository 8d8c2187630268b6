//! Where a program on Windows would find a vendor's runtime.

use std::cmp::Reverse;
use std::path::PathBuf;

use crate::base::facts::{Version, dlls};
use crate::base::linker::Search;
use crate::base::variables::Variables;
use crate::machine::system::hardware::names_in;

/// The variables that name a toolkit. Each release also sets one with its number after the name.
const SDK_VARIABLES: [&str; 3] = ["HIP_PATH", "ROCM_PATH", "CUDA_PATH"];

/// The DLLs that are called one of `sonames` on Linux. The newest release comes first, and its
/// copies are in the order of Windows's search. Those of a toolkit that is not on `PATH` are last.
pub fn find(sonames: &[&str], variables: &Variables) -> Vec<PathBuf> {
    let wanted = split(sonames[0]).0;
    let mut folders = Search::new(variables).dll_folders();
    // A program's current folder need not be kcheck's.
    folders.retain(|folder| folder.is_absolute());
    folders.extend(sdk_folders(variables));

    let mut found = Vec::new();
    for folder in folders {
        for name in names_in(&folder).into_iter().filter(|it| dlls::is_dll(it)) {
            let (stem, version) = split(&dlls::as_soname(&name));
            if stem == wanted {
                found.push((version, folder.join(name)));
            }
        }
    }
    found.sort_by_key(|&(version, _)| Reverse(version));
    found.into_iter().map(|(_, path)| path).collect()
}

/// A soname's stem in lower case, and its version.
fn split(soname: &str) -> (String, Option<Version>) {
    let (stem, version) = soname.split_once(".so").unwrap_or((soname, ""));
    let major = version.split('.').nth(1).and_then(|it| it.parse().ok());
    (
        stem.to_lowercase(),
        major.map(|major| Version::new(major, 0, 0)),
    )
}

/// The folders with the programs and DLLs of each toolkit.
pub fn sdk_folders(variables: &Variables) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (name, root) in variables.iter() {
        let name = name.to_string_lossy();
        if SDK_VARIABLES.iter().any(|start| name.starts_with(start)) && !root.is_empty() {
            let programs = PathBuf::from(root).join("bin");
            folders.extend([programs.clone(), programs.join("x64")]);
        }
    }
    folders
}
