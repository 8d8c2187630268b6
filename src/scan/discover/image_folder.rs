//! Folders that hold container images, in OCI's layout or unpacked from `docker save`.

use std::path::{Component, Path, PathBuf};

use crate::base::bytes::Fault;
use crate::formats::container::{ContainerImage, find_images};

/// One of these is in every such folder.
const MARKERS: [&str; 2] = ["oci-layout", "manifest.json"];

pub struct ImageFolder {
    pub images: Vec<ContainerImage>,
    pub fault: Option<Fault>,
}

impl ImageFolder {
    /// `None` for any other folder.
    pub fn at(folder: &Path) -> Option<Self> {
        if !MARKERS.iter().any(|name| folder.join(name).is_file()) {
            return None;
        }
        let (images, fault) = find_images(&|path, most| {
            let path = Self::path_of(folder, path);
            let metadata = path.metadata().ok()?;
            let is_small_file = metadata.is_file() && metadata.len() <= most as u64;
            is_small_file.then(|| std::fs::read(path).ok())?
        });
        (!images.is_empty() || fault.is_some()).then_some(Self { images, fault })
    }

    /// Where the file is that a manifest names. No name leads out of the folder.
    pub fn path_of(folder: &Path, name: &str) -> PathBuf {
        let steps = Path::new(name).components();
        let inside = steps.filter(|step| matches!(step, Component::Normal(_)));
        folder.join(PathBuf::from_iter(inside))
    }

    /// The files and folders that are read as parts of the images, or belong to none.
    pub fn own_paths(&self, folder: &Path) -> Vec<PathBuf> {
        let layers = self.images.iter().flat_map(|image| &image.layers);
        let mut paths = Vec::from_iter(layers.map(|layer| Self::path_of(folder, &layer.path)));
        if !paths.is_empty() {
            paths.push(folder.join("blobs"));
        }
        paths
    }
}
