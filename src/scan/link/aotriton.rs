//! Gathers the stores in each `aotriton.images` folder, which has a folder for each GPU or family.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::groups::Proposal;
use super::installation::{Installation, InstalledPath};
use super::placeholder;
use crate::formats::container::AOTRITON_STORE;
use crate::model::{ExternalCode, ExternalKind, FileId, GPU_PLACEHOLDER, GroupReason, Inventory};

/// AOTriton opens the folder of this name beside its library.
const FOLDER: &str = "aotriton.images";

/// The files in one such folder. A zip of stores is among them, as are its members.
#[derive(Default)]
struct Folder {
    files: Vec<FileId>,
    /// A file that is directly in the folder's tree, and the way from there up to the folder.
    anchor: Option<(FileId, PathBuf)>,
}

/// Returns one proposal for each folder.
pub fn link(inventory: &mut Inventory, installation: &Installation) -> Vec<Proposal> {
    let mut folders = BTreeMap::<InstalledPath, Folder>::new();
    for (store, file) in inventory.files.iter() {
        if inventory.nodes[file.node].format != AOTRITON_STORE.name {
            continue;
        }
        for outer in inventory.file_lineage(file.node).iter().rev() {
            let installed = installation.path(outer.file);
            let mut above = installed.path.ancestors().skip(1).enumerate();
            if let Some((depth, path)) = above.find(|(_, path)| path.ends_with(FOLDER)) {
                let folder = folders.entry(installed.with_path(path.into())).or_default();
                folder.files.extend([outer.file, store]);
                folder
                    .anchor
                    .get_or_insert((outer.file, "../".repeat(depth).into()));
                break;
            }
        }
    }

    let mut proposals = Vec::new();
    for Folder { mut files, anchor } in folders.into_values() {
        files.sort();
        files.dedup();
        for &file in &files {
            inventory.files[file].uses_external_code = true;
        }

        let (file, way_up) = anchor.expect("a folder is known by a file in it");
        let node = placeholder::beside(inventory, file, &way_up);
        inventory.external_code.push(ExternalCode {
            kind: ExternalKind::AoTriton,
            node,
            files: files.clone(),
            pattern: format!("{FOLDER}/amd-{GPU_PLACEHOLDER}"),
            catalogued: None,
            needed: Vec::new(),
        });
        let reason = GroupReason::AoTritonFolder;
        proposals.push(Proposal { files, reason });
    }
    proposals
}
