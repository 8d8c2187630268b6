//! Suits a fix to who ships the code, and to the runtime that loads it.

use std::collections::BTreeSet;

use super::owner::{Manager, Owner};
use crate::base::facts::projects::{self, Host};
use crate::base::facts::{Platform, Versions, dlls};
use crate::base::names::stable::OPENMP_PREFIX;
use crate::base::pe;
use crate::base::target::Gpu;
use crate::model::{FileId, Finding, Inventory, Remedy, builds};

/// OpenMP's compilers have their own options. Its runtime asks HSA for its GPUs, so HIP's variable
/// hides none from it.
pub fn suit_to_loader(inventory: &Inventory, finding: &mut Finding) {
    let Some(file) = first_file(inventory, finding) else {
        return;
    };
    let mut bundles = inventory.files[file].bundles.iter();
    let openmp = bundles.find_map(|&bundle| inventory.bundles[bundle].openmp);
    let has_regions = || {
        let mut kernels = inventory
            .file_images(file)
            .flat_map(|image| &image.contents.kernels);
        kernels.any(|kernel| {
            inventory
                .names
                .bytes(kernel.name)
                .starts_with(OPENMP_PREFIX.as_bytes())
        })
    };
    retain(&mut finding.fix, &|remedy| {
        if let Remedy::HideGpu(setting) | Remedy::SetVariable(setting) = remedy
            && setting.name == "HIP_VISIBLE_DEVICES"
            && (openmp.is_some() || has_regions())
        {
            setting.name = "ROCR_VISIBLE_DEVICES";
        }
        if let Remedy::Rebuild(rebuild) = remedy {
            rebuild.openmp = openmp;
        }
        true
    });
}

/// An upgrade of the system's ROCm does not reach a program whose `owner` brings its own.
pub fn suit_to_runtime_owner(finding: &mut Finding, owner: &Owner) {
    retain(&mut finding.fix, &|remedy| {
        if let Remedy::Upgrade {
            platform: Platform::Rocm,
            brought_by,
            ..
        } = remedy
        {
            *brought_by = Some(owner.release.project.clone());
        }
        true
    });
}

/// Puts what to install or set before how to rebuild. `driver` is NVIDIA's, if it is known.
pub fn suit_to_owners(
    inventory: &Inventory,
    finding: &mut Finding,
    owners: &BTreeSet<Owner>,
    driver: Option<Versions>,
) {
    let names = BTreeSet::from_iter(owners.iter().map(|owner| owner.release.project.clone()));
    let is_by_pytorch = links_pytorch(inventory, finding);
    let mut gpus = None;
    for remedy in &mut finding.fix {
        match remedy {
            Remedy::Rebuild(rebuild) => {
                rebuild.is_by_pytorch = is_by_pytorch;
                gpus = Some(rebuild.gpus.clone());
            }
            Remedy::Install { .. } => gpus = Some(finding.affected.clone()),
            _ => {}
        }
    }
    if owners.is_empty() {
        return;
    }

    let build = published_build(finding, owners, driver, host_of(inventory, finding));
    let fix = &mut finding.fix;
    if let Some(gpus) = gpus {
        fix.retain(|remedy| !matches!(remedy, Remedy::Install { .. }));
        fix.sort_by_key(|remedy| matches!(remedy, Remedy::Rebuild(_)));
        let projects = Vec::from_iter(names);
        fix.insert(
            0,
            build.map_or(Remedy::Install { projects, gpus }, Remedy::InstallBuild),
        );
    } else if let Some(Remedy::Upgrade {
        platform: Platform::Cuda,
        ..
    }) = fix.first()
        && let Some(build) = build.filter(|build| build.needs_driver.is_none())
    {
        fix.insert(1, Remedy::InstallBuild(build));
    }
}

/// The build of a framework that would cure the finding, if pip installed that framework.
fn published_build(
    finding: &Finding,
    owners: &BTreeSet<Owner>,
    driver: Option<Versions>,
    host: Host,
) -> Option<builds::Advised> {
    let owner = owners
        .first()
        .filter(|owner| owner.manager == Manager::Python)?;
    let project = projects::of_distribution(&owner.release.project)?;
    let [gpu]: &[Gpu; 1] = finding.affected.as_slice().try_into().ok()?;

    let advised = builds::best(project, gpu, driver, host)?;
    let is_installed = owner.release.version.ends_with(advised.build.tag);
    (!is_installed).then_some(advised)
}

/// Visits each remedy, those for one GPU too, and keeps it if `keep` says so.
fn retain(remedies: &mut Vec<Remedy>, keep: &dyn Fn(&mut Remedy) -> bool) {
    remedies.retain_mut(|remedy| match remedy {
        Remedy::OnGpu(_, own) => {
            retain(own, keep);
            !own.is_empty()
        }
        _ => keep(remedy),
    });
}

fn first_file(inventory: &Inventory, finding: &Finding) -> Option<FileId> {
    Some(inventory.nodes[*finding.places.first()?].file)
}

/// The system that the finding's file is installed on.
fn host_of(inventory: &Inventory, finding: &Finding) -> Host {
    let format = |file: FileId| inventory.nodes[inventory.files[file].node].format;
    if first_file(inventory, finding).map(format) == Some(pe::FORMAT) {
        Host::Windows
    } else if cfg!(target_arch = "aarch64") {
        Host::LinuxArm
    } else {
        Host::Linux
    }
}

fn links_pytorch(inventory: &Inventory, finding: &Finding) -> bool {
    let file = first_file(inventory, finding);
    let mut hosts = inventory.hosts.iter();
    let host = hosts.find(|host| Some(inventory.nodes[host.node].file) == file);
    let mut needed = host.iter().flat_map(|host| &host.linkage.needed);
    needed.any(|name| dlls::as_soname(name) == projects::PYTORCH_LIBRARY)
}
