//! Gives each package what its name and its metadata claim.

use std::path::Path;

use foldhash::HashMap;

use super::PlacedManifest;
use crate::base::conventions;
use crate::formats::container::Role;
use crate::formats::side::{self, Manifest};
use crate::model::{Claims, Inventory, PackageKind};
use crate::scan::read::Found;

/// How the name of the archive starts in which a `.conda` file has its metadata.
const CONDA_METADATA: &str = "info-";

/// Moves the claims in a package's metadata file up to the package, and forgets that file: it has
/// nothing to do with device code.
pub fn lift(found: &mut Found) {
    if let Some(claims) = take_claims(found) {
        found
            .manifest
            .get_or_insert(Manifest::Claims(claims).into());
    }
}

/// The claims of the metadata file directly in `archive`, which may be wrapped in several layers.
fn take_claims(archive: &mut Found) -> Option<Claims> {
    let metadata_files = archive
        .listing
        .iter()
        .filter(|entry| is_metadata(&entry.path));
    let is_one_distribution = metadata_files.count() == 1;

    let mut own = None;
    for child in &mut archive.children {
        if child.child.role != Role::File {
            own = take_claims(child).or(own);
        } else if let Some(Manifest::Claims(claims)) = take_if_claims(child) {
            if is_one_distribution && is_metadata(&child.child.label) {
                own = Some(claims);
            }
        } else if child.child.label.starts_with(CONDA_METADATA) {
            own = take_claims(child).or(own);
        } else {
            lift(child);
        }
    }
    own
}

fn take_if_claims(file: &mut Found) -> Option<Manifest> {
    let is_claims = |manifest: &mut Box<Manifest>| matches!(**manifest, Manifest::Claims(_));
    file.manifest.take_if(is_claims).map(|claims| *claims)
}

/// Whether this is where a wheel, a Debian or a conda package has its own metadata.
fn is_metadata(path: &str) -> bool {
    let folder = Path::new(path).parent().unwrap_or(Path::new(""));
    let is_in_dist_info =
        folder.iter().count() == 1 && folder.extension() == Some("dist-info".as_ref());
    path == "control"
        || path == "info/index.json"
        || (is_in_dist_info && path.ends_with("/METADATA"))
}

pub fn assign(inventory: &mut Inventory, manifests: &[PlacedManifest]) {
    let mut by_node = HashMap::default();
    for placed in manifests {
        if let Manifest::Claims(claims) = &placed.manifest {
            by_node.insert(placed.node, claims);
        }
    }

    for package in inventory.packages.values_mut() {
        if package.kind != PackageKind::Archive {
            continue;
        }
        if let Some(release) = &package.release
            && conventions::is_wheel(&package.name)
        {
            package.claims.runtimes =
                side::claims::runtimes_in_name(&release.project, &release.version);
        }
        if let Some(claims) = by_node.get(&package.node) {
            package.claims.targets.clone_from(&claims.targets);
            package.claims.runtimes.extend_from_slice(&claims.runtimes);
            package
                .claims
                .oldest_runtimes
                .clone_from(&claims.oldest_runtimes);
        }
    }
}
