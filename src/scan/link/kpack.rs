//! Gives a library back the bundles that kpack moved into archives.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashSet;

use super::PlacedManifest;
use super::flatten::BundlePlaces;
use super::installation::{Installation, InstalledPath};
use crate::base::target::{Target, known};
use crate::formats::host::BundlePlace;
use crate::formats::side::Manifest;
use crate::formats::side::kpack::{Reference, is_archive_for};
use crate::model::{
    Bundle, BundleId, ExternalCode, ExternalKind, FileId, GPU_PLACEHOLDER, ImageId, Inventory,
    NeededFile,
};
use crate::scan::paths::beside_real_file;

/// What may follow the processor in a target ID.
const SETTINGS: [&str; 9] = [
    "",
    ":xnack+",
    ":xnack-",
    ":sramecc+",
    ":sramecc-",
    ":sramecc+:xnack+",
    ":sramecc+:xnack-",
    ":sramecc-:xnack+",
    ":sramecc-:xnack-",
];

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
        let mut suppliers = HashSet::default();
        for (&file, archive) in &archives {
            if installation.can_coexist(library, file)
                && finds(reference, library_path, installation.path(file))
            {
                claimed.insert((file, key));
                for (&index, images) in archive.get(key).into_iter().flatten() {
                    bundles.entry(index).or_default().extend(images);
                    suppliers.insert(installation.path(file).name());
                }
            }
        }

        let host = inventory.nodes[*node].parent.unwrap_or(*node);
        for (index, images) in bundles {
            let bundle = add_bundle(inventory, library, images);
            bundle_places.insert((host, BundlePlace::KpackIndex(index)), bundle);
        }
        let hiding = hiding_archives(inventory, installation, library, reference, &suppliers);
        add_external_code(inventory, library, reference, hiding);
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
    let leads_there = |search_path: &String| match (library.destination, archive.destination) {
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

/// The archives that a GPU opens before the one with the library's code. The runtime tries the full
/// target ID, then fewer features, then the generic target, and stops at the first archive there is.
/// `suppliers` are the names of those that have code for the library.
fn hiding_archives(
    inventory: &Inventory,
    installation: &Installation,
    library: FileId,
    reference: &Reference,
    suppliers: &HashSet<Cow<str>>,
) -> Vec<NeededFile> {
    let own = BTreeSet::from_iter(inventory.file_images(library).map(|image| &image.target));
    let mut served = known::all();
    served.retain(|known| own.iter().any(|target| target.suits(&known.gpu)));

    let library = installation.path(library);
    let mut hiding = Vec::new();
    for processor in served.iter().map(|known| known.gpu.processor()) {
        for id in SETTINGS.map(|settings| format!("{processor}{settings}")) {
            let paths = reference.search_paths.iter();
            let patterns = paths.filter(|path| path.contains(GPU_PLACEHOLDER));
            let relative = patterns.map(|pattern| pattern.replace(GPU_PLACEHOLDER, &id));
            let mut archives = relative.map(|relative| match library.destination {
                None => library.with_path(beside_real_file(&library.path, &relative)),
                Some(_) => library.beside(relative),
            });

            if let Some(archive) = archives.find(|archive| installation.exists(archive))
                && !suppliers.contains(&archive.name())
            {
                let target = Target::amd(&id);
                let earlier = own.iter().filter(|own| precision(own) > precision(&target));
                hiding.push(NeededFile {
                    name: archive.name().into(),
                    present_for: earlier.map(|&own| own.clone()).collect(),
                    target: Some(target),
                });
            }
        }
    }
    hiding
}

/// The runtime tries the target with the highest value first.
fn precision(target: &Target) -> usize {
    usize::from(!target.is_fallback()) + target.to_string().matches(':').count()
}

fn add_bundle(inventory: &mut Inventory, file: FileId, images: Vec<ImageId>) -> BundleId {
    let node = inventory.images[images[0]].node;
    let bundle = inventory.bundles.alloc(Bundle {
        node,
        images,
        awaits_link: false,
        openmp: None,
        is_whole: false,
    });
    inventory.files[file].bundles.push(bundle);
    bundle
}

fn add_external_code(
    inventory: &mut Inventory,
    library: FileId,
    reference: &Reference,
    needed: Vec<NeededFile>,
) {
    inventory.files[library].uses_external_code = true;
    inventory.external_code.push(ExternalCode {
        kind: ExternalKind::Kpack,
        node: inventory.files[library].node,
        files: vec![library],
        pattern: reference.search_paths.join(" or "),
        catalogued: None,
        needed,
    });
}
