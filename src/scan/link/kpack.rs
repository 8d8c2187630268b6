//! Gives a library back the bundles that kpack moved into archives.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;

use super::PlacedManifest;
use super::flatten::BundlePlaces;
use super::installation::{Installation, InstalledPath};
use crate::formats::host::BundlePlace;
use crate::formats::side::Manifest;
use crate::formats::side::kpack::{Reference, is_archive_for};
use crate::model::{Bundle, BundleId, ExternalCode, ExternalKind, FileId, ImageId, Inventory};
use crate::scan::paths::beside_real_file;

/// One library's images, by the index of their bundle.
type Bundles = BTreeMap<u32, Vec<ImageId>>;
/// One archive's images, by the key of their library.
type Archive<'a> = BTreeMap<&'a str, Bundles>;

pub fn link(
    inventory: &mut Inventory,
    manifests: &[PlacedManifest],
    installation: &Installation,
    bundle_places: &mut BundlePlaces,
) {
    let archives = archives(inventory, manifests);
    let mut claimed = HashSet::default();
    for PlacedManifest { node, manifest } in manifests {
        let Manifest::KpackReference(reference) = manifest else {
            continue;
        };
        let library = inventory.nodes[*node].file;
        let library_path = installation.path(library);
        let key = reference.library_key.as_str();

        let mut bundles = Bundles::new();
        for (&file, archive) in &archives {
            if installation.can_coexist(library, file)
                && finds(reference, library_path, installation.path(file))
            {
                claimed.insert((file, key));
                for (&index, images) in archive.get(key).into_iter().flatten() {
                    bundles.entry(index).or_default().extend(images);
                }
            }
        }

        let host = inventory.nodes[*node].parent.unwrap_or(*node);
        for (index, images) in bundles {
            let bundle = add_bundle(inventory, library, images);
            bundle_places.insert((host, BundlePlace::KpackIndex(index)), bundle);
        }
        add_external_code(inventory, library, reference);
    }

    // An archive keeps the code that no library among the inputs has claimed.
    for (file, archive) in archives {
        inventory.files[file].bundles.clear();
        for (key, bundles) in archive {
            if !claimed.contains(&(file, key)) {
                for images in bundles.into_values() {
                    add_bundle(inventory, file, images);
                }
            }
        }
    }
}

fn archives<'a>(
    inventory: &Inventory,
    manifests: &'a [PlacedManifest],
) -> BTreeMap<FileId, Archive<'a>> {
    let mut archives = BTreeMap::<FileId, Archive>::new();
    for PlacedManifest { node, manifest } in manifests {
        let node = &inventory.nodes[*node];
        if let (Manifest::KpackEntry(key), Some(image)) = (manifest, node.image) {
            let (library, index) = key.rsplit_once('#').unwrap_or((key, ""));
            let index = index.parse().unwrap_or(0);
            let archive = archives.entry(node.file).or_default();
            let bundles = archive.entry(library).or_default();
            bundles.entry(index).or_default().push(image);
        }
    }
    archives
}

/// Whether the library's search paths lead to the archive.
fn finds(reference: &Reference, library: &InstalledPath, archive: &InstalledPath) -> bool {
    let leads_there = |search_path: &String| match (library.tree, archive.tree) {
        (None, None) => {
            let real_archive = archive.path.canonicalize().unwrap_or_default();
            is_archive_for(&beside_real_file(&library.path, search_path), &real_archive)
        }
        (Some(_), Some(_)) => is_archive_for(&library.beside(search_path).path, &archive.path),
        // Where the package will be installed is not known, so the name has to do.
        _ => {
            let pattern = library.beside(search_path);
            is_archive_for(Path::new(&*pattern.name()), Path::new(&*archive.name()))
        }
    };
    reference.search_paths.iter().any(leads_there)
}

fn add_bundle(inventory: &mut Inventory, file: FileId, images: Vec<ImageId>) -> BundleId {
    let node = inventory.images[images[0]].node;
    let bundle = inventory.bundles.alloc(Bundle {
        node,
        images,
        awaits_link: false,
        is_whole: false,
    });
    inventory.files[file].bundles.push(bundle);
    bundle
}

fn add_external_code(inventory: &mut Inventory, library: FileId, reference: &Reference) {
    inventory.files[library].uses_external_code = true;
    inventory.external_code.push(ExternalCode {
        kind: ExternalKind::Kpack,
        node: inventory.files[library].node,
        files: vec![library],
        pattern: reference.search_paths.join(" or "),
        catalogued: None,
        needed: Vec::new(),
    });
}
