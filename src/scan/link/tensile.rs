//! Finds the `library` folders of rocBLAS and hipBLASLt, and the files that they lack.

use std::collections::{BTreeMap, BTreeSet};

use super::PlacedManifest;
use super::groups::Proposal;
use super::installation::{Installation, InstalledPath};
use crate::model::{
    AbsentFile, ExternalCode, ExternalKind, FileId, GPU_PLACEHOLDER, GroupReason, Inventory,
};
use crate::side::Manifest;
use crate::side::tensile::{Catalogue, STEM, catalogue_suffix};
use crate::target::Target;
use crate::target::file_name::{processor, target_span};

const CODE_ENDINGS: [&str; 6] = [
    ".co",
    ".hsaco",
    "-xnack-.hsaco",
    "-xnack+.hsaco",
    "-xnack-.co",
    "-xnack+.co",
];

/// Returns one proposal for each library.
pub fn link(
    inventory: &mut Inventory,
    manifests: &[PlacedManifest],
    installation: &Installation,
) -> Vec<Proposal> {
    let mut catalogues = BTreeMap::new();
    for PlacedManifest { node, manifest } in manifests {
        if let Manifest::TensileCatalogue(catalogue) = manifest {
            catalogues.insert(inventory.nodes[*node].file, catalogue);
        }
    }

    let mut proposals = Vec::new();
    for files in libraries(inventory, installation) {
        let mut has_catalogue = false;
        let mut targets = Vec::new();
        let mut absent = Vec::new();
        for file in &files {
            if let Some(catalogue) = catalogues.get(file) {
                let path = installation.path(*file);
                has_catalogue = true;
                targets.push(processor(&path.name()).map(Target::amd));
                absent.extend(absent_files(inventory, installation, path, catalogue));
            }
        }

        // Code objects that were given without their catalogues are only siblings.
        if has_catalogue {
            for &file in &files {
                inventory.files[file].uses_external_code = true;
            }
            inventory.external_code.push(ExternalCode {
                kind: ExternalKind::Tensile,
                node: inventory.files[files[0]].node,
                files: files.clone(),
                pattern: format!("{STEM}_lazy_{GPU_PLACEHOLDER}.dat"),
                catalogued: targets.into_iter().collect(),
                absent,
            });
        }
        proposals.push(Proposal {
            files,
            reason: GroupReason::TensileLibrary,
        });
    }
    proposals
}

/// The files of each library.
fn libraries(inventory: &Inventory, installation: &Installation) -> Vec<Vec<FileId>> {
    let mut folders = BTreeMap::<InstalledPath, Vec<FileId>>::new();
    for (file, _) in inventory.files.iter() {
        let path = installation.path(file);
        if path.name().starts_with(STEM) || path.name().starts_with("Kernels.so-") {
            let mut folder = path.folder();
            // Newer builds have a folder for each GPU.
            if target_span(&folder.name()) == Some(0..folder.name().len()) {
                folder = folder.folder();
            }
            folders.entry(folder).or_default().push(file);
        }
    }
    folders.into_values().collect()
}

/// Each placeholder stands for a catalogue, and for a code object whose name depends on its kind.
fn absent_files(
    inventory: &Inventory,
    installation: &Installation,
    path: &InstalledPath,
    catalogue: &Catalogue,
) -> Vec<AbsentFile> {
    let name = path.name();
    let suffix = catalogue_suffix(&name).unwrap_or_default();
    let gpu = processor(&name);
    let exists = |name: String| installation.exists(&path.beside(name));

    let mut absent = Vec::new();
    for stem in BTreeSet::from_iter(&catalogue.placeholders) {
        if !exists(format!("{stem}{suffix}")) && !exists(format!("{stem}{suffix}.zlib")) {
            absent.push(format!("{stem}{suffix}"));
        }

        let Some(gpu) = gpu else { continue };
        let mut has_code = false;
        for ending in CODE_ENDINGS {
            for name in [format!("{stem}{ending}"), format!("{stem}_{gpu}{ending}")] {
                has_code |= has_code_for(inventory, installation, &path.beside(name), gpu);
            }
        }
        if !has_code {
            absent.push(format!("{stem}.co"));
        }
    }

    let target = gpu.map(Target::amd);
    absent
        .into_iter()
        .map(|name| AbsentFile {
            name,
            target: target.clone(),
        })
        .collect()
}

fn has_code_for(
    inventory: &Inventory,
    installation: &Installation,
    path: &InstalledPath,
    processor: &str,
) -> bool {
    let (Some(file), Some(gpu)) = (
        installation.file_at(path),
        Target::amd(processor).namesake(),
    ) else {
        return installation.exists(path);
    };
    inventory.files[file].bundles.is_empty()
        || inventory
            .file_images(file)
            .any(|image| !image.was_read() || image.target.suits(&gpu))
}
