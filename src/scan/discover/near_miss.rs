//! Where a library is that the dynamic linker does not find.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use crate::model::Program;

/// Where toolkits are installed that the dynamic linker is often not told of. Each release has a
/// folder of its own, whose name starts like this.
const TOOLKIT_ROOTS: [(&str, &str); 2] = [("/opt", "rocm"), ("/usr/local", "cuda")];

/// A file called `name`, or else another version of it, near the program or in a usual place.
pub fn near_miss(name: &str, program: &Program) -> Option<PathBuf> {
    let mut folders = toolkit_folders();
    let loaded = program.files.iter();
    folders.extend(loaded.filter_map(|file| Some(file.real_path.parent()?.into())));
    let above_program = program.files[0].real_path.ancestors().skip(1).take(2);
    folders.extend(above_program.map(|folder| folder.join("lib")));

    let mut namesakes = folders.iter().map(|folder| folder.join(name));
    if let Some(namesake) = namesakes.find(|path| path.is_file()) {
        return Some(namesake);
    }

    let versioned = format!("{}.so.", name.split_once(".so.")?.0);
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&versioned))
        .map(|entry| entry.path())
        .min()
}

fn toolkit_folders() -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    if cfg!(windows) {
        let named = ["HIP_PATH", "CUDA_PATH"]
            .into_iter()
            .filter_map(env::var_os);
        folders.extend(named.map(|root| PathBuf::from(root).join("bin")));
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    }
    for (parent, start) in TOOLKIT_ROOTS {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(start) {
                folders.extend(["lib", "lib64"].map(|name| entry.path().join(name)));
            }
        }
    }
    folders
}
