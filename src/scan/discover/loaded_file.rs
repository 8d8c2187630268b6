//! Describes a file that a program loads, and tells which release of a runtime it is.

use std::path::{Path, PathBuf};

use crate::base::facts::{Platform, runtime_files};
use crate::base::linker::{Binary, FileSystem, hip_versions};
use crate::model::{LoadedFile, Runtime};

/// Describes the file at `path`, without saying which file brought it in.
pub fn loaded_file(path: &Path, binary: &Binary) -> LoadedFile {
    loaded_file_among(&FileSystem::default(), path, binary)
}

pub fn loaded_file_among(system: &FileSystem, path: &Path, binary: &Binary) -> LoadedFile {
    let mut file = LoadedFile {
        path: shortened(system, path),
        real_path: system.real_path(path).unwrap_or_else(|| path.into()),
        ..LoadedFile::default()
    };

    // What CUDA loads is up to its driver, and not to the runtime that a program brings.
    if runtime_files::runtime_in(&file.name()) == Some(Platform::Rocm) {
        let source = file.path.to_string_lossy();
        file.runtime = hip_versions(&file.real_path, binary, system)
            .map(|versions| Runtime::new(Platform::Rocm, versions, source));
    }
    file
}

/// The path without `..`, and from the current folder if it is below that.
pub fn shortened(system: &FileSystem, path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| system.real_path(folder));
    let path = match (folder, path.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => path.into(),
    };
    match std::env::current_dir() {
        Ok(current) if current.parent().is_some() => {
            path.strip_prefix(current).unwrap_or(&path).into()
        }
        _ => path,
    }
}
