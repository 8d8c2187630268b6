//! The GPU libraries that the active Python environment brings. Python is not started to find them.

use std::path::{Path, PathBuf};

use super::hardware::{self, names_in};
use crate::base::facts::dlls;
use crate::base::os;
use crate::base::variables::Variables;

const CONDA_LIBRARIES: &str = if cfg!(windows) { "Library/bin" } else { "lib" };

/// The folders with packages, and a conda environment's folder of libraries.
#[derive(Default)]
pub struct Environment {
    site_folders: Vec<PathBuf>,
    conda_libraries: Option<PathBuf>,
}

impl Environment {
    pub fn active(variables: &Variables) -> Self {
        let named = |name| {
            variables
                .get(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let conda = named("CONDA_PREFIX").filter(|_| named("VIRTUAL_ENV").is_none());
        let prefix = named("VIRTUAL_ENV").or(conda.clone());

        let mut prefixes = Vec::from_iter(prefix.or_else(|| prefix_in_path(variables)));
        // The system's Python also has what pip installed for the user, or for all users.
        if prefixes.first().is_some_and(|it| it.starts_with("/usr")) {
            prefixes.splice(..0, named("HOME").map(|home| home.join(".local")));
            prefixes.push("/usr/local".into());
        }

        let path = variables.get("PYTHONPATH").unwrap_or_default();
        let mut site_folders = Vec::from_iter(std::env::split_paths(path));
        site_folders.extend(prefixes.iter().flat_map(|prefix| site_folders_of(prefix)));
        Self {
            site_folders,
            conda_libraries: conda.map(|prefix| prefix.join(CONDA_LIBRARIES)),
        }
    }

    /// Each different library whose name is `stem`, then perhaps a hash, then `.so` and any numbers.
    pub fn libraries(&self, stem: &str) -> Vec<PathBuf> {
        let site_folders = self.site_folders.iter();
        let folders = site_folders.flat_map(|site| library_folders(site));
        let mut found = Vec::new();
        for folder in folders.chain(self.conda_libraries.clone()) {
            for path in libraries_in(&folder, stem) {
                if !found.contains(&path) {
                    found.push(path);
                }
            }
        }
        found
    }
}

/// The real paths of the libraries in `folder` that are called `stem`.
pub fn libraries_in(folder: &Path, stem: &str) -> Vec<PathBuf> {
    let is_it = |name: &String| {
        let name = dlls::as_soname(name);
        let rest = name
            .strip_prefix(stem)
            .and_then(|rest| rest.split_once(".so"));
        rest.is_some_and(|(hash, _)| hash.chars().all(|c| c == '-' || c.is_ascii_hexdigit()))
    };
    let names = names_in(folder).into_iter().filter(is_it);
    let mut paths = Vec::from_iter(names.flat_map(|name| os::real_path(&folder.join(name))));
    paths.dedup();
    paths
}

fn prefix_in_path(variables: &Variables) -> Option<PathBuf> {
    let mut folders = std::env::split_paths(variables.get("PATH")?);
    if cfg!(windows) {
        return folders.find(|folder| folder.join("python.exe").is_file());
    }
    let folder = folders.find(|folder| folder.join("python3").is_file())?;
    let prefix = os::real_path(&folder).ok()?.parent()?.to_owned();
    hardware::is_real().then_some(prefix)
}

fn site_folders_of(prefix: &Path) -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![prefix.join("Lib").join("site-packages")];
    }
    let mut folders = Vec::new();
    for name in names_in(&prefix.join("lib")) {
        if name.starts_with("python3") {
            let python = prefix.join("lib").join(name);
            folders.extend(["site-packages", "dist-packages"].map(|site| python.join(site)));
        }
    }
    folders
}

/// Wheels keep libraries in `PACKAGE/lib`, in `PACKAGE.libs`, or in `nvidia/PACKAGE/lib`.
fn library_folders(site: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for parent in [site.to_owned(), site.join("nvidia")] {
        for name in names_in(&parent) {
            let package = parent.join(&name);
            folders.extend(cfg!(windows).then(|| package.join("bin")));
            folders.push(if name.ends_with(".libs") {
                package
            } else {
                package.join("lib")
            });
        }
    }
    folders
}
