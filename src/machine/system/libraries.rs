//! Where a program would find a vendor's runtime.

use std::env;
use std::path::{Path, PathBuf};

use crate::base::facts::rocm::HIP_LIBRARIES;
use crate::base::linker::{Binary, Search};
use crate::base::variables::Variables;
use crate::model::InstalledRuntime;
use crate::model::api::Api;

const USUAL_ROCM_ROOT: &str = "/opt/rocm";

fn named_rocm_roots() -> impl Iterator<Item = PathBuf> {
    let roots = ["ROCM_PATH", "HIP_PATH"]
        .into_iter()
        .filter_map(env::var_os);
    roots.filter(|root| !root.is_empty()).map(PathBuf::from)
}

pub fn rocm_roots() -> impl Iterator<Item = PathBuf> {
    named_rocm_roots().chain([USUAL_ROCM_ROOT.into()])
}

/// The libraries called one of `names`, in the dynamic linker's order. ROCm's programs have a search
/// path of their own, so a ROCm that the user names comes before the system's, and any other last.
pub fn find(names: &[&str]) -> Vec<PathBuf> {
    let is_hip = names == HIP_LIBRARIES;
    let in_folder = |folder: PathBuf| names.iter().map(move |name| folder.join(name));
    let in_rocm = |root: PathBuf| in_folder(root.join("lib")).chain(in_folder(root.join("lib64")));

    let search_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&search_path).filter(|folder| !folder.as_os_str().is_empty());
    let mut paths: Vec<PathBuf> = folders.flat_map(in_folder).collect();
    if is_hip {
        paths.extend(named_rocm_roots().flat_map(in_rocm));
    }
    let search = Search::new(&Variables::of_this_process());
    for name in names {
        paths.extend(search.system_paths(name, false));
    }
    if is_hip {
        paths.extend(in_rocm(USUAL_ROCM_ROOT.into()));
    }

    let own_machine = Binary::open("/proc/self/exe".as_ref()).map(|binary| binary.machine);
    let is_for_this_cpu = |binary: Binary| own_machine.is_none_or(|own| own == binary.machine);
    paths.retain(|path| !is_stub(path) && Binary::open(path).is_some_and(is_for_this_cpu));
    paths
}

/// A toolkit has stand-ins for the driver's libraries, which serve only to link against.
fn is_stub(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_default();
    real.parent()
        .is_some_and(|folder| folder.ends_with("stubs"))
}

/// Each different library of the API, the one that a program would get first.
pub fn installed(api: &Api) -> Vec<InstalledRuntime> {
    let mut found: Vec<InstalledRuntime> = Vec::new();
    let paths = find(api.library_names);
    for path in paths.iter().flat_map(|path| path.canonicalize()) {
        if found.iter().any(|earlier| earlier.path == path) {
            continue;
        }

        let soname = Binary::open(&path).and_then(|binary| binary.soname);
        let namesake = found.iter().find(|earlier| earlier.soname == soname);
        let hidden_by = namesake.map(|earlier| earlier.path.clone());
        found.push(InstalledRuntime {
            api: api.name,
            path,
            soname,
            hidden_by,
        });
    }
    found
}
