//! Joins the registrations of host code to the bundles that they name.

use foldhash::{HashMap, HashSet};

use super::flatten::BundlePlaces;
use crate::facts::Platform;
use crate::host::Recovered;
use crate::model::{BundleId, Host, Inventory, NodeId, Registration, VariableKind};
use crate::names::NameId;
use crate::wording::count;

/// A host whose registrations still name their bundles by offset or index.
pub struct ReadHost {
    pub node: NodeId,
    pub recovered: Recovered,
}

pub fn link(inventory: &mut Inventory, host: ReadHost, bundle_places: &BundlePlaces) {
    let ReadHost { node, recovered } = host;
    let mut gap = recovered.gap;

    let mut registrations = Vec::new();
    for registration in &recovered.registrations {
        match bundle_places.get(&(node, registration.bundle)) {
            Some(&bundle) => registrations.push(registration.with_bundle(bundle)),
            None => {
                gap.get_or_insert_with(|| "a bundle that it registers was not read".into());
            }
        }
    }

    // nvcc's link step adds an empty bundle that nothing registers.
    let mut missed = 0;
    for place in recovered.unreached {
        let bundle = bundle_places.get(&(node, place));
        if bundle.is_none_or(|&bundle| !inventory.is_empty_bundle(bundle)) {
            missed += 1;
        }
    }
    if missed > 0 {
        gap.get_or_insert_with(|| {
            format!(
                "the constructors of {} were not found",
                count(missed, "bundle")
            )
        });
    }

    let mut linkage = recovered.linkage;
    linkage.variant_of = without_runtime_version(&inventory.nodes[inventory.file_node(node)].label);
    mark_constants(inventory, &registrations);
    inventory.hosts.push(Host {
        node,
        linkage,
        registrations,
        gap,
    });
}

/// On AMD a `__constant__` variable lies in a writable section, so only its registration tells.
fn mark_constants(inventory: &mut Inventory, registrations: &[Registration<BundleId>]) {
    let mut constants = HashMap::<BundleId, HashSet<NameId>>::default();
    for registration in registrations {
        if registration.variable == Some(VariableKind::Constant) {
            constants
                .entry(registration.bundle)
                .or_default()
                .insert(registration.name);
        }
    }

    for (bundle, names) in constants {
        for &image in &inventory.bundles[bundle].images {
            for variable in &mut inventory.images[image].contents.variables {
                if names.contains(&variable.name) {
                    variable.kind = VariableKind::Constant;
                }
            }
        }
    }
}

/// Packages such as bitsandbytes ship one build for each version of a runtime, and load only one.
fn without_runtime_version(path: &str) -> Option<String> {
    let name = path.rsplit('/').next()?;
    for platform in Platform::ALL.map(Platform::id) {
        if let Some((start, version)) = name.rsplit_once(platform) {
            let end = version.trim_start_matches(|c: char| c.is_ascii_digit());
            if end.len() < version.len() {
                return Some(format!("{start}{platform}{end}"));
            }
        }
    }
    None
}
