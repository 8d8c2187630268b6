//! The places where the dynamic linker looks for a library, in its order.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::cache::{self, Cache};
use super::windows::DllSearch;
use super::{Binary, FileSystem, Member, cpu};
use crate::base::variables::Variables;

/// The search that a program would get on this machine, or in an image.
pub struct Search {
    pub files: FileSystem,
    /// The value of `LD_LIBRARY_PATH`.
    library_path: String,
    /// The value of `LD_PRELOAD`.
    pub(super) preload: String,
    pub(super) dlls: DllSearch,
    /// One for each of the file system's roots.
    caches: OnceCell<Vec<Cache>>,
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
pub struct PossibleFile {
    pub path: PathBuf,
    pub found_by: FoundBy,
}

impl Search {
    /// Among this machine's files.
    pub fn new(variables: &Variables) -> Self {
        Self::among(FileSystem::default(), variables)
    }

    pub fn among(files: FileSystem, variables: &Variables) -> Self {
        Self {
            files,
            library_path: variables.text("LD_LIBRARY_PATH").unwrap_or_default().into(),
            preload: variables.text("LD_PRELOAD").unwrap_or_default().into(),
            dlls: DllSearch::new(variables),
            caches: OnceCell::new(),
        }
    }

    /// Whether the system that is searched is the one that `binary` is made for.
    pub fn is_home_of(&self, binary: &Binary) -> bool {
        if binary.is_windows {
            self.dlls.is_complete()
        } else {
            self.files.is_whole_system() || !cfg!(windows)
        }
    }

    /// `requesters` are the file that links `name`, the file that links that one, and so on up to
    /// `program`. There is always at least one. Most are never looked at.
    pub(super) fn possible_files<'a>(
        &'a self,
        name: &'a str,
        program: &Member,
        requesters: impl Iterator<Item = &'a Member>,
    ) -> impl Iterator<Item = PossibleFile> {
        let mut requesters = requesters.peekable();
        let requester = *requesters.peek().expect("some file links it");
        let uses_rpaths = requester.binary.runpath.is_none() && !name.contains('/');
        let along_rpaths = requesters
            .take_while(move |_| uses_rpaths)
            .flat_map(|member| {
                let rpath = member.binary.rpath.as_deref().unwrap_or_default();
                self.along(rpath, member, name)
            });

        let found_by = FoundBy::RunPath;
        along_rpaths
            .map(move |path| PossibleFile { path, found_by })
            .chain(self.other_files(name, program, requester))
    }

    /// Those that come after the `RPATH`s.
    fn other_files(&self, name: &str, program: &Member, requester: &Member) -> Vec<PossibleFile> {
        let mut files = Vec::new();
        let mut add = |found_by, paths: Vec<PathBuf>| {
            files.extend(
                paths
                    .into_iter()
                    .map(|path| PossibleFile { path, found_by }),
            );
        };
        if name.contains('/') {
            add(FoundBy::Path, self.expand(name, requester));
            return files;
        }

        let runpath = requester.binary.runpath.as_deref();
        let library_path = self.library_path.replace(';', ":");
        add(
            FoundBy::LibraryPath,
            self.along(&library_path, program, name),
        );
        add(
            FoundBy::RunPath,
            self.along(runpath.unwrap_or(""), requester, name),
        );

        let cpu = cpu::name_of(program.binary.machine);
        let skips_defaults = requester.binary.skips_default_folders;
        add(
            FoundBy::System,
            self.system_paths_for(cpu, name, skips_defaults),
        );
        files
    }

    /// The files that the cache and the default folders offer for `name`. They may not exist.
    pub fn system_paths(&self, name: &str, skips_defaults: bool) -> Vec<PathBuf> {
        self.system_paths_for(std::env::consts::ARCH, name, skips_defaults)
    }

    fn system_paths_for(&self, cpu: &str, name: &str, skips_defaults: bool) -> Vec<PathBuf> {
        let roots = self.files.system_roots();
        let read_cache = |root: &&Path| self.files.read(&root.join(cache::PATH));
        let caches = self.caches.get_or_init(|| {
            let files = roots.iter().map(read_cache);
            Vec::from_iter(files.map(|bytes| Cache::parse(&bytes.unwrap_or_default())))
        });

        let mut all = Vec::new();
        for (root, cache) in roots.iter().zip(caches) {
            let listed = self.best_first(cache.lookup(name), cpu);
            let mut paths = Vec::from_iter(listed.iter().map(|path| root.join(path)));
            let defaults = self.default_folders(root, cpu);
            if skips_defaults {
                paths.retain(|path| !defaults.iter().any(|folder| path.starts_with(folder)));
            } else {
                paths.extend(
                    defaults
                        .iter()
                        .flat_map(|folder| self.in_folder(folder, cpu, name)),
                );
            }
            all.extend(paths);
        }
        all
    }

    /// The cache's entries that this processor can run, as paths from the root.
    fn best_first<'a>(&self, entries: &'a [PathBuf], cpu: &str) -> Vec<&'a Path> {
        let levels = self.levels(cpu);
        let mut ranked = Vec::new();
        for path in entries {
            let level = path.iter().skip_while(|step| *step != cpu::HWCAPS).nth(1);
            let rank = match level {
                Some(level) => levels.iter().position(|known| level == *known),
                None => Some(levels.len()),
            };
            ranked.extend(rank.zip(path.strip_prefix("/").ok()));
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, path)| path).collect()
    }

    /// glibc is built to search the folders that it is itself installed in, and Debian's also
    /// `/lib`. Without a glibc to tell by, those of all systems count.
    fn default_folders(&self, root: &Path, cpu: &str) -> Vec<PathBuf> {
        let both = |name: &str| [root.join(name), root.join("usr").join(name)];
        let has_glibc = |folder: &PathBuf| self.exists(&folder.join("libc.so.6"));
        let multiarch = both(&multiarch_folder(cpu));

        if multiarch.iter().any(has_glibc) {
            [multiarch, both("lib")].concat()
        } else if both("lib64").iter().any(has_glibc) {
            both("lib64").into()
        } else {
            [multiarch, both("lib64"), both("lib"), both("local/lib")].concat()
        }
    }

    /// The paths that a search path gives for `name`. An empty entry is the current folder.
    fn along(&self, search_path: &str, owner: &Member, name: &str) -> Vec<PathBuf> {
        if search_path.is_empty() {
            return Vec::new();
        }
        let cpu = cpu::name_of(owner.binary.machine);
        let entries = search_path.split(':');
        let folders = entries.flat_map(|entry| self.expand(entry, owner));
        folders
            .flat_map(|folder| self.in_folder(&folder, cpu, name))
            .collect()
    }

    /// A build for a newer processor comes before the plain one.
    fn in_folder(&self, folder: &Path, cpu: &str, name: &str) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        let builds = folder.join(cpu::HWCAPS);
        if self.exists(&builds) {
            let levels = self.levels(cpu).iter();
            paths.extend(levels.map(|level| builds.join(level).join(name)));
        }
        paths.push(folder.join(name));
        paths
    }

    fn levels(&self, cpu: &str) -> &'static [&'static str] {
        cpu::levels(cpu, !self.files.is_whole_system())
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.real_path(path).is_some()
    }

    /// Where a path that is written in `owner` may lead, with `$ORIGIN`, `$LIB` and `$PLATFORM`
    /// filled in.
    pub(super) fn expand(&self, path: &str, owner: &Member) -> Vec<PathBuf> {
        if !path.contains('$') {
            return self.files.places(path.as_ref());
        }

        let cpu = cpu::name_of(owner.binary.machine);
        let mut lib = multiarch_folder(cpu);
        let mut roots = self.files.system_roots().into_iter();
        if !roots.any(|root| self.exists(&root.join("usr").join(&lib))) {
            lib = "lib64".into();
        }
        let origin = owner.origin();
        let values = [
            ("LIB", lib.as_str()),
            ("PLATFORM", cpu),
            ("ORIGIN", &origin.to_string_lossy()),
        ];

        let mut expanded = path.to_owned();
        for (token, value) in values {
            expanded = expanded.replace(&format!("${{{token}}}"), value);
            expanded = expanded.replace(&format!("${token}"), value);
        }
        self.files.places(expanded.as_ref())
    }
}

fn multiarch_folder(cpu: &str) -> String {
    format!("lib/{cpu}-linux-gnu")
}
