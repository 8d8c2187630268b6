//! Judges each package by its own GPUs and runtimes.
//!
//! A package gets them from its entry in the config and from what it claims. Packages that have
//! the same ones form an audience, and the rules run once for each audience.

mod judge;

use std::collections::BTreeSet;

use super::{Policy, Verdict, Verdicts};
use crate::base::facts::Platform;
use crate::base::target::{Gpu, Target, known};
use crate::judge::config::Config;
use crate::model::{Claims, Device, Inventory, Package, PackageId, Runtime, System};

/// What a package may choose for itself, since the command line has left it open.
#[derive(Default, Clone)]
pub struct OpenChoices {
    pub gpus: bool,
    pub platforms: Vec<Platform>,
}

/// The audiences of one run. There is always at least one.
pub struct Audiences(Vec<Audience>);

/// The packages that are judged by the same GPUs and runtimes.
struct Audience {
    terms: Terms,
    packages: BTreeSet<PackageId>,
}

/// What a package is held to.
#[derive(Default, PartialEq)]
struct Terms {
    devices: Vec<Device>,
    /// An entry of the config lists the GPUs for this very package.
    is_listed: bool,
    /// The GPUs that it claims, beyond `devices`.
    claimed_devices: Vec<Device>,
    /// The runtimes to judge by. Of several for one platform, the first counts.
    runtimes: Vec<Runtime>,
    /// The runtimes that it claims. The code has to load on these too.
    claimed_runtimes: Vec<Runtime>,
}

impl Audiences {
    /// Sorts the packages into audiences. `shared` applies to one that has nothing of its own.
    pub fn of(inventory: &Inventory, shared: &System, policy: &Policy) -> Self {
        let mut all: Vec<Audience> = Vec::new();
        for (id, package) in inventory.packages.iter() {
            let mut terms = Terms::shared(shared);
            terms.take_entry(package, &policy.config, &policy.open_choices);
            terms.take_claims(inventory, id, &policy.open_choices);

            match all.iter_mut().find(|audience| audience.terms == terms) {
                Some(audience) => audience.packages.extend([id]),
                None => all.push(Audience {
                    terms,
                    packages: BTreeSet::from([id]),
                }),
            }
        }

        if all.is_empty() {
            all.push(Audience {
                terms: Terms::shared(shared),
                packages: BTreeSet::new(),
            });
        }
        Self(all)
    }

    /// Gives `system` the GPUs of all audiences, and the runtimes that it lacks.
    pub fn describe(&self, system: &mut System) {
        system.devices.clear();
        for Audience { terms, .. } in &self.0 {
            let earlier: Vec<Gpu> = system.devices.iter().map(|it| it.gpu.clone()).collect();
            let new = terms.all_devices().filter(|it| !earlier.contains(&it.gpu));
            system.devices.extend(new.cloned());

            for runtime in &terms.runtimes {
                system.offer(runtime.clone());
            }
        }
    }

    /// A package has verdicts only for its own GPUs. One with code and no GPU cannot pass.
    pub fn limit(&self, inventory: &Inventory, verdicts: &mut Verdicts) {
        for row in &mut verdicts.packages {
            let terms = self.terms_of(row.package);
            for (verdict, column) in row.verdicts.iter_mut().zip(&verdicts.gpus) {
                if !terms.has_gpu(&column.device.gpu) {
                    *verdict = None;
                }
            }

            let has_code = inventory.package_images(row.package).next().is_some();
            if has_code && terms.all_devices().next().is_none() {
                verdicts.overall = verdicts.overall.max(Verdict::Unknown);
            }
        }
    }

    fn terms_of(&self, package: PackageId) -> &Terms {
        let mut all = self.0.iter();
        let own = all.find(|audience| audience.packages.contains(&package));
        &own.expect("every package is in an audience").terms
    }
}

impl Terms {
    fn shared(system: &System) -> Self {
        Self {
            devices: system.devices.clone(),
            runtimes: system.runtimes.clone(),
            ..Self::default()
        }
    }

    fn take_entry(&mut self, package: &Package, config: &Config, open: &OpenChoices) {
        let Some(entry) = config.entry_for(package) else {
            return;
        };

        if open.gpus && !entry.gpus.is_empty() {
            let device = |gpu: &Gpu| Device::new(gpu.clone(), &config.file_name);
            self.devices = entry.gpus.iter().map(device).collect();
            self.is_listed = true;
        }

        // Of several versions of one runtime, the oldest is the one to support.
        let mut runtimes = entry.runtimes.clone();
        runtimes.retain(|runtime| open.platforms.contains(&runtime.platform));
        runtimes.sort_by_key(|runtime| runtime.versions);
        self.runtimes.splice(..0, runtimes);
    }

    fn take_claims(&mut self, inventory: &Inventory, package: PackageId, open: &OpenChoices) {
        let claims = &inventory.packages[package].claims;
        self.claimed_runtimes.clone_from(&claims.runtimes);
        self.claimed_runtimes
            .retain(|runtime| open.platforms.contains(&runtime.platform));

        if open.gpus {
            for gpu in claims.targets.iter().flat_map(promised_gpus) {
                if !self.has_gpu(&gpu) {
                    let device = Device::new(gpu, Claims::TARGETS_FIELD);
                    self.claimed_devices.push(device);
                }
            }
        }
    }

    fn all_devices(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().chain(&self.claimed_devices)
    }

    fn has_gpu(&self, gpu: &Gpu) -> bool {
        self.all_devices().any(|device| device.gpu == *gpu)
    }
}

/// The GPU that a target is named after or, for a generic target, the ones that it covers.
fn promised_gpus(target: &Target) -> Vec<Gpu> {
    if let Ok(gpu) = target.to_string().parse() {
        return vec![gpu];
    }

    let gpus = known::all().into_iter().map(|known| known.gpu);
    gpus.filter(|gpu| target.suits(gpu)).collect()
}
