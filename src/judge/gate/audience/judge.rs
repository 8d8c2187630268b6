//! Runs the rules for each audience, and keeps what they say about its packages.

use std::collections::BTreeSet;

use super::{Audience, Audiences};
use crate::base::facts::Platform;
use crate::judge::config::Budgets;
use crate::judge::gate::Subject;
use crate::judge::rules::{self, Context, Results};
use crate::model::api;
use crate::model::{Claims, Finding, Image, Inventory, Level, NodeId, Runtime, System};

impl Audiences {
    /// Runs the rules once for each audience. `subject` has the GPUs of all of them.
    pub fn run_rules(&self, subject: &Subject, budgets: Budgets) -> Results {
        let mut all = Results::default();
        for audience in &self.0 {
            let mut results = self.run_for(audience, subject, budgets);
            if self.0.len() > 1 {
                audience.keep_own(subject, &mut results);
            }
            audience.add_listed_gpus(&subject.inventory, &mut results.findings);
            audience.name_claimed_gpus(&mut results.findings);
            merge(&mut all, results);
        }

        all.findings
            .sort_by_key(|finding| rules::rank(finding.rule));
        all
    }

    fn run_for(&self, audience: &Audience, subject: &Subject, budgets: Budgets) -> Results {
        let inventory = &subject.inventory;
        let load = subject.load.as_ref();
        let system = self.system_for(audience, subject);
        let mut results = rules::run(&Context::new(inventory, &system, budgets, load));

        let claimed = &audience.terms.claimed_runtimes;
        if !claimed.is_empty() {
            let mut as_claimed = system;
            as_claimed.runtimes.splice(..0, claimed.iter().cloned());
            let context = Context::new(inventory, &as_claimed, budgets, load);
            let of_claims = rules::run_only(rules::OF_RUNTIME_CLAIMS, &context);
            add_broken_claims(&mut results, of_claims, &as_claimed, claimed);
        }
        results
    }

    /// The rules see all inputs. So that they do not ask for a GPU or a runtime that only other
    /// packages need, the audience borrows those of the vendors that it has no code for.
    fn system_for(&self, audience: &Audience, subject: &Subject) -> System {
        let inventory = &subject.inventory;
        let mut system = subject.system.clone();
        system.runtimes.clone_from(&audience.terms.runtimes);
        if self.0.len() == 1 {
            return system;
        }

        let vendors = BTreeSet::from_iter(audience.images(inventory).map(|it| it.target.vendor()));
        system.devices.retain(|device| {
            audience.terms.has_gpu(&device.gpu) || !vendors.contains(&device.gpu.vendor())
        });

        let platforms = audience.platforms(inventory);
        for Audience { terms, .. } in &self.0 {
            for runtime in terms.runtimes.iter().chain(&terms.claimed_runtimes) {
                if !platforms.contains(&runtime.platform) {
                    system.offer(runtime.clone());
                }
            }
        }
        system
    }
}

impl Audience {
    fn images<'a>(&'a self, inventory: &'a Inventory) -> impl Iterator<Item = &'a Image> {
        let packages = self.packages.iter();
        packages.flat_map(|&package| inventory.package_images(package))
    }

    fn platforms(&self, inventory: &Inventory) -> BTreeSet<Platform> {
        let images = self.images(inventory);
        images
            .filter_map(|image| api::platform_of(&image.target))
            .collect()
    }

    fn has_place(&self, inventory: &Inventory, place: NodeId) -> bool {
        self.packages.contains(&inventory.package_of(place))
    }

    /// Keeps only the findings and skips that are about this audience.
    fn keep_own(&self, subject: &Subject, results: &mut Results) {
        let inventory = &subject.inventory;
        results
            .findings
            .retain_mut(|finding| self.narrow(subject, finding));
        results.skipped.retain(|skip| {
            let gpu = skip.undecided_gpu.as_ref();
            gpu.is_none_or(|gpu| self.terms.has_gpu(gpu))
                && skip.place.is_none_or(|it| self.has_place(inventory, it))
        });
    }

    /// Limits a finding to this audience's packages and GPUs. Returns whether anything is left.
    fn narrow(&self, subject: &Subject, finding: &mut Finding) -> bool {
        let is_own = |place: &NodeId| self.has_place(&subject.inventory, *place);
        if let Some(gpu) = &finding.gpu
            && !self.terms.has_gpu(gpu)
        {
            return false;
        }
        if finding.places.is_empty() {
            return true;
        }
        if !finding.places.iter().any(is_own) {
            return false;
        }

        if !finding.is_joint {
            finding.places.retain(is_own);
        }
        if finding.places.iter().all(is_own) {
            let gpus = subject.system.devices.iter().map(|device| &device.gpu);
            let others = gpus.filter(|gpu| !self.terms.has_gpu(gpu));
            finding.unaffected_gpus.extend(others.cloned());
        }
        true
    }

    /// Another package's code does not make up for a GPU that the config lists for this one.
    fn add_listed_gpus(&self, inventory: &Inventory, findings: &mut Vec<Finding>) {
        if !self.terms.is_listed {
            return;
        }
        for &package in &self.packages {
            for device in &self.terms.devices {
                let finding = rules::lacks_listed_gpu(inventory, package, device, findings);
                findings.extend(finding);
            }
        }
    }

    /// Says why a GPU that the user did not name was judged.
    fn name_claimed_gpus(&self, findings: &mut [Finding]) {
        for finding in findings {
            let mut claimed = self.terms.claimed_devices.iter();
            if claimed.any(|device| finding.gpu.as_ref() == Some(&device.gpu)) {
                let field = Claims::TARGETS_FIELD;
                let detail = format!("the package claims the GPU in its {field} field");
                finding.details.push(detail);
            }
        }
    }
}

/// Adds the faults on the runtimes that the packages claim. A note there is only a doubt, since a
/// claim is often a whole major version.
fn add_broken_claims(
    results: &mut Results,
    of_claims: Results,
    system: &System,
    claimed: &[Runtime],
) {
    let was_run_again = |id: &str| rules::OF_RUNTIME_CLAIMS.iter().any(|rule| rule.id == id);
    results.skipped.retain(|skip| !was_run_again(skip.rule));
    results.skipped.extend(of_claims.skipped);

    for mut finding in of_claims.findings {
        let mut earlier = results.findings.iter();
        let is_known = earlier.any(|known| is_same_fault(known, &finding));
        if finding.level == Level::Note || is_known {
            continue;
        }

        let platform = finding.targets.first().and_then(api::platform_of);
        let runtime = platform.and_then(|platform| system.runtime(platform));
        if let Some(runtime) = runtime.or(claimed.first()) {
            let detail = format!("the package claims {runtime} in {}", runtime.source);
            finding.details.push(detail);
        }
        results.findings.push(finding);
    }
}

/// Whether `known` tells all that `new` does.
fn is_same_fault(known: &Finding, new: &Finding) -> bool {
    known.rule == new.rule
        && known.case == new.case
        && known.level >= new.level
        && known.gpu == new.gpu
        && known.amount == new.amount
        && known.places == new.places
        && known.symbols == new.symbols
}

/// A finding about no place, or about the packages of several audiences, comes from each of them.
fn merge(all: &mut Results, mut results: Results) {
    results.findings.retain(|finding| {
        let may_repeat = finding.places.is_empty() || finding.is_joint;
        !may_repeat || !all.findings.iter().any(|it| is_same_fault(it, finding))
    });
    results
        .skipped
        .retain(|skip| skip.place.is_some() || !all.skipped.contains(skip));

    all.findings.extend(results.findings);
    all.skipped.extend(results.skipped);
}
