//! Where a program would find a vendor's runtime.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::hardware;
use crate::base::facts::rocm::HIP_LIBRARIES;
use crate::base::linker::{Binary, Search};
use crate::base::os;
use crate::base::variables::Variables;
use crate::model::InstalledRuntime;
use crate::model::api::Api;

const USUAL_ROCM_ROOT: &str = "/opt/rocm";
const ELF_MAGIC: &[u8] = b"\x7fELF";

fn named_rocm_roots(variables: &Variables) -> Vec<PathBuf> {
    let names = ["ROCM_PATH", "HIP_PATH"].into_iter();
    let roots = names.filter_map(|name| variables.get(name));
    roots
        .filter(|root| !root.is_empty())
        .map(PathBuf::from)
        .collect()
}

pub fn rocm_roots(variables: &Variables) -> Vec<PathBuf> {
    let mut roots = named_rocm_roots(variables);
    roots.push(hardware::path(USUAL_ROCM_ROOT));
    roots
}

/// The folders in `LD_LIBRARY_PATH`.
pub fn search_path(variables: &Variables) -> Vec<PathBuf> {
    let folders = env::split_paths(variables.get("LD_LIBRARY_PATH").unwrap_or_default());
    folders
        .filter(|folder| !folder.as_os_str().is_empty())
        .collect()
}

/// The libraries called one of `names`, in the dynamic linker's order. ROCm's programs have a search
/// path of their own, so a ROCm that the user names comes before the system's, and any other last.
pub fn find(names: &[&str], variables: &Variables) -> Vec<PathBuf> {
    #[cfg(windows)]
    if hardware::is_real() {
        return super::windows::libraries::find(names, variables);
    }

    let is_hip = names == HIP_LIBRARIES;
    let in_folder = |folder: PathBuf| names.iter().map(move |name| folder.join(name));
    let in_rocm = |root: PathBuf| in_folder(root.join("lib")).chain(in_folder(root.join("lib64")));

    let mut paths = Vec::from_iter(search_path(variables).into_iter().flat_map(in_folder));
    if is_hip {
        paths.extend(named_rocm_roots(variables).into_iter().flat_map(in_rocm));
    }
    if hardware::is_real() {
        let search = Search::new(variables);
        for name in names {
            paths.extend(search.system_paths(name, false));
        }
    }
    if is_hip {
        paths.extend(in_rocm(hardware::path(USUAL_ROCM_ROOT)));
    } else {
        // A program asks for the soname. The name without a number serves the linker.
        paths.sort_by_key(|path| is_for_linking(path));
    }

    paths.retain(|path| is_taken(path) && !(is_for_linking(path) && is_stub(path)));
    paths
}

fn is_for_linking(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "so")
}

/// The dynamic linker passes over a library for another CPU, and stops at any other file.
fn is_taken(path: &Path) -> bool {
    Binary::open(path).map_or_else(|| is_damaged(path), |binary| binary.is_native())
}

/// Whether it is a file and no ELF file, as when a container has only the empty place of a mount.
pub fn is_damaged(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(ELF_MAGIC.len() as u64).read_to_end(&mut start);
    path.is_file() && File::open(path).and_then(read).is_ok() && start != ELF_MAGIC
}

/// A toolkit has stand-ins for the driver's libraries, which serve only to link against.
pub fn is_stub(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_default();
    real.parent()
        .is_some_and(|folder| folder.ends_with("stubs"))
}

/// Each different library of the API, the one that a program would get first.
pub fn installed(api: &Api, variables: &Variables) -> Vec<InstalledRuntime> {
    let mut found: Vec<InstalledRuntime> = Vec::new();
    for path in find(api.library_names, variables) {
        let Ok(real) = os::real_path(&path) else {
            continue;
        };
        if found.iter().any(|earlier| earlier.path == real) {
            continue;
        }

        let name = || Some(path.file_name()?.to_string_lossy().into());
        let soname = match Binary::open(&real) {
            Some(binary) if !binary.is_windows => binary.soname,
            Some(_) => name().map(|name: String| name.to_lowercase()),
            None => name(),
        };
        let namesake = found.iter().find(|earlier| earlier.soname == soname);
        let hidden_by = namesake.map(|earlier| earlier.path.clone());
        found.push(InstalledRuntime {
            api: api.name,
            path: real,
            soname,
            hidden_by,
            version: None,
        });
    }
    found
}
