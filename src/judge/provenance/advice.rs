//! Suits a fix to someone who installed a package, and who may never have built one.

use std::collections::BTreeSet;

use super::owner::Owner;
use crate::base::facts::{dlls, projects};
use crate::model::{Finding, Inventory, Remedy};

/// Puts what to install or set before how to rebuild.
pub fn suit_to_owners(inventory: &Inventory, finding: &mut Finding, owners: &BTreeSet<Owner>) {
    let is_by_pytorch = links_pytorch(inventory, finding);
    let mut gpus = None;
    for remedy in &mut finding.fix {
        if let Remedy::Rebuild(rebuild) = remedy {
            rebuild.is_by_pytorch = is_by_pytorch;
            gpus = Some(rebuild.gpus.clone());
        }
    }

    if let Some(gpus) = gpus
        && !owners.is_empty()
    {
        let names = BTreeSet::from_iter(owners.iter().map(|owner| owner.release.project.clone()));
        finding
            .fix
            .sort_by_key(|remedy| matches!(remedy, Remedy::Rebuild(_)));
        finding.fix.insert(
            0,
            Remedy::Install {
                projects: Vec::from_iter(names),
                gpus,
            },
        );
    }
}

fn links_pytorch(inventory: &Inventory, finding: &Finding) -> bool {
    let file = finding
        .places
        .first()
        .map(|&place| inventory.nodes[place].file);
    let mut hosts = inventory.hosts.iter();
    let host = hosts.find(|host| Some(inventory.nodes[host.node].file) == file);
    host.is_some_and(|host| {
        host.linkage
            .needed
            .iter()
            .any(|name| dlls::as_soname(name) == projects::PYTORCH_LIBRARY)
    })
}
