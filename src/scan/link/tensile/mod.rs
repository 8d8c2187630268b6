//! Finds the Tensile folders among the inputs, and the libraries that open them.

mod needs;

use std::collections::BTreeMap;
use std::path::Path;

use self::needs::NeededFiles;
use super::groups::Proposal;
use super::installation::{Installation, InstalledPath};
use super::{PlacedManifest, placeholder};
use crate::base::conventions::{processor, target_span};
use crate::base::target::Target;
use crate::base::variables::Variables;
use crate::formats::side::Manifest;
use crate::formats::side::library::{Mapping, TensileLibrary};
use crate::formats::side::tensile::{Catalogue, HELPERS_STEM, STEM, top_level_suffix};
use crate::model::{
    ExternalCode, ExternalKind, FileId, GPU_PLACEHOLDER, GroupReason, Inventory, NodeId,
    TENSILE_FOLDER,
};
use crate::scan::paths::beside_real_file;

/// A `library` folder. Newer builds have a folder for each GPU inside it.
struct Folder<'a> {
    path: InstalledPath,
    files: Vec<FileId>,
    /// The library that opens it, if that is among the inputs.
    user: Option<&'a TensileLibrary>,
}

/// Returns one proposal for each folder.
pub fn link(
    inventory: &mut Inventory,
    manifests: &[PlacedManifest],
    installation: &Installation,
    variables: &Variables,
) -> Vec<Proposal> {
    let mut folders = folders(inventory, installation);
    let mut catalogues = BTreeMap::new();
    for PlacedManifest { node, manifest } in manifests {
        let file = inventory.nodes[*node].file;
        match manifest {
            Manifest::TensileCatalogue(catalogue) => {
                catalogues.insert(file, catalogue);
            }
            Manifest::TensileLibrary(library) => {
                let named = variables.get(library.facts.variable).map(Path::new);
                let has_folder = claim_folders(&mut folders, library, named, file, installation);
                if !has_folder {
                    inventory
                        .external_code
                        .push(no_folder(library, named, *node));
                }
            }
            _ => {}
        }
    }

    let mut proposals = Vec::new();
    for folder in folders {
        add_external_code(inventory, installation, &folder, &catalogues);
        proposals.push(Proposal {
            files: folder.files,
            reason: GroupReason::TensileLibrary,
        });
    }
    proposals
}

fn folders<'a>(inventory: &Inventory, installation: &Installation) -> Vec<Folder<'a>> {
    let mut files_by_folder = BTreeMap::<InstalledPath, Vec<FileId>>::new();
    for (file, _) in inventory.files.iter() {
        let path = installation.path(file);
        if path.name().starts_with(STEM) || path.name().starts_with(HELPERS_STEM) {
            let mut folder = path.folder();
            if target_span(&folder.name()) == Some(0..folder.name().len()) {
                folder = folder.folder();
            }
            files_by_folder.entry(folder).or_default().push(file);
        }
    }

    let mut folders = Vec::new();
    for (path, files) in files_by_folder {
        folders.push(Folder {
            path,
            files,
            user: None,
        });
    }
    folders
}

/// Marks the folders that the library in `file` opens. Returns whether there is one.
fn claim_folders<'a>(
    folders: &mut [Folder<'a>],
    library: &'a TensileLibrary,
    named: Option<&Path>,
    file: FileId,
    installation: &Installation,
) -> bool {
    let mut has_folder = false;
    for folder in folders {
        if installation.can_coexist(file, folder.files[0])
            && opens(library, named, installation.path(file), &folder.path)
        {
            folder.user = Some(library);
            has_folder = true;
        }
    }
    has_folder
}

/// Whether the library at `path` looks into `folder`. Its variable may have `named` a folder.
fn opens(
    library: &TensileLibrary,
    named: Option<&Path>,
    path: &InstalledPath,
    folder: &InstalledPath,
) -> bool {
    let searched = library.folders();
    if path.destination.is_some() || folder.destination.is_some() {
        // Where a package will be installed is not known, so the usual names have to do.
        let leads_there = |relative: &String| {
            let is_named_after_library = relative.starts_with(&library.folder_name());
            path.beside(relative).path == folder.path
                || (is_named_after_library && folder.path.ends_with(relative))
        };
        return searched.iter().any(leads_there);
    }

    let real_folder = folder.path.canonicalize().ok();
    let is_folder = |place: &Path| place.canonicalize().ok() == real_folder;
    match named {
        Some(named) => is_folder(named),
        None => searched
            .iter()
            .any(|relative| is_folder(&beside_real_file(&path.path, relative))),
    }
}

fn no_folder(library: &TensileLibrary, named: Option<&Path>, node: NodeId) -> ExternalCode {
    let [usual_folder, ..] = library.folders();
    let file = top_level_pattern();
    let variable = library.facts.variable;
    let pattern = if named.is_some() {
        format!(
            "{file} in the folder that {variable} names; unset {variable} to use the library's own"
        )
    } else {
        format!("{usual_folder}/{file} beside it, or a folder in {variable}")
    };
    ExternalCode {
        kind: ExternalKind::Tensile,
        node,
        files: Vec::new(),
        pattern,
        catalogued: Some(Vec::new()),
        needed: Vec::new(),
    }
}

fn top_level_pattern() -> String {
    format!("{STEM}_lazy_{GPU_PLACEHOLDER}.dat")
}

fn add_external_code(
    inventory: &mut Inventory,
    installation: &Installation,
    folder: &Folder,
    catalogues: &BTreeMap<FileId, &Catalogue>,
) {
    let mapping = folder.user.and_then(|library| library.mapping);
    let needs = NeededFiles {
        inventory,
        installation,
        catalogues,
        mapping,
    };

    let mut targets = Vec::new();
    let mut needed = Vec::new();
    for &file in &folder.files {
        let path = installation.path(file);
        // The builds with one mapping for all GPUs do not look into a folder for each.
        let is_reached = mapping != Some(Mapping::Shared) || path.folder() == folder.path;
        if is_reached && top_level_suffix(&path.name()).is_some() {
            targets.push(processor(&path.name()).map(Target::amd));
            needed.extend(needs.of_top_level(file));
        }
    }

    // Code objects that were given without their catalogues are only siblings.
    if targets.is_empty() && folder.user.is_none() {
        return;
    }
    for &file in &folder.files {
        inventory.files[file].uses_external_code = true;
    }

    let first_file = folder.files[0];
    let is_in_subfolder = installation.path(first_file).folder() != folder.path;
    let way_there = if is_in_subfolder { ".." } else { "" };
    let relative = Path::new(way_there).join(TENSILE_FOLDER);
    let node = placeholder::beside(inventory, first_file, &relative);
    inventory.external_code.push(ExternalCode {
        kind: ExternalKind::Tensile,
        node,
        files: folder.files.clone(),
        pattern: top_level_pattern(),
        catalogued: targets.into_iter().collect(),
        needed,
    });
}
