//! Words a fix for someone who installed a package, and who may never have built one.

use std::collections::BTreeSet;

use super::owner::Owner;
use crate::base::facts::projects;
use crate::base::target::Gpu;
use crate::base::wording::list;
use crate::model::api;
use crate::model::{Finding, Inventory};

/// Puts what to install or set before how to rebuild.
pub fn reword_fix(inventory: &Inventory, finding: &mut Finding, owners: &BTreeSet<Owner>) {
    let Some(fix) = &finding.fix else {
        return;
    };
    let is_rebuild = |clause: &&str| clause.starts_with("build ");
    let (rebuilds, settings): (Vec<&str>, Vec<&str>) = fix.split("; ").partition(is_rebuild);
    if rebuilds.is_empty() {
        return;
    }

    let mut clauses = Vec::new();
    if owners.is_empty() {
        clauses.push(fix.clone());
    } else {
        clauses.push(what_to_install(finding, owners));
        clauses.extend(settings.into_iter().map(String::from));
        clauses.push(format!("from source, {}", rebuilds.join("; ")));
    }
    if let Some(setting) = pytorch_setting(inventory, finding) {
        clauses.push(format!("PyTorch's build takes that as {setting}"));
    }
    finding.fix = Some(clauses.join("; "));
}

fn what_to_install(finding: &Finding, owners: &BTreeSet<Owner>) -> String {
    let names = BTreeSet::from_iter(owners.iter().map(|owner| owner.release.project.as_str()));
    let listed = list(&names, 3);
    let mut advice = match &finding.gpu {
        Some(gpu) => format!("install a build of {listed} for {}", gpu.processor()),
        None => format!("install another build of {listed}"),
    };
    if let Some(page) = names.iter().find_map(|name| projects::builds_page(name)) {
        advice += &format!(" (see {page})");
    }
    advice
}

/// PyTorch and its extensions take their GPUs from a variable, and ignore the compiler's option.
fn pytorch_setting(inventory: &Inventory, finding: &Finding) -> Option<String> {
    let gpu = finding.gpu.as_ref()?;
    if !finding.fix.as_ref()?.contains(&api::build_option(gpu)) {
        return None;
    }

    let file = inventory.nodes[*finding.places.first()?].file;
    let mut hosts = inventory.hosts.iter();
    let host = hosts.find(|host| inventory.nodes[host.node].file == file)?;
    let mut needed = host.linkage.needed.iter();
    if !needed.any(|name| name == projects::PYTORCH_LIBRARY) {
        return None;
    }

    match gpu {
        Gpu::Amd(_) => Some(format!("PYTORCH_ROCM_ARCH={}", gpu.processor())),
        Gpu::Nvidia(sm) => Some(format!("TORCH_CUDA_ARCH_LIST={}.{}", sm / 10, sm % 10)),
        _ => None,
    }
}
