//! Where a program would find a vendor's runtime.

use std::env;
use std::path::PathBuf;

use crate::facts::rocm::HIP_LIBRARIES;

pub fn rocm_roots() -> impl Iterator<Item = PathBuf> {
    let named = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(env::var_os)
        .filter(|root| !root.is_empty());
    named.map(PathBuf::from).chain(["/opt/rocm".into()])
}

/// The files called one of `names`, best first. The dynamic linker may know of more.
pub fn find(names: &[&str]) -> impl Iterator<Item = PathBuf> {
    let search_path: Vec<PathBuf> =
        env::split_paths(&env::var_os("LD_LIBRARY_PATH").unwrap_or_default()).collect();
    let rocm = rocm_roots()
        .filter(move |_| names == HIP_LIBRARIES)
        .flat_map(|root| [root.join("lib"), root.join("lib64")]);
    let system = [
        format!("/usr/lib/{}-linux-gnu", env::consts::ARCH),
        "/usr/lib64".into(),
        "/usr/lib".into(),
    ];
    let folders = search_path
        .into_iter()
        .filter(|folder| !folder.as_os_str().is_empty());
    let folders = folders.chain(rocm).chain(system.map(PathBuf::from));
    folders
        .flat_map(move |folder| names.iter().map(move |name| folder.join(name)))
        .filter(|path| path.is_file())
}
