//! Applies every rule, and relates their findings to one another.

use foldhash::HashSet;
use rayon::prelude::*;

use super::{ALL, Context, Rule, load_failed};
use crate::base::target::Gpu;
use crate::model::{Device, Effect, Finding, Inventory, Level, NodeId, Skip};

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

    fn add_skip(&mut self, skip: Skip) {
        if self.skipped.last() != Some(&skip) {
            self.skipped.push(skip);
        }
    }
}

pub fn run(context: &Context) -> Results {
    run_only(ALL, context)
}

pub fn run_only(rules: &[Rule], context: &Context) -> Results {
    let of_each_rule: Vec<Results> = rules
        .par_iter()
        .with_max_len(1)
        .map(|rule| apply(rule, context))
        .collect();

    let mut all = Results::default();
    for results in of_each_rule {
        all.findings.extend(results.findings);
        all.skipped.extend(results.skipped);
    }

    for device in &context.devices {
        mark_unaffected(context.inventory, &device.gpu, &mut all.findings);
    }
    load_failed::name_causes(context.inventory, &mut all.findings);
    all
}

fn apply(rule: &Rule, context: &Context) -> Results {
    let mut results = Results::default();
    (rule.check)(context, &mut results);

    for skip in &mut results.skipped {
        skip.rule = rule.id;
    }
    for finding in &mut results.findings {
        debug_assert!(
            rule.cases.contains(&finding.case),
            "{} does not declare {}",
            rule.id,
            finding.case.id
        );
        finding.rule = rule.id;
        if is_only_in_data(context.inventory, finding) {
            finding.level = Level::Note;
            finding.own_level = Level::Note;
        }
        context.inventory.names.sort(&mut finding.symbols);

        let mut seen = HashSet::default();
        finding.places.retain(|&place| seen.insert(place));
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

/// A fault in some images does not touch a GPU that gets another image of the same bundle.
fn mark_unaffected(inventory: &Inventory, gpu: &Gpu, findings: &mut [Finding]) {
    let mut not_chosen = HashSet::default();
    for (bundle, _) in inventory.bundles.iter() {
        if let Some(choice) = inventory.choose(bundle, gpu) {
            let nodes = inventory.bundle_images(bundle).map(|image| image.node);
            not_chosen.extend(nodes.filter(|&node| node != choice.image.node));
        }
    }

    for finding in findings {
        let mut places = finding.places.iter();
        if places.all(|place| not_chosen.contains(place)) && !finding.targets.is_empty() {
            finding.unaffected_gpus.push(gpu.clone());
        }
    }
}
