//! Paths on disk and in packages, behind one interface.

use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::model::{FileId, Inventory, Node};

pub struct Places {
    /// By file.
    places: Vec<Place>,
    files: HashMap<Place, FileId>,
    /// Packages that share no path with another, and so can be installed into any tree.
    universal: HashSet<FileId>,
    packages: Vec<Option<FileId>>,
    /// With their tree, or `None` for any.
    packaged_paths: HashSet<(Option<usize>, PathBuf)>,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// `None` on disk. Packages are installed into one tree, unless they hold the same path, as the
    /// wheels for two versions of Python do.
    pub tree: Option<usize>,
    pub path: PathBuf,
}

impl Places {
    /// `listings` has the paths in each package.
    pub fn new(inventory: &Inventory, listings: Vec<(FileId, Vec<String>)>) -> Self {
        let nodes = || {
            inventory
                .files
                .iter()
                .map(|file| &inventory.nodes[file.node])
        };
        let path = |node: &Node| match &node.origin {
            Some(origin) => normalised(&std::path::absolute(&origin.path).unwrap_or_default()),
            None => normalised(Path::new(&node.label)),
        };
        let paths: Vec<PathBuf> = nodes().map(path).collect();
        let packages: Vec<Option<FileId>> = nodes()
            .map(|node| Some(inventory.nodes[node.parent?].file))
            .collect();
        let (trees, universal) = install(&paths, &packages);
        let place = |(path, package): (PathBuf, &Option<FileId>)| Place {
            tree: package.map(|id| trees[&id]),
            path,
        };
        let places: Vec<Place> = paths.into_iter().zip(&packages).map(place).collect();
        let mut packaged_paths = HashSet::default();
        for (package, paths) in listings {
            let tree = trees
                .get(&package)
                .copied()
                .filter(|_| !universal.contains(&package));
            packaged_paths.extend(paths.iter().map(|path| (tree, normalised(Path::new(path)))));
        }
        Self {
            files: places.iter().cloned().zip(0..).collect(),
            places,
            universal,
            packages,
            packaged_paths,
        }
    }

    pub(super) fn of(&self, file: FileId) -> &Place {
        &self.places[file]
    }

    pub(super) fn file_at(&self, place: &Place) -> Option<FileId> {
        self.files.get(place).copied()
    }

    pub(super) fn can_coexist(&self, one: FileId, other: FileId) -> bool {
        let fits_anywhere = |file: FileId| {
            self.packages[file].is_none_or(|package| self.universal.contains(&package))
        };
        self.of(one).tree == self.of(other).tree || fits_anywhere(one) || fits_anywhere(other)
    }

    /// An empty file, as a full disk leaves, is as good as none.
    pub(super) fn exists(&self, place: &Place) -> bool {
        if place.tree.is_some() && place.path.is_relative() {
            [place.tree, None]
                .into_iter()
                .any(|tree| self.packaged_paths.contains(&(tree, place.path.clone())))
        } else {
            place
                .path
                .metadata()
                .is_ok_and(|metadata| metadata.len() > 0)
        }
    }
}

/// Puts each package into the first tree after those that have one of its paths already.
/// Also returns the packages that meet no other.
fn install(
    paths: &[PathBuf],
    packages: &[Option<FileId>],
) -> (HashMap<FileId, usize>, HashSet<FileId>) {
    let mut contents = std::collections::BTreeMap::<FileId, Vec<&Path>>::new();
    for (path, package) in paths.iter().zip(packages) {
        package.inspect(|&package| contents.entry(package).or_default().push(path));
    }
    let mut universal: HashSet<FileId> = contents.keys().copied().collect();
    let (mut trees, mut latest) = (
        HashMap::<FileId, usize>::default(),
        HashMap::<&Path, FileId>::default(),
    );
    for (package, paths) in contents {
        let mut tree = 0;
        for rival in paths
            .into_iter()
            .filter_map(|path| latest.insert(path, package))
            .filter(|&id| id != package)
        {
            tree = tree.max(trees[&rival] + 1);
            universal.remove(&rival);
            universal.remove(&package);
        }
        trees.insert(package, tree);
    }
    (trees, universal)
}

impl Place {
    pub fn name(&self) -> std::borrow::Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub fn folder(&self) -> Self {
        self.beside("")
    }

    /// Resolves `path` from this file's folder.
    pub fn beside(&self, path: impl AsRef<Path>) -> Self {
        Self {
            path: normalised(&self.path.parent().unwrap_or(Path::new("")).join(path)),
            ..*self
        }
    }
}

pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            other => result.push(other),
        }
    }
    result
}
