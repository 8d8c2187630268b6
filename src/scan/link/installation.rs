//! Where each file is once its package is installed, so that files on disk and in packages can
//! refer to one another in the same way.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use la_arena::ArenaMap;

use crate::base::facts::dlls;
use crate::base::path::SlashPath;
use crate::model::{FileId, Inventory, Node};

/// Every path in a package, with or without device code, but for those of empty files.
pub struct Listing {
    pub package: FileId,
    pub paths: Vec<String>,
}

/// An imagined folder into which packages are installed. Packages share one, unless they hold the
/// same path, as the wheels for two versions of Python do.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Destination(usize);

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstalledPath {
    /// `None` for a file on disk.
    pub destination: Option<Destination>,
    pub path: SlashPath,
}

#[derive(Default)]
pub struct Installation {
    paths: ArenaMap<FileId, InstalledPath>,
    files: HashMap<InstalledPath, FileId>,
    /// The package that each packaged file is in.
    packages: ArenaMap<FileId, FileId>,
    destinations: ArenaMap<FileId, Destination>,
    /// The packages that share a path with another. All others can be installed into any destination.
    rivals: HashSet<FileId>,
    /// The paths that packages hold. The destination is `None` for a package that fits any.
    listed: HashSet<InstalledPath>,
    /// The names of the versioned shared libraries and the DLLs among them, in lower case.
    library_names: HashSet<OsString>,
}

impl Installation {
    pub fn new(inventory: &Inventory, listings: Vec<Listing>) -> Self {
        let mut installation = Self::default();
        let mut contents = BTreeMap::<FileId, Vec<SlashPath>>::new();
        for (id, file) in inventory.files.iter() {
            let node = &inventory.nodes[file.node];
            if let Some(parent) = node.parent {
                let package = inventory.nodes[parent].file;
                installation.packages.insert(id, package);
                contents.entry(package).or_default().push(path_of(node));
            }
        }
        installation.assign_destinations(&contents);

        for (id, file) in inventory.files.iter() {
            let package = installation.packages.get(id);
            let destination = package.map(|&package| installation.destinations[package]);
            let path = InstalledPath {
                destination,
                path: path_of(&inventory.nodes[file.node]),
            };
            installation.files.insert(path.clone(), id);
            installation.paths.insert(id, path);
        }

        for listing in listings {
            installation.add_listing(listing);
        }
        installation
    }

    fn add_listing(&mut self, Listing { package, paths }: Listing) {
        let destination = self
            .rivals
            .contains(&package)
            .then(|| self.destinations[package]);
        for path in paths {
            if (path.contains(".so.") || dlls::is_dll(&path))
                && let Some(name) = Path::new(&path).file_name()
            {
                self.library_names.insert(name.to_ascii_lowercase());
            }
            self.listed.insert(InstalledPath {
                destination,
                path: SlashPath::of_member(&path),
            });
        }
    }

    /// Puts each package into the first destination after those that have one of its paths already.
    fn assign_destinations(&mut self, contents: &BTreeMap<FileId, Vec<SlashPath>>) {
        let mut last_owners = HashMap::<&Path, FileId>::default();
        for (&package, paths) in contents {
            let mut destination = Destination::default();
            for path in paths {
                if let Some(rival) = last_owners.insert(path, package)
                    && rival != package
                {
                    destination = destination.max(Destination(self.destinations[rival].0 + 1));
                    self.rivals.extend([rival, package]);
                }
            }
            self.destinations.insert(package, destination);
        }
    }

    pub fn path(&self, file: FileId) -> &InstalledPath {
        &self.paths[file]
    }

    /// The file at `path`, if it has anything to do with device code.
    pub fn file_at(&self, path: &InstalledPath) -> Option<FileId> {
        self.files.get(path).copied()
    }

    pub fn can_coexist(&self, one: FileId, other: FileId) -> bool {
        self.path(one).destination == self.path(other).destination
            || self.fits_any_destination(one)
            || self.fits_any_destination(other)
    }

    /// The number of the file's destination, if its package cannot be installed into every one.
    pub fn rival_destination(&self, file: FileId) -> Option<usize> {
        let Destination(number) = self.path(file).destination?;
        (!self.fits_any_destination(file)).then_some(number)
    }

    fn fits_any_destination(&self, file: FileId) -> bool {
        self.packages
            .get(file)
            .is_none_or(|package| !self.rivals.contains(package))
    }

    /// Whether there is a file at `path`. An empty one, as a full disk leaves, is as good as none.
    pub fn exists(&self, path: &InstalledPath) -> bool {
        if path.destination.is_none() || path.path.has_root() {
            return fs::metadata(&*path.path).is_ok_and(|metadata| metadata.len() > 0);
        }
        let in_any_destination = InstalledPath {
            destination: None,
            path: path.path.clone(),
        };
        self.listed.contains(path) || self.listed.contains(&in_any_destination)
    }

    /// Whether any package has a versioned shared library or a DLL of this name, in any folder.
    pub fn has_library(&self, name: &str) -> bool {
        self.library_names
            .contains(&OsStr::new(name).to_ascii_lowercase())
    }

    /// In a package, an empty file is known only if it has the name of a library or code object.
    pub fn is_empty_file(&self, path: &InstalledPath) -> bool {
        let is_there =
            self.files.contains_key(path) || (path.destination.is_none() && path.path.exists());
        is_there && !self.exists(path)
    }
}

fn path_of(node: &Node) -> SlashPath {
    match &node.origin {
        Some(origin) => SlashPath::absolute(&origin.path),
        None => SlashPath::of_member(&node.label),
    }
}

impl InstalledPath {
    pub fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub fn folder(&self) -> Self {
        self.beside("")
    }

    /// Resolves `path` from this file's folder.
    pub fn beside(&self, path: impl AsRef<Path>) -> Self {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        self.with_path(folder.join(path))
    }

    /// Another path in the same destination.
    pub fn with_path(&self, path: PathBuf) -> Self {
        Self {
            destination: self.destination,
            path: SlashPath::normalised(&path),
        }
    }
}
