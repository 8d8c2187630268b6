//! Which finding explains which. No other code relates findings to one another.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::rules::{self, support_lost};
use crate::model::{Effect, Finding, Inventory, Level, NodeId, Remedy};

/// For the index of each finding that only follows from another, the index of that other.
pub fn consequences(inventory: &Inventory, findings: &[&Finding]) -> BTreeMap<usize, usize> {
    let mut possible_causes = Vec::from_iter(
        findings
            .iter()
            .filter_map(|finding| finding.case.follows_from),
    );
    possible_causes.dedup();

    // A fault in an image is also one of the bundle and the file around it.
    let mut causes_at = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if possible_causes.contains(&finding.case) {
            for around in finding
                .places
                .iter()
                .flat_map(|&place| inventory.ancestors(place))
            {
                causes_at
                    .entry((finding.case.id, &finding.gpu, around))
                    .or_insert(index);
            }
        }
    }

    let mut consequences = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        let Some(case) = finding.case.follows_from else {
            continue;
        };
        let mut causes = finding
            .places
            .iter()
            .map(|&place| causes_at.get(&(case.id, &finding.gpu, place)));
        if let Some(Some(&cause)) = causes.next()
            && causes.all(|other| other == Some(&cause))
            && findings[cause].level >= finding.level
        {
            consequences.insert(index, cause);
        }
    }
    consequences
}

/// Accepts the findings that only follow from an accepted one.
pub fn accept_consequences(
    inventory: &Inventory,
    findings: &mut Vec<Finding>,
    accepted: &mut Vec<Finding>,
) {
    let all = Vec::from_iter(findings.iter().chain(accepted.iter()));
    let causes = consequences(inventory, &all);
    let open = findings.len();
    let mut is_accepted = (0..open).map(|index| causes.get(&index) >= Some(&open));
    accepted.extend(findings.extract_if(.., |_| is_accepted.next() == Some(true)));
}

/// Where an error names a file that has no code for a GPU, the loss of that GPU needs no second one.
pub fn drop_explained_losses(inventory: &Inventory, findings: &mut Vec<Finding>) {
    let subject = |finding: &Finding| {
        Some((
            inventory.package_of(*finding.places.first()?),
            finding.gpu.clone(),
        ))
    };
    let errors = findings
        .iter()
        .filter(|finding| finding.level == Level::Error && rules::is_file_without_code(finding));
    let explained = BTreeSet::from_iter(errors.map(subject));
    findings.retain(|finding| {
        !support_lost::is_all_code_lost(finding) || !explained.contains(&subject(finding))
    });
}

/// Points each failure that was seen at the static findings about the same code and GPU.
pub fn name_causes(inventory: &Inventory, findings: &mut [Finding]) {
    for index in 0..findings.len() {
        let failure = &findings[index];
        if failure.case.effect != Effect::SeenToFail || failure.places.is_empty() {
            continue;
        }

        let causes = findings
            .iter()
            .filter(|finding| explains(inventory, finding, failure));
        let mut rules: Vec<&str> = causes.map(|cause| cause.rule).collect();
        rules.dedup();
        findings[index].fix = vec![if rules.is_empty() {
            "no static finding explains it; send 'kcheck report --load' to the code's authors"
                .into()
        } else {
            Remedy::See(rules)
        }];
    }
}

/// A finding explains a failure only if it is about that very code, or about all inputs.
fn explains(inventory: &Inventory, cause: &Finding, failure: &Finding) -> bool {
    let overlaps = |&place: &NodeId| {
        let mut failed = failure.places.iter();
        failed.any(|&failed| inventory.overlap(place, failed))
    };
    cause.case.effect == Effect::Fails
        && cause.level > Level::Note
        && failure.gpu.as_ref().is_some_and(|gpu| cause.affects(gpu))
        && (cause.places.is_empty() || cause.places.iter().any(overlaps))
}
