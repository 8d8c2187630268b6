//! Merges the findings that have one cause, however many GPUs and files it touches.
//!
//! Rules, exceptions and baselines work on a finding for each file and GPU. People read causes.

use std::collections::{BTreeMap, BTreeSet};

use super::relations;
use crate::base::names::NameId;
use crate::base::target::Gpu;
use crate::base::wording::{count, list_all};

use crate::model::{FileId, Finding, GPU_LIST, Inventory, Level, Remedy, System};

const MAX_DETAILS: usize = 4;

pub struct Cause {
    /// All its findings as one.
    pub summary: Finding,
    /// The indexes of its findings.
    pub members: Vec<usize>,
}

/// What findings need to have in common before they can be merged at all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Kind<'a> {
    rule: &'a str,
    case: &'a str,
    level: Level,
    /// The message and the symbols, for a case that has no words for several findings at once.
    wording: Option<(&'a str, &'a [NameId])>,
}

/// The causes are in the order of their first findings.
pub fn merge(inventory: &Inventory, system: &System, findings: &[Finding]) -> Vec<Cause> {
    let cause_of = relations::consequences(inventory, &Vec::from_iter(findings));
    let mut consequences = BTreeMap::<usize, Vec<usize>>::new();
    for (&consequence, &cause) in &cause_of {
        consequences.entry(cause).or_default().push(consequence);
    }

    let mut same_files = BTreeMap::<(Kind, BTreeSet<FileId>), Vec<usize>>::new();
    for (index, finding) in findings.iter().enumerate() {
        if cause_of.contains_key(&index) {
            continue;
        }
        let files = finding
            .places
            .iter()
            .map(|&place| inventory.nodes[place].file)
            .collect();
        same_files
            .entry((Kind::of(finding), files))
            .or_default()
            .push(index);
    }

    let mut same_gpus = BTreeMap::<(Kind, BTreeSet<&Gpu>), Vec<usize>>::new();
    for ((kind, _), members) in same_files {
        let gpus = members
            .iter()
            .filter_map(|&index| findings[index].gpu.as_ref())
            .collect();
        same_gpus.entry((kind, gpus)).or_default().extend(members);
    }

    let mut causes = Vec::new();
    for mut members in same_gpus.into_values() {
        members.sort_unstable();
        let merged: Vec<&Finding> = members.iter().map(|&index| &findings[index]).collect();
        let summary = summarise(inventory, system, &merged);

        let following = members
            .iter()
            .filter_map(|index| consequences.remove(index));
        members.extend(Vec::from_iter(following.flatten()));
        causes.push(Cause { summary, members });
    }
    causes.sort_by_key(|cause| cause.members[0]);
    causes
}

impl<'a> Kind<'a> {
    fn of(finding: &'a Finding) -> Self {
        let has_headline = finding.case.headline.is_some();
        Self {
            rule: finding.rule,
            case: finding.case.id,
            level: finding.level,
            wording: (!has_headline).then_some((&finding.message, &finding.symbols)),
        }
    }
}

fn summarise(inventory: &Inventory, system: &System, findings: &[&Finding]) -> Finding {
    let mut summary = findings[0].clone();
    if findings.len() == 1 {
        return summary;
    }

    let gpus: Vec<&Gpu> = distinct(findings.iter().filter_map(|finding| finding.gpu.as_ref()));
    if gpus.len() > 1 {
        summary.gpu = None;
    }
    if let Some(headline) = summary.case.headline
        && findings
            .iter()
            .any(|finding| finding.message != summary.message || finding.symbols != summary.symbols)
    {
        summary.message = headline.replace(GPU_LIST, &name_gpus(system, &gpus));
    }

    summary.places = distinct(
        findings
            .iter()
            .flat_map(|finding| finding.places.iter().copied()),
    );
    summary.places.sort_unstable();
    summary.symbols = findings
        .iter()
        .flat_map(|finding| finding.symbols.iter().copied())
        .collect();
    inventory.names.sort(&mut summary.symbols);
    if findings
        .iter()
        .any(|finding| finding.targets != summary.targets)
    {
        summary.targets.clear();
    }

    summary.details = merge_details(findings, gpus.len());
    summary.fix = merge_fixes(findings);
    summary
}

/// Each detail once. One that holds for only some of the GPUs says which.
fn merge_details(findings: &[&Finding], gpu_count: usize) -> Vec<String> {
    let mut gpus_of = BTreeMap::<&String, BTreeSet<&Gpu>>::new();
    for finding in findings {
        for detail in &finding.details {
            gpus_of.entry(detail).or_default().extend(&finding.gpu);
        }
    }

    let mut details = Vec::new();
    for detail in distinct(findings.iter().flat_map(|finding| &finding.details)) {
        let gpus = &gpus_of[detail];
        if gpus.is_empty() || gpus.len() == gpu_count {
            details.push(detail.clone());
        } else {
            details.push(format!("for {}: {detail}", list_all(gpus)));
        }
    }

    if details.len() > MAX_DETAILS {
        let rest = details.split_off(MAX_DETAILS - 1);
        details.push(format!(
            "and {}; the JSON has each finding in full",
            count(rest.len(), "more detail")
        ));
    }
    details
}

fn name_gpus(system: &System, gpus: &[&Gpu]) -> String {
    let mut names = Vec::new();
    for &gpu in gpus {
        let device = system.devices.iter().find(|device| device.gpu == *gpu);
        names.push(device.map_or_else(|| gpu.to_string(), ToString::to_string));
    }
    list_all(names)
}

/// The remedies that all the findings have, with one build for all their GPUs. A GPU that has
/// further ones gets a list of its own.
fn merge_fixes(findings: &[&Finding]) -> Vec<Remedy> {
    let with_fix = findings
        .iter()
        .copied()
        .filter(|finding| !finding.fix.is_empty());
    let plainness = |finding: &&Finding| (finding.fix.len(), finding.fix[0].as_rebuild().is_none());
    let Some(simplest) = with_fix.clone().rev().min_by_key(plainness) else {
        return Vec::new();
    };

    let mut shared = simplest.fix.clone();
    let mut builds = with_fix
        .clone()
        .flat_map(|finding| &finding.fix)
        .filter_map(Remedy::as_rebuild);
    if let Some(mut merged) = builds.next().cloned() {
        builds.for_each(|build| merged.merge(build));
        for remedy in &mut shared {
            if let Remedy::Rebuild(build) = remedy {
                build.clone_from(&merged);
            }
        }
    }

    let mut of_gpus = Vec::new();
    for finding in with_fix {
        let is_shared = |remedy: &Remedy| shared.iter().any(|known| known.is_like(remedy));
        if let Some(gpu) = &finding.gpu
            && finding.gpu != simplest.gpu
            && !finding.fix.iter().all(is_shared)
        {
            let own = Remedy::OnGpu(gpu.clone(), finding.fix.clone());
            if !of_gpus.contains(&own) {
                of_gpus.push(own);
            }
        }
    }
    [shared, of_gpus].concat()
}

/// The items in their order, without repeats.
fn distinct<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items
        .into_iter()
        .filter(|item| seen.insert(item.clone()))
        .collect()
}
