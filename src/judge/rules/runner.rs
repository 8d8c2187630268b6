//! Applies the rules, and completes their findings.

use foldhash::HashSet;
use rayon::prelude::*;

use super::affected::AffectedGpus;
use super::{Context, ForWindows, Rule};
use crate::model::{Claims, Device, Effect, Finding, Inventory, Level, NodeId, Skip};

/// What the rules found, and what they could not check.
#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skip>,
}

impl Results {
    pub(super) fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub(super) fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings);
    }

    /// Records that the rule was not applied to `place`, or to anything if that is `None`.
    pub(super) fn skip(&mut self, place: Option<NodeId>, reason: impl Into<String>) {
        self.add_skip(Skip::new(place, reason));
    }

    /// Records a skip that the user can prevent.
    pub(super) fn ask_user(&mut self, place: Option<NodeId>, reason: impl Into<String>) {
        self.add_skip(Skip {
            is_actionable: true,
            ..Skip::new(place, reason)
        });
    }

    /// Records a skip that keeps `device` from passing.
    pub(super) fn leave_undecided(
        &mut self,
        place: Option<NodeId>,
        device: &Device,
        reason: impl Into<String>,
    ) {
        self.add_skip(Skip {
            is_actionable: true,
            undecided_gpu: Some(device.gpu.clone()),
            ..Skip::new(place, reason)
        });
    }

    /// Records a skip that keeps `device` from passing, until an exception accepts it.
    pub(super) fn leave_to_user(&mut self, place: NodeId, device: &Device, reason: &str) {
        self.add_skip(Skip {
            is_actionable: true,
            is_acceptable: true,
            undecided_gpu: Some(device.gpu.clone()),
            ..Skip::new(Some(place), reason)
        });
    }

    fn add_skip(&mut self, skip: Skip) {
        if self.skipped.last() != Some(&skip) {
            self.skipped.push(skip);
        }
    }
}

pub fn run(rules: &[Rule], context: &Context) -> Results {
    run_from(Level::Note, rules, context)
}

/// Leaves out the findings below `least`, which saves the work of completing them.
pub(super) fn run_from(least: Level, rules: &[Rule], context: &Context) -> Results {
    let of_each_rule: Vec<Results> = rules
        .par_iter()
        .with_max_len(1)
        .map(|rule| apply(rule, context, least))
        .collect();

    let mut all = Results::default();
    let counts = of_each_rule.iter().map(|results| results.findings.len());
    all.findings.reserve_exact(counts.sum());
    for results in of_each_rule {
        all.findings.extend(results.findings);
        all.skipped.extend(results.skipped);
    }

    let mut affected = AffectedGpus::new(context);
    let for_windows = ForWindows::of(context.inventory);
    for finding in &mut all.findings {
        for_windows.suit(context.inventory, finding);
        if finding.affected.is_empty() {
            finding.affected = affected.of(finding);
        }
    }
    all
}

fn apply(rule: &Rule, context: &Context, least: Level) -> Results {
    let mut results = Results::default();
    (rule.check)(context, &mut results);

    for skip in &mut results.skipped {
        skip.rule = rule.id;
    }
    for finding in &mut results.findings {
        if is_only_in_data(context.inventory, finding) && !was_seen_to_fail(context, finding) {
            finding.level = Level::Note;
            finding.own_level = Level::Note;
        }
    }
    results.findings.retain(|finding| finding.level >= least);
    for finding in &mut results.findings {
        debug_assert!(
            rule.cases.contains(&finding.case),
            "{} does not declare {}",
            rule.id,
            finding.case.id
        );
        finding.rule = rule.id;
        context.inventory.names.sort(&mut finding.symbols);

        let mut seen = HashSet::default();
        finding.places.retain(|&place| seen.insert(place));
        if is_for_claimed_gpu(context, finding) {
            let field = Claims::TARGETS_FIELD;
            finding
                .details
                .push(format!("the package claims the GPU in its {field} field"));
        }
    }
    results
}

/// A library may never use such code, so only a failure that was seen or a user's limit counts.
fn is_only_in_data(inventory: &Inventory, finding: &Finding) -> bool {
    let mut places = finding.places.iter();
    matches!(finding.case.effect, Effect::Fails | Effect::Loads)
        && !finding.places.is_empty()
        && places.all(|&place| inventory.is_data(place))
}

/// Whether `load` has failed on code that the finding is about, which then explains the failure.
fn was_seen_to_fail(context: &Context, finding: &Finding) -> bool {
    let attempts = context.load.iter().flat_map(|load| &load.attempts);
    let mut failed = attempts.filter(|attempt| !attempt.failures.is_empty());
    failed.any(|attempt| {
        let mut places = finding.places.iter();
        places.any(|&place| context.inventory.contains(attempt.node, place))
    })
}

/// Whether nobody but the package itself has named the finding's GPU.
fn is_for_claimed_gpu(context: &Context, finding: &Finding) -> bool {
    let place = finding.places.first();
    let devices = place.map_or(&context.system.devices[..], |&place| {
        context.devices_for(place)
    });
    devices.iter().any(|device| {
        finding.gpu.as_ref() == Some(&device.gpu) && device.source == Claims::TARGETS_FIELD
    })
}
