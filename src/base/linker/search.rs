//! The places where the dynamic linker looks for a library, in its order.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::Member;
use super::cache::Cache;
use crate::base::variables::Variables;

/// The search that a program on this machine would get.
pub struct Search {
    /// The value of `LD_LIBRARY_PATH`.
    library_path: String,
    /// The value of `LD_PRELOAD`.
    pub(super) preload: String,
    cache: OnceLock<Cache>,
}

/// Which of the dynamic linker's places led to a library.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FoundBy {
    /// It was named by its path.
    Path,
    /// The `RPATH` or `RUNPATH` of a file that links it.
    RunPath,
    LibraryPath,
    /// The cache or the default folders.
    System,
}

/// A file that the dynamic linker would try. It may not exist.
pub struct Candidate {
    pub path: PathBuf,
    pub found_by: FoundBy,
}

impl Search {
    pub fn new(variables: &Variables) -> Self {
        Self {
            library_path: variables.text("LD_LIBRARY_PATH").unwrap_or_default().into(),
            preload: variables.text("LD_PRELOAD").unwrap_or_default().into(),
            cache: OnceLock::new(),
        }
    }

    /// `requesters` are the file that links `name`, the file that links that one, and so on up to
    /// the program. There is always at least one.
    pub(super) fn candidates(&self, name: &str, requesters: &[&Member]) -> Vec<Candidate> {
        let requester = requesters[0];
        let program = requesters[requesters.len() - 1];
        if name.contains('/') {
            return vec![Candidate {
                path: expand(name, requester),
                found_by: FoundBy::Path,
            }];
        }

        let mut candidates = Vec::new();
        let mut add = |found_by, folders: Vec<PathBuf>| {
            let paths = folders.into_iter().map(|folder| folder.join(name));
            candidates.extend(paths.map(|path| Candidate { path, found_by }));
        };

        let runpath = requester.binary.runpath.as_deref();
        if runpath.is_none() {
            for &member in requesters {
                let rpath = member.binary.rpath.as_deref().unwrap_or_default();
                add(FoundBy::RunPath, folders(rpath, member));
            }
        }
        let library_path = self.library_path.replace(';', ":");
        add(FoundBy::LibraryPath, folders(&library_path, program));
        add(FoundBy::RunPath, folders(runpath.unwrap_or(""), requester));

        let skips_defaults = requester.binary.skips_default_folders;
        for path in self.system_paths(name, skips_defaults) {
            candidates.push(Candidate {
                path,
                found_by: FoundBy::System,
            });
        }
        candidates
    }

    /// The files that the cache and the default folders offer for `name`. They may not exist.
    pub fn system_paths(&self, name: &str, skips_defaults: bool) -> Vec<PathBuf> {
        let defaults = default_folders();
        let mut paths = self.cache.get_or_init(Cache::read).lookup(name);
        if skips_defaults {
            paths.retain(|path| !defaults.iter().any(|folder| path.starts_with(folder)));
        } else {
            paths.extend(defaults.iter().map(|folder| folder.join(name)));
        }
        paths
    }
}

/// The default folders of Debian's layout and of Fedora's.
fn default_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for name in [&multiarch_folder(), "lib64", "lib"] {
        folders.extend(["/", "/usr"].map(|root| Path::new(root).join(name)));
    }
    folders
}

fn multiarch_folder() -> String {
    format!("lib/{}-linux-gnu", std::env::consts::ARCH)
}

/// Splits a search path. An empty entry is the current folder.
fn folders(search_path: &str, owner: &Member) -> Vec<PathBuf> {
    if search_path.is_empty() {
        return Vec::new();
    }
    let entries = search_path.split(':');
    entries.map(|entry| expand(entry, owner)).collect()
}

/// Fills in `$ORIGIN`, `$LIB` and `$PLATFORM` for a path that is written in `owner`.
fn expand(path: &str, owner: &Member) -> PathBuf {
    if !path.contains('$') {
        return path.into();
    }

    let mut lib = multiarch_folder();
    if !Path::new("/usr").join(&lib).is_dir() {
        lib = "lib64".into();
    }
    let origin = owner.origin();
    let values = [
        ("LIB", lib.as_str()),
        ("PLATFORM", std::env::consts::ARCH),
        ("ORIGIN", &origin.to_string_lossy()),
    ];

    let mut expanded = path.to_owned();
    for (token, value) in values {
        expanded = expanded.replace(&format!("${{{token}}}"), value);
        expanded = expanded.replace(&format!("${token}"), value);
    }
    expanded.into()
}
