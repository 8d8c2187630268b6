//! Which release of ROCm a copy of HIP's library belongs to.

use std::path::Path;

use super::{Binary, FileSystem};
use crate::base::facts::{Version, Versions, dlls, rocm};

/// The library's real name has its release. A wheel's copy has lost that, but PyTorch notes it in
/// a file nearby. Failing that, the soname or the DLL's name has the first number.
pub fn hip_versions(library: &Path, binary: &Binary, files: &FileSystem) -> Option<Versions> {
    let name = library.file_name()?.to_string_lossy();
    let named = name.split_once(".so.").map(|(_, version)| version);
    let release = named
        .and_then(Version::parse_release)
        .or_else(|| noted_release(library.parent()?.parent()?, files));
    if let Some(release) = release {
        return Some(rocm::releases_with_hip(release));
    }

    let soname = dlls::as_soname(if binary.is_windows {
        &name
    } else {
        binary.soname.as_ref()?
    });
    let (_, major) = soname.rsplit_once(".so.")?;
    Some(Versions::of_major(major.parse().ok()?))
}

/// The release that ROCm or PyTorch has noted in `folder`, which is the one above the library's.
fn noted_release(folder: &Path, files: &FileSystem) -> Option<Version> {
    let read = |name| String::from_utf8(files.read(&folder.join(name))?).ok();
    if let Some(version) = read(".info/version") {
        return Version::parse_release(&version);
    }

    // The line reads `hip: Optional[str] = '6.2.41133-dd7f95766'`.
    let module = read("version.py")?;
    let line = module.lines().find(|line| line.starts_with("hip"))?;
    Version::parse_release(line.split(['\'', '"']).nth(1)?)
}
