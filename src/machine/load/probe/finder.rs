//! The libraries that a program on this machine would get, the system's and Python's.

use std::path::{Path, PathBuf};

use super::prober::LibraryFile;
use crate::base::facts::cuda::COMPILER_LIBRARIES;
use crate::base::os;
use crate::base::target::Vendor;
use crate::base::variables::Variables;
use crate::machine::system::python::{self, libraries_in};
use crate::machine::system::{hardware, libraries};
use crate::model::api::Api;

const USUAL_CUDA_LIBRARIES: &str = "/usr/local/cuda/lib64";

pub struct Finder<'a> {
    variables: &'a Variables,
    python: python::Environment,
}

fn files(
    name: &'static str,
    paths: Vec<PathBuf>,
    is_pythons: bool,
) -> impl Iterator<Item = LibraryFile> {
    paths.into_iter().map(move |library| LibraryFile {
        name,
        library,
        is_pythons,
    })
}

/// Python's, and then the first of the system's unless that is one of them.
fn pythons_first(
    name: &'static str,
    pythons: Vec<PathBuf>,
    systems: Vec<PathBuf>,
) -> Vec<LibraryFile> {
    let first = systems.first().and_then(|path| os::real_path(path).ok());
    let own = Vec::from_iter(first.filter(|path| !pythons.contains(path)));
    let all = files(name, pythons, true).chain(files(name, own, false));
    all.collect()
}

impl<'a> Finder<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        Self {
            variables,
            python: python::Environment::active(variables),
        }
    }

    /// The libraries of `api`, with the one that matters most first.
    pub fn of_api(&self, api: &'static Api) -> Vec<LibraryFile> {
        // The other APIs' libraries come with a driver, or only hand calls on to one.
        let pythons = match api.vendor {
            Some(Vendor::Amd) => self.python.libraries("libamdhip64"),
            _ => Vec::new(),
        };
        pythons_first(
            api.name,
            pythons,
            libraries::find(api.library_names, self.variables),
        )
    }

    /// The system's libraries of `api` that the first one hides.
    pub fn hidden(&self, api: &'static Api) -> Vec<LibraryFile> {
        let installed = libraries::installed(api, self.variables).into_iter();
        let hidden = installed.filter(|it| it.hidden_by.is_some());
        files(api.name, hidden.map(|it| it.path).collect(), false).collect()
    }

    /// The run-time compilers that go with a vendor's `runtime`.
    pub fn compilers(&self, vendor: Option<Vendor>, runtime: &LibraryFile) -> Vec<LibraryFile> {
        match vendor {
            Some(Vendor::Amd) => {
                let folder = runtime.library.parent().unwrap_or(Path::new(""));
                let mut paths = libraries_in(folder, "libhiprtc");
                paths.drain(..paths.len().saturating_sub(1));
                files("hipRTC", paths, runtime.is_pythons).collect()
            }
            Some(Vendor::Nvidia) => {
                let mut systems = libraries::find(COMPILER_LIBRARIES, self.variables);
                systems.extend(libraries_in(
                    &hardware::path(USUAL_CUDA_LIBRARIES),
                    "libnvrtc",
                ));
                pythons_first("NVRTC", self.python.libraries("libnvrtc"), systems)
            }
            _ => Vec::new(),
        }
    }

    /// The copies of CUDA's runtime library that Python's packages would use.
    pub fn cuda_runtimes(&self) -> Vec<LibraryFile> {
        files("cudart", self.python.libraries("libcudart"), true).collect()
    }
}
