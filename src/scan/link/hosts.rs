//! Joins the registrations of host code to the bundles that they name.

use foldhash::{HashMap, HashSet};

use super::flatten::BundlePlaces;
use super::installation::Installation;
use crate::base::facts::{dlls, runtime_files};
use crate::base::linker::{Closure, FoundBy, Search};
use crate::base::names::NameId;
use crate::base::variables::Variables;
use crate::base::wording::{count, file_name};
use crate::formats::host::{BundlePlace, Recovered};
use crate::model::{
    BundleId, FileId, GroupReason, Host, Inventory, NodeId, Registration, VariableKind,
};

/// A host whose registrations still name their bundles by offset or index.
pub struct ReadHost {
    pub node: NodeId,
    pub recovered: Recovered,
}

pub fn link(
    inventory: &mut Inventory,
    host: ReadHost,
    installation: &Installation,
    bundle_places: &BundlePlaces,
) {
    let ReadHost { node, recovered } = host;
    let mut doubt = recovered.doubt;

    let mut registrations = Vec::with_capacity(recovered.registrations.len());
    for registration in &recovered.registrations {
        match bundle_places.get(&(node, registration.bundle)) {
            Some(&bundle) => registrations.push(registration.with_bundle(bundle)),
            None => {
                doubt.get_or_insert_with(|| "a bundle that it registers was not read".into());
            }
        }
    }

    // nvcc's link step adds an empty bundle that nothing registers.
    let mut missed = 0;
    for place in recovered.unreached {
        let bundle = bundle_places.get(&(node, place));
        let is_empty = match bundle {
            Some(&bundle) => inventory.is_empty_bundle(bundle),
            // In a build of PTX alone it has no entries, and so was not listed.
            None => matches!(place, BundlePlace::FileOffset(_)),
        };
        missed += usize::from(!is_empty);
    }
    if missed > 0 {
        let bundles = count(missed, "bundle");
        doubt.get_or_insert_with(|| format!("the constructors of {bundles} were not found"));
    }

    let mut linkage = recovered.linkage;
    let file = inventory.nodes[node].file;
    // Windows knows a DLL by the name of its file, whatever name it was linked under.
    let name = file_name(&inventory.nodes[inventory.file_node(node)].label);
    if dlls::is_dll(name) {
        linkage.soname = Some(name.as_bytes().into());
    }
    linkage.brings_runtime = brings_runtime(installation, file, &linkage.needed);
    linkage.installation = installation.rival_destination(file);
    if let Some(group) = inventory.files[file].group
        && inventory.groups[group].reason == GroupReason::OneForEachToolkit
    {
        linkage.toolkit_group = Some(group);
    }

    mark_constants(inventory, &registrations);
    inventory.hosts.push(Host {
        node,
        linkage,
        registrations,
        doubt,
    });
}

/// Whether the runtime that `file` links comes with it, and not from the system.
fn brings_runtime(installation: &Installation, file: FileId, needed: &[String]) -> bool {
    let is_runtime = |name: &&String| runtime_files::runtime_in(name).is_some();
    let Some(name) = needed.iter().find(is_runtime) else {
        return false;
    };
    let installed = installation.path(file);
    if installed.destination.is_some() {
        return installation.has_library(name);
    }
    if installation.exists(&installed.beside(name)) {
        return true;
    }

    let closure = Closure::of(&installed.path, &Search::new(&Variables::default()));
    let mut members = closure.into_iter().flat_map(|closure| closure.members);
    members.any(|member| member.path.ends_with(name) && member.found_by == FoundBy::RunPath)
}

/// On AMD a `__constant__` variable lies in a writable section, so only its registration tells.
fn mark_constants(inventory: &mut Inventory, registrations: &[Registration<BundleId>]) {
    let mut constants = HashMap::<BundleId, HashSet<NameId>>::default();
    for registration in registrations {
        if registration.variable == Some(VariableKind::Constant) {
            let names = constants.entry(registration.bundle).or_default();
            names.insert(registration.name);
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
