//! Finds libraries that a package ships once for each version of a toolkit, and of which it opens one.

use std::collections::{BTreeMap, BTreeSet};

use super::groups::Proposal;
use super::installation::{Installation, InstalledPath};
use crate::model::api;

use crate::base::conventions::Toolkit;
use crate::model::{FileId, GroupReason, Inventory};

/// Also gives each such file its toolkit.
pub fn link(inventory: &mut Inventory, installation: &Installation) -> Vec<Proposal> {
    let mut patterns = BTreeMap::<InstalledPath, BTreeMap<FileId, Toolkit>>::new();
    for file in inventory.files_with_code() {
        if let Some((pattern, toolkit)) = without_toolkit(installation.path(file))
            && is_built_with(inventory, file, toolkit)
        {
            patterns.entry(pattern).or_default().insert(file, toolkit);
        }
    }

    let mut proposals = Vec::new();
    for builds in patterns.into_values() {
        if BTreeSet::from_iter(builds.values()).len() < 2 {
            continue;
        }
        for (&file, &toolkit) in &builds {
            inventory.files[file].toolkit = Some(toolkit);
        }
        proposals.push(Proposal {
            files: builds.into_keys().collect(),
            reason: GroupReason::OneForEachToolkit,
        });
    }
    proposals
}

/// The path with a star for the version in the name of the file, or else in that of its folder.
fn without_toolkit(path: &InstalledPath) -> Option<(InstalledPath, Toolkit)> {
    let mut name = path.name().into_owned();
    if let Some((toolkit, span)) = Toolkit::find(&name) {
        name.replace_range(span, "*");
        return Some((path.beside(name), toolkit));
    }

    let mut folder = path.folder().name().into_owned();
    let (toolkit, span) = Toolkit::find(&folder)?;
    folder.replace_range(span, "*");
    Some((path.beside(format!("../{folder}/{name}")), toolkit))
}

/// Whether the file's code is of the kind that `toolkit` makes.
fn is_built_with(inventory: &Inventory, file: FileId, toolkit: Toolkit) -> bool {
    let mut images = inventory.file_images(file);
    toolkit.is_plausible()
        && images.any(|image| api::platform_of(&image.target) == Some(toolkit.platform))
}
