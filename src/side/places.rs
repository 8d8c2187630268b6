//! Paths on disk and in packages, behind one interface.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;

use crate::model::{FileId, Inventory};

pub struct Places {
    /// By file.
    places: Vec<Place>,
    /// Packages are installed into one tree, so they share one set of paths.
    packaged_paths: HashSet<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub is_packaged: bool,
    pub path: PathBuf,
}

impl Places {
    pub fn new(inventory: &Inventory, packaged_paths: impl IntoIterator<Item = String>) -> Self {
        let place = |node: &crate::model::Node| match &node.origin {
            Some(origin) => {
                Place { is_packaged: false, path: normalised(&std::path::absolute(&origin.path).unwrap_or_default()) }
            }
            None => Place { is_packaged: true, path: normalised(Path::new(&node.label)) },
        };
        Self {
            places: inventory.files.iter().map(|file| place(&inventory.nodes[file.node])).collect(),
            packaged_paths: packaged_paths.into_iter().map(|path| normalised(Path::new(&path))).collect(),
        }
    }

    pub(super) fn of(&self, file: FileId) -> &Place {
        &self.places[file]
    }

    pub(super) fn exists(&self, place: &Place) -> bool {
        if place.is_packaged && place.path.is_relative() {
            self.packaged_paths.contains(&place.path)
        } else {
            place.path.exists()
        }
    }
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
        Self { path: normalised(&self.path.parent().unwrap_or(Path::new("")).join(path)), ..*self }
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
