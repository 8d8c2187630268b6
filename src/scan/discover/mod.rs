//! Finds the files to read, each once.

mod dependencies;
mod distributions;
mod exclusions;
mod image_folder;
mod loaded_file;
mod near_miss;
mod observed;
mod programs;
mod trees;

use std::collections::{BTreeMap, VecDeque};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use walkdir::{DirEntry, WalkDir};

use self::dependencies::Dependency;
pub use self::distributions::{Distribution, Distributions};
pub use self::exclusions::{Exclusion, Exclusions};
pub use self::image_folder::ImageFolder;
pub use self::observed::module_paths;
pub use self::programs::{Links, find as find_programs};
use super::read::Found;
use super::standard_input;
use crate::base::linker::FileSystem;
use crate::base::os::{self, Inode};
use crate::base::path::SlashPath;
use crate::base::variables::Variables;
use crate::model::{Origin, Programs, Release};

/// The folders in which the kernel shows its state. Their files hold no code, and reading one may
/// never end.
const KERNEL_FOLDERS: [&str; 3] = ["proc", "sys", "dev"];
/// This one is in those, and has ordinary files.
const SHARED_MEMORY: &str = "/dev/shm";

/// A file on disk that is to be read.
#[derive(Default)]
pub struct Input {
    pub origin: Origin,
    pub size: u64,
    /// Why it cannot be read, if that is known already.
    pub error: Option<String>,
    /// Of an archive, only the entries whose key starts with one of these. An empty list means all.
    pub key_prefixes: Vec<String>,
    /// It is no file, but a folder of these container images.
    pub image_folder: Option<ImageFolder>,
}

#[derive(Default)]
pub struct Discovery {
    /// The inputs that have not been handed out yet.
    waiting: Vec<Input>,
    seen: HashSet<Inode>,
    /// The index in `waiting` of each file that so far was reached only through a link.
    linked_files: HashMap<Inode, usize>,
    /// The paths that were given and the packages below them, which a user expects to hold code.
    pub expected: Vec<Origin>,
    /// How many files and folders were met for a second time.
    repeats: usize,
}

/// The walk through one folder that was given.
struct Walk<'a> {
    root: &'a Path,
    exclusions: &'a Exclusions,
    /// It is the root of another system, whose links would lead to this machine's files.
    is_whole_system: bool,
}

impl Walk<'_> {
    fn leaves_out(&self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 {
            return false;
        }
        let is_link = entry.path_is_symlink();
        let has_kernels_name = KERNEL_FOLDERS.iter().any(|name| entry.file_name() == *name);
        let is_in_root = entry.path().parent() == Some(self.root);

        self.exclusions.cover(entry.path())
            || self.is_whole_system && (is_link || has_kernels_name && is_in_root)
            || (is_link || has_kernels_name) && belongs_to_kernel(entry.path())
    }
}

fn belongs_to_kernel(path: &Path) -> bool {
    let real = os::real_path(path).unwrap_or_default();
    let is_below = |name: &&str| real.starts_with(Path::new("/").join(name));
    KERNEL_FOLDERS.iter().any(is_below) && !real.starts_with(SHARED_MEMORY)
}

impl Discovery {
    /// The files at and below `paths`.
    pub fn expand(&mut self, paths: &[PathBuf], exclusions: &Exclusions) -> Vec<Input> {
        let is_all_excluded = paths.iter().all(|path| exclusions.cover_named(path));
        for path in paths {
            let origin = Origin {
                path: path.clone(),
                relative: SlashPath::new(path.file_name().unwrap_or_default()),
                root: path.clone(),
            };
            if exclusions.cover_named(path) {
                // A gate never passes on nothing.
                self.expected.extend(is_all_excluded.then_some(origin));
                continue;
            }

            let earlier_inputs = self.waiting.len();
            let earlier_repeats = self.repeats;
            match standard_input::on_disk(path).and_then(|path| path.metadata()) {
                Ok(metadata) if metadata.is_dir() && belongs_to_kernel(path) => self.add_error(
                    origin.clone(),
                    "it is a folder of the kernel's, not of files",
                ),
                Ok(metadata) if metadata.is_dir() => self.add_tree(path, exclusions),
                Ok(metadata) if metadata.is_file() => self.add_file(origin.clone(), &metadata),
                Ok(_) => {
                    self.add_error(origin.clone(), "it is neither a regular file nor a folder")
                }
                Err(error) => self.add_error(origin.clone(), error),
            }

            for input in &self.waiting[earlier_inputs..] {
                if is_package(&input.origin) {
                    self.expected.push(input.origin.clone());
                }
            }
            // A path that overlaps an earlier one may have its code counted there.
            let is_overlapping = earlier_inputs > 0 && self.repeats > earlier_repeats;
            if !is_overlapping {
                self.expected.push(origin);
            }
        }
        self.take_waiting()
    }

    /// The libraries of `programs` that were not read yet, but none of a runtime's own.
    pub fn libraries_of(&mut self, programs: &Programs) -> Vec<Input> {
        for program in &programs.list {
            for file in program.own_files() {
                if !file.is_left_unread
                    && let Ok(metadata) = file.real_path.metadata()
                {
                    let origin = Origin {
                        path: file.path.clone(),
                        relative: SlashPath::new(&*file.name()),
                        root: program.root.clone(),
                    };
                    self.add_file(origin, &metadata);
                }
            }
        }
        self.take_waiting()
    }

    /// The files that `found` refers to, unless they were read already or are not there.
    pub fn dependencies_of(&mut self, found: &[Found], variables: &Variables) -> Vec<Input> {
        let current_folder = std::env::current_dir().unwrap_or_default();
        let mut wanted = BTreeMap::<PathBuf, Input>::new();
        for referrer in found {
            let root = referrer.origin.as_ref().map(|origin| origin.root.clone());
            for Dependency { path, key_prefix } in dependencies::of(referrer, variables) {
                let origin = Origin {
                    path: path.strip_prefix(&current_folder).unwrap_or(&path).into(),
                    relative: SlashPath::new(path.file_name().unwrap_or_default()),
                    root: root.clone().unwrap_or_default(),
                };
                let input = wanted.entry(path).or_insert(Input {
                    origin,
                    ..Input::default()
                });
                input.key_prefixes.extend(key_prefix);
            }
        }

        for (path, input) in wanted {
            if let Ok(metadata) = path.metadata()
                && metadata.is_file()
                && self.seen.insert(os::inode(&path, &metadata))
            {
                self.waiting.push(Input {
                    size: metadata.len(),
                    ..input
                });
            }
        }
        self.take_waiting()
    }

    /// Whether the file at `path` is among the inputs, under any name.
    fn has_met(&self, path: &Path) -> bool {
        let metadata = path.metadata();
        metadata.is_ok_and(|metadata| self.seen.contains(&os::inode(path, &metadata)))
    }

    fn take_waiting(&mut self) -> Vec<Input> {
        self.linked_files.clear();
        std::mem::take(&mut self.waiting)
    }

    /// Linked folders wait their turn, so that a file is named by its real path where it has one.
    fn add_tree(&mut self, root: &Path, exclusions: &Exclusions) {
        let walk = Walk {
            root,
            exclusions,
            is_whole_system: FileSystem::of_folder(root).is_whole_system(),
        };
        let mut folders = VecDeque::from([root.to_path_buf()]);
        while let Some(folder) = folders.pop_front() {
            folders.extend(self.add_folder(&folder, &walk));
        }
    }

    /// Adds the files below `folder`, and returns the links to folders that it met.
    fn add_folder(&mut self, folder: &Path, walk: &Walk) -> Vec<PathBuf> {
        let root = walk.root;
        let mut linked_folders = Vec::new();
        let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
        let mut entries = entries.filter_entry(|entry| !walk.leaves_out(entry));
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let origin = origin_below(root, error.path().unwrap_or(folder));
                    match error.io_error() {
                        Some(cause) => self.add_error(origin, cause),
                        None => self.add_error(origin, error),
                    }
                    continue;
                }
            };

            let origin = origin_below(root, entry.path());
            let is_link = entry.depth() > 0 && entry.path_is_symlink();
            match entry.path().metadata() {
                Ok(metadata) if metadata.is_file() && is_link => self.add_link(origin, &metadata),
                Ok(metadata) if metadata.is_file() => self.add_file(origin, &metadata),
                Ok(metadata) if metadata.is_dir() && is_link => linked_folders.push(origin.path),
                Ok(metadata) if metadata.is_dir() => {
                    let is_new = self.seen.insert(os::inode(entry.path(), &metadata));
                    if !is_new {
                        self.repeats += 1;
                        entries.skip_current_dir();
                    } else if let Some(images) = ImageFolder::at(entry.path()) {
                        self.add_images(origin, images);
                    }
                }
                Err(error) if !is_link || error.kind() == ErrorKind::PermissionDenied => {
                    self.add_error(origin, error)
                }
                // Dangling links, sockets and FIFOs hold nothing.
                _ => {}
            }
        }
        linked_folders
    }

    fn add_file(&mut self, origin: Origin, metadata: &Metadata) {
        let inode = os::inode(&origin.path, metadata);
        if self.seen.insert(inode) {
            self.waiting.push(Input {
                origin,
                size: metadata.len(),
                ..Input::default()
            });
            return;
        }

        self.repeats += 1;
        if let Some(index) = self.linked_files.remove(&inode) {
            self.waiting[index].origin = origin;
        }
    }

    fn add_link(&mut self, origin: Origin, metadata: &Metadata) {
        let inode = os::inode(&origin.path, metadata);
        if self.seen.contains(&inode) {
            self.repeats += 1;
        } else {
            self.add_file(origin, metadata);
            self.linked_files.insert(inode, self.waiting.len() - 1);
        }
    }

    fn add_images(&mut self, mut origin: Origin, images: ImageFolder) {
        let mut size = 0;
        for path in images.own_paths(&origin.path) {
            if let Ok(metadata) = path.metadata() {
                self.seen.insert(os::inode(&path, &metadata));
                size += metadata.len();
            }
        }
        if origin.path == origin.root {
            origin.relative = SlashPath::new(origin.path.file_name().unwrap_or_default());
        }
        self.waiting.push(Input {
            origin,
            size,
            image_folder: Some(images),
            ..Input::default()
        });
    }

    fn add_error(&mut self, origin: Origin, cause: impl ToString) {
        self.waiting.push(Input {
            origin,
            error: Some(cause.to_string()),
            ..Input::default()
        });
    }
}

fn origin_below(root: &Path, path: &Path) -> Origin {
    Origin {
        path: path.into(),
        relative: SlashPath::new(path.strip_prefix(root).unwrap_or(path)),
        root: root.into(),
    }
}

fn is_package(origin: &Origin) -> bool {
    let name = origin.path.file_name().unwrap_or_default();
    Release::from_file_name(&name.to_string_lossy()).is_some()
}
