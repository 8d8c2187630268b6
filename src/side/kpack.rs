//! Gives a library back the bundles that kpack moved into archives.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;

use super::places::{Place, normalised};
use super::{Fact, Lead, Places, SideFile};
use crate::bytes::Reading;
use crate::model::{Bundle, BundleId, FileId, ImageId, Inventory, NodeId, Store, StoreKind};

pub const REFERENCE: SideFile = SideFile {
    name: "kpack reference",
    claims: |name, _| name == ".rocm_kpack_ref" || name == ".kpackrf",
    read: |data, _| {
        Ok(Some(Fact::KpackReference(
            rmp_serde::from_slice(data).reading("the kpack reference")?,
        )))
    },
};

const PLACEHOLDER: &str = "@GFXARCH@";

pub type BundlesByIndex = HashMap<(FileId, u32), BundleId>;

#[derive(Deserialize)]
pub struct Reference {
    /// Names the library, not a kernel.
    kernel_name: String,
    kpack_search_paths: Vec<String>,
}

impl Reference {
    pub fn leads(&self, library: &Path) -> Vec<Lead> {
        let mut leads = Vec::new();
        for pattern in self.patterns(library) {
            let listing = pattern
                .parent()
                .and_then(|folder| std::fs::read_dir(folder).ok());
            let paths = listing
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .filter(|path| fits(&pattern, path));
            leads.extend(paths.map(|path| Lead {
                path,
                key_prefix: Some(format!("{}#", self.kernel_name)),
            }));
        }
        leads
    }

    /// The runtime starts from the library's real place, which a link may hide.
    fn patterns(&self, library: &Path) -> impl Iterator<Item = std::path::PathBuf> {
        let library = library.canonicalize().unwrap_or_else(|_| library.into());
        self.kpack_search_paths
            .iter()
            .map(move |path| normalised(&library.with_file_name(path)))
    }

    fn finds(&self, library: &Place, archive: &Place) -> bool {
        match (library.tree.is_some(), archive.tree.is_some()) {
            (false, false) => self
                .patterns(&library.path)
                .any(|pattern| fits(&pattern, &archive.path.canonicalize().unwrap_or_default())),
            (true, true) => self
                .kpack_search_paths
                .iter()
                .any(|path| fits(&library.beside(path).path, &archive.path)),
            // Where the package will be installed is not known, so the name has to do.
            _ => self.kpack_search_paths.iter().any(|path| {
                fits(
                    Path::new(&*library.beside(path).name()),
                    Path::new(&*archive.name()),
                )
            }),
        }
    }
}

fn fits(pattern: &Path, path: &Path) -> bool {
    let (pattern, path) = (pattern.to_string_lossy(), path.to_string_lossy());
    match pattern.split_once(PLACEHOLDER) {
        Some((start, end)) => path
            .strip_prefix(start)
            .and_then(|rest| rest.strip_suffix(end))
            .is_some_and(|gpu| gpu.starts_with("gfx")),
        None => pattern == path,
    }
}

pub fn link(
    inventory: &mut Inventory,
    facts: &[(NodeId, Fact)],
    places: &Places,
) -> BundlesByIndex {
    let images: HashMap<NodeId, ImageId> = inventory
        .images
        .iter()
        .enumerate()
        .map(|(id, image)| (image.node, id))
        .collect();
    // Each archive's images, by library and bundle index.
    let mut archives = BTreeMap::<FileId, BTreeMap<&str, BTreeMap<u32, Vec<ImageId>>>>::new();
    for (node, fact) in facts {
        if let (Fact::KpackEntry(key), Some(&image)) = (fact, images.get(node)) {
            let (library, index) = key.rsplit_once('#').unwrap_or((key, ""));
            let libraries = archives.entry(inventory.nodes[*node].file).or_default();
            libraries
                .entry(library)
                .or_default()
                .entry(index.parse().unwrap_or(0))
                .or_default()
                .push(image);
        }
    }
    let (mut by_index, mut claimed) = (BundlesByIndex::default(), foldhash::HashSet::default());
    for (node, fact) in facts {
        let Fact::KpackReference(reference) = fact else {
            continue;
        };
        let library = inventory.nodes[*node].file;
        let mut bundles = BTreeMap::<u32, Vec<ImageId>>::new();
        let is_found = |archive| {
            places.can_coexist(library, archive)
                && reference.finds(places.of(library), places.of(archive))
        };
        for (&archive, libraries) in archives.iter().filter(|(archive, _)| is_found(**archive)) {
            claimed.insert((archive, reference.kernel_name.as_str()));
            for (&index, images) in libraries
                .get(reference.kernel_name.as_str())
                .into_iter()
                .flatten()
            {
                bundles.entry(index).or_default().extend(images);
            }
        }
        for (index, images) in bundles {
            by_index.insert((library, index), add_bundle(inventory, library, images));
        }
        let (node, pattern) = (
            inventory.files[library].node,
            reference.kpack_search_paths.join(" or "),
        );
        inventory.files[library].has_store = true;
        inventory.stores.push(Store {
            kind: StoreKind::Kpack,
            node,
            files: vec![library],
            pattern,
            catalogued: None,
            absent: Vec::new(),
        });
    }
    for (archive, libraries) in archives {
        inventory.files[archive].bundles.clear();
        for (_, bundles) in libraries
            .into_iter()
            .filter(|(library, _)| !claimed.contains(&(archive, *library)))
        {
            for images in bundles.into_values() {
                add_bundle(inventory, archive, images);
            }
        }
    }
    by_index
}

fn add_bundle(inventory: &mut Inventory, file: FileId, images: Vec<ImageId>) -> BundleId {
    let id = inventory.bundles.len();
    inventory.bundles.push(Bundle {
        node: inventory.images[images[0]].node,
        images,
        awaits_link: false,
        is_whole: false,
    });
    inventory.files[file].bundles.push(id);
    id
}
