//! Describes a file that a program loads, and tells which release of a runtime it is.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::facts::{Platform, Version, Versions, rocm, runtime_files};
use crate::base::linker::Binary;
use crate::model::{LoadedFile, Runtime};

/// Describes the file at `path`, without saying which file brought it in.
pub fn loaded_file(path: &Path, binary: &Binary) -> LoadedFile {
    let mut file = LoadedFile {
        path: shortened(path),
        real_path: path.canonicalize().unwrap_or_else(|_| path.into()),
        ..LoadedFile::default()
    };

    // What CUDA loads is up to its driver, and not to the runtime that a program brings.
    if runtime_files::runtime_in(&file.name()) == Some(Platform::Rocm) {
        file.runtime = hip_versions(&file.real_path, binary).map(|versions| Runtime {
            platform: Platform::Rocm,
            versions,
            source: file.path.to_string_lossy().into(),
            is_inferred: false,
        });
    }
    file
}

/// The path without `..`, and from the current folder if it is below that.
fn shortened(path: &Path) -> PathBuf {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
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

/// The library's real name has its release. A wheel's copy has lost that, but PyTorch notes it in
/// a file nearby. Failing that, the soname has the first number.
fn hip_versions(library: &Path, binary: &Binary) -> Option<Versions> {
    let name = library.file_name()?.to_string_lossy();
    let named = name.split_once(".so.").map(|(_, version)| version);
    let release = named
        .and_then(Version::parse_release)
        .or_else(|| noted_release(library.parent()?.parent()?));
    if let Some(release) = release {
        return Some(rocm::releases_with_hip(release));
    }

    let (_, major) = binary.soname.as_ref()?.rsplit_once(".so.")?;
    Some(Versions::of_major(major.parse().ok()?))
}

/// The release that ROCm or PyTorch has noted in `folder`, which is the one above the library's.
fn noted_release(folder: &Path) -> Option<Version> {
    let read = |name| {
        let path = folder.join(name);
        path.is_file().then(|| fs::read_to_string(path).ok())?
    };
    if let Some(version) = read(".info/version") {
        return Version::parse_release(&version);
    }

    // The line reads `hip: Optional[str] = '6.2.41133-dd7f95766'`.
    let module = read("version.py")?;
    let line = module.lines().find(|line| line.starts_with("hip"))?;
    Version::parse_release(line.split(['\'', '"']).nth(1)?)
}
