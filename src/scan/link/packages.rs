//! Sorts the files into packages, and gives a node to each package or path that holds no code.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashSet;

use super::installation::Listing;
use super::placeholder;
use crate::base::path::SlashPath;
use crate::base::variables::Variables;
use crate::base::wording::file_name;
use crate::model::{
    Claims, FileId, Inventory, Node, NodeId, Origin, Package, PackageKind, Release,
};
use crate::scan::discover::{Distribution, Distributions};

/// What the files of one package have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Archive(NodeId),
    Distribution(Distribution),
    Path(PathBuf),
}

/// Adds the packages in which nothing was found. `candidates` are the ones on disk.
pub fn add_empty(inventory: &mut Inventory, candidates: Vec<Origin>, listings: &[Listing]) {
    let mut used_paths = HashSet::default();
    let mut used_members = HashSet::default();
    for file in inventory.files.values() {
        let node = &inventory.nodes[file.node];
        if let Some(origin) = &node.origin {
            used_paths.extend([origin.path.clone(), origin.root.clone()]);
        }
        if let Some(parent) = node.parent {
            used_members.insert((inventory.nodes[parent].file, node.label.clone()));
        }
    }

    for origin in candidates {
        if used_paths.insert(origin.path.clone()) {
            placeholder::on_disk(inventory, origin);
        }
    }

    // A CI service hands its wheels out in one archive.
    for Listing { package, paths } in listings {
        for path in paths.iter().filter(|path| release_of(path).is_some()) {
            if !used_members.contains(&(*package, path.clone())) {
                placeholder::in_archive(inventory, *package, path);
            }
        }
    }
}

/// Puts each file into its package. `archives` are the files that list others.
pub fn assign(inventory: &mut Inventory, archives: &HashSet<FileId>, variables: &Variables) {
    let mut distributions = Distributions::new(variables);
    let mut packages = BTreeMap::new();
    for id in Vec::from_iter(inventory.files.iter().map(|(id, _)| id)) {
        let node = inventory.files[id].node;
        let owner = owner_of(inventory, node, archives, &mut distributions);
        let package = *packages.entry(owner).or_insert_with_key(|owner| {
            let package = new_package(inventory, owner, node);
            inventory.packages.alloc(package)
        });

        inventory.packages[package].files.push(id);
        inventory.files[id].package = Some(package);
    }
}

/// The innermost file that is named like a package, or else the archive or the path around it all.
fn owner_of(
    inventory: &Inventory,
    node: NodeId,
    archives: &HashSet<FileId>,
    distributions: &mut Distributions,
) -> Owner {
    let lineage = inventory.file_lineage(node);
    let outermost = lineage[0];
    let origin = outermost.origin.clone().unwrap_or_default();
    if let Some(distribution) = distributions.owner_of(&origin.path, &origin.root) {
        return Owner::Distribution(distribution);
    }

    let named = lineage
        .iter()
        .rfind(|file| release_of(&file.label).is_some());
    match named {
        Some(file) => Owner::Archive(inventory.files[file.file].node),
        None if archives.contains(&outermost.file) => {
            Owner::Archive(inventory.files[outermost.file].node)
        }
        None => Owner::Path(origin.root),
    }
}

fn new_package(inventory: &Inventory, owner: &Owner, first_file: NodeId) -> Package {
    let files = Vec::new();
    match owner {
        Owner::Archive(node) => {
            let Node { label, .. } = &inventory.nodes[*node];
            Package {
                name: file_name(label).into(),
                kind: PackageKind::Archive,
                node: *node,
                files,
                release: release_of(label),
                issues: None,
                claims: Claims::default(),
            }
        }
        Owner::Distribution(Distribution {
            release, issues, ..
        }) => Package {
            name: format!("{} {}", release.project, release.version),
            kind: PackageKind::PythonDistribution,
            node: first_file,
            files,
            release: Some(release.clone()),
            issues: issues.clone(),
            claims: Claims::default(),
        },
        Owner::Path(root) => Package {
            name: SlashPath::new(root).to_string(),
            kind: PackageKind::Path,
            node: first_file,
            files,
            release: None,
            issues: None,
            claims: Claims::default(),
        },
    }
}

fn release_of(path: &str) -> Option<Release> {
    Release::from_file_name(file_name(path))
}
