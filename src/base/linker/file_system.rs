//! The files among which the dynamic linker searches: this machine's, a folder's or an archive's.
//!
//! A file of an archive has the path that it would have if the archive were a folder, such as
//! `/tmp/image.tar/usr/lib/libfft.so`.

use std::cell::RefCell;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Binary;
use crate::base::bytes::mapping::Mapping;
use crate::base::os;

/// Linux follows no more links than this for one path.
const MAX_LINKS: usize = 40;
/// Only the root of an installed system has one of these.
const SIGNS_OF_A_SYSTEM: [&str; 4] = [
    "etc/os-release",
    "usr/lib/os-release",
    "etc/ld.so.conf",
    "etc/ld.so.cache",
];
const ELF_HEADER_SIZE: usize = 64;
const TOO_SHORT: Opened = Opened::Unusable("file too short");
const NO_ELF: Opened = Opened::Unusable("invalid ELF header");
const NO_FILE: Opened = Opened::Unusable("cannot read file data");

/// The default is this machine's files alone.
#[derive(Default)]
pub struct FileSystem {
    /// The folder or the archive that was given.
    root: Option<PathBuf>,
    layout: Layout,
    /// What an archive holds, by its path below `root`. `None` if the files are on disk.
    stored: Option<HashMap<PathBuf, Stored>>,
    real_paths: RefCell<HashMap<PathBuf, Option<PathBuf>>>,
    opened: RefCell<HashMap<PathBuf, Opened>>,
    listed: RefCell<HashSet<PathBuf>>,
}

/// Where the absolute paths in a folder or an archive lead.
#[derive(Clone, Copy, Default, PartialEq)]
enum Layout {
    /// To this machine, as from a wheel or a build folder.
    #[default]
    Loose,
    /// To its own files and then to this machine's, as from a package that has `usr`.
    Staged,
    /// To its own files alone, as in a container image.
    WholeSystem,
}

/// What is known of a path in an archive.
pub enum Stored {
    Folder,
    Link(PathBuf),
    Empty,
    Binary(Arc<Binary>),
    Text(Vec<u8>),
    Unread,
}

/// What the dynamic linker makes of a path that it tries.
#[derive(Clone)]
pub(super) enum Opened {
    Binary(Arc<Binary>),
    /// There is no such file, or it is for another word size. The search goes on.
    PassedOver,
    /// The search ends here, with these words of glibc's.
    Unusable(&'static str),
    /// An archive has the file, which was left out of the scan.
    Unread,
}

impl Opened {
    /// To glibc, a DLL is no library.
    pub(super) fn for_glibc(self) -> Self {
        match self {
            Self::Binary(binary) if binary.is_windows => NO_ELF,
            other => other,
        }
    }
}

impl FileSystem {
    pub fn of_folder(folder: &Path) -> Self {
        let mut files = Self {
            // This machine's own root is no tree apart from it.
            root: (os::real_path(folder).ok()).filter(|root| root.parent().is_some()),
            ..Self::default()
        };
        files.layout = files.find_layout();
        files
    }

    pub fn of_archive(path: PathBuf, mut stored: HashMap<PathBuf, Stored>, is_image: bool) -> Self {
        // A zip need not list its folders.
        for member in Vec::from_iter(stored.keys().cloned()) {
            for folder in member.ancestors().skip(1) {
                if stored.contains_key(folder) {
                    break;
                }
                stored.insert(folder.into(), Stored::Folder);
            }
        }

        let mut files = Self {
            root: Some(path),
            stored: Some(stored),
            ..Self::default()
        };
        files.layout = if is_image {
            Layout::WholeSystem
        } else {
            files.find_layout()
        };
        files
    }

    fn find_layout(&self) -> Layout {
        let has = |path: &str| self.link_target(path.as_ref()).is_some();
        if SIGNS_OF_A_SYSTEM.into_iter().any(has) {
            Layout::WholeSystem
        } else if has("usr") || has("opt") {
            Layout::Staged
        } else {
            Layout::Loose
        }
    }

    /// Whether it is an image or a root file system, in which this machine's files play no part.
    pub fn is_whole_system(&self) -> bool {
        self.layout == Layout::WholeSystem
    }

    pub fn is_archive(&self) -> bool {
        self.stored.is_some()
    }

    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// The path below the folder or the archive. `None` for a file outside it.
    pub fn below_root<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(self.root.as_ref()?).ok()
    }

    /// The folders that stand for `/`, in the order in which they are tried.
    pub(super) fn system_roots(&self) -> Vec<&Path> {
        let own = self.root().filter(|_| self.layout != Layout::Loose);
        let machine = (!self.is_whole_system()).then_some(Path::new("/"));
        own.into_iter().chain(machine).collect()
    }

    /// Where a path may lead that is written in a file or a variable.
    pub(super) fn places(&self, path: &Path) -> Vec<PathBuf> {
        match path.strip_prefix("/") {
            Ok(relative) if self.below_root(path).is_none() => {
                let roots = self.system_roots().into_iter();
                roots.map(|root| root.join(relative)).collect()
            }
            // The folder in which a container starts is not this one.
            Err(_) if self.is_whole_system() && self.below_root(path).is_none() => Vec::new(),
            _ => vec![path.into()],
        }
    }

    /// The path with all links resolved. `None` if there is nothing at it.
    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        if let Some(known) = self.real_paths.borrow().get(path) {
            return known.clone();
        }
        let real = match self.below_root(path) {
            Some(relative) if self.is_archive() || self.is_whole_system() => self.resolve(relative),
            _ => os::real_path(path).ok(),
        };
        self.real_paths
            .borrow_mut()
            .insert(path.into(), real.clone());
        real
    }

    /// Follows links as a process would whose root is the folder or the archive.
    fn resolve(&self, relative: &Path) -> Option<PathBuf> {
        let mut real = PathBuf::new();
        let mut rest = relative.to_path_buf();
        for _ in 0..MAX_LINKS {
            let mut steps = rest.components();
            let target = loop {
                match steps.next() {
                    None => return Some(self.root()?.join(real)),
                    Some(Component::CurDir) => {}
                    Some(Component::ParentDir) => _ = real.pop(),
                    Some(Component::RootDir | Component::Prefix(_)) => real.clear(),
                    Some(Component::Normal(name)) => match self.link_target(&real.join(name))? {
                        Some(target) => break target,
                        None => real.push(name),
                    },
                }
            };
            rest = target.join(steps.as_path());
        }
        None
    }

    /// `None` if there is nothing at `relative`, and `Some(None)` if that is no link.
    fn link_target(&self, relative: &Path) -> Option<Option<PathBuf>> {
        match &self.stored {
            Some(stored) => match stored.get(relative)? {
                Stored::Link(target) => Some(Some(target.clone())),
                _ => Some(None),
            },
            None => {
                let path = self.root()?.join(relative);
                let is_link = path.symlink_metadata().ok()?.is_symlink();
                Some(is_link.then(|| path.read_link().unwrap_or_default()))
            }
        }
    }

    fn stored_at(&self, real_path: &Path) -> Option<&Stored> {
        self.stored.as_ref()?.get(self.below_root(real_path)?)
    }

    /// Gives `add` the path of each file in `folder`, unless an earlier call has. For an archive,
    /// the first call gives all its files.
    pub(super) fn list_once(&self, folder: &Path, add: &mut dyn FnMut(PathBuf)) {
        let mut listed = self.listed.borrow_mut();
        match (&self.stored, self.root()) {
            (Some(stored), Some(root)) if folder.starts_with(root) => {
                let unlisted = listed.insert(root.into()).then(|| stored.keys());
                for path in unlisted.into_iter().flatten() {
                    add(root.join(path));
                }
            }
            _ if listed.insert(folder.into()) => {
                let entries = fs::read_dir(folder).into_iter().flatten().flatten();
                entries.for_each(|entry| add(entry.path()));
            }
            _ => {}
        }
    }

    /// The bytes of a small file.
    pub(super) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let real = self.real_path(path)?;
        match self.stored_at(&real) {
            Some(Stored::Text(bytes)) => Some(bytes.clone()),
            Some(_) => None,
            // Opening a FIFO would wait for a writer.
            None => real.is_file().then(|| fs::read(real).ok())?,
        }
    }

    pub(super) fn open(&self, path: &Path) -> Opened {
        let Some(real) = self.real_path(path) else {
            return Opened::PassedOver;
        };
        match self.stored_at(&real) {
            Some(Stored::Binary(binary)) => Opened::Binary(binary.clone()),
            Some(Stored::Empty) => TOO_SHORT,
            Some(Stored::Folder) => NO_FILE,
            Some(_) => Opened::Unread,
            None => {
                let mut opened = self.opened.borrow_mut();
                let known = opened.entry(real);
                known.or_insert_with_key(|real| open_on_disk(real)).clone()
            }
        }
    }
}

fn open_on_disk(path: &Path) -> Opened {
    if !path.is_file() {
        return NO_FILE;
    }
    let Ok(data) = File::open(path).and_then(Mapping::new) else {
        return Opened::PassedOver;
    };

    match Binary::parse(&data) {
        Some(binary) => Opened::Binary(Arc::new(binary)),
        None if data.len() < ELF_HEADER_SIZE => TOO_SHORT,
        None if !data.starts_with(&object::elf::ELFMAG) => NO_ELF,
        None => Opened::PassedOver,
    }
}
