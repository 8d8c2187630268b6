//! Merges the findings that have one cause, however many GPUs and files it touches.
//!
//! Rules, exceptions and baselines work on a finding for each file and GPU. People read causes.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::names::NameId;
use crate::base::target::Gpu;
use crate::base::wording::{count, list};
use crate::model::api;
use crate::model::{FileId, Finding, GPU_LIST, Inventory, Level, System};

const MAX_DETAILS: usize = 4;
/// What stands for a GPU's compiler option while fixes are compared.
const OPTION: &str = "{option}";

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
    let mut consequences = consequences(findings);
    let is_consequence: BTreeSet<usize> = consequences.values().flatten().copied().collect();

    let mut same_files = BTreeMap::<(Kind, BTreeSet<FileId>), Vec<usize>>::new();
    for (index, finding) in findings.iter().enumerate() {
        if is_consequence.contains(&index) {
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

/// For the index of a finding, the indexes of those that only follow from it.
fn consequences(findings: &[Finding]) -> BTreeMap<usize, Vec<usize>> {
    let mut by_place = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        for place in &finding.places {
            by_place.insert((finding.case.id, &finding.gpu, place), index);
        }
    }

    let mut consequences = BTreeMap::<usize, Vec<usize>>::new();
    for (index, finding) in findings.iter().enumerate() {
        let Some(case) = finding.case.follows_from else {
            continue;
        };
        let places = finding.places.iter();
        let causes = distinct(places.map(|place| by_place.get(&(case.id, &finding.gpu, place))));
        if let [Some(&cause)] = causes[..]
            && findings[cause].case == case
            && findings[cause].level >= finding.level
        {
            consequences.entry(cause).or_default().push(index);
        }
    }
    consequences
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

    let mut details = distinct(
        findings
            .iter()
            .flat_map(|finding| finding.details.iter().cloned()),
    );
    details.extend(merge_fixes(&mut summary, findings, &gpus));
    if details.len() > MAX_DETAILS {
        let rest = details.split_off(MAX_DETAILS - 1);
        details.push(format!(
            "and {}; the JSON has each finding in full",
            count(rest.len(), "more detail")
        ));
    }
    summary.details = details;
    summary
}

fn name_gpus(system: &System, gpus: &[&Gpu]) -> String {
    let mut names = Vec::new();
    for &gpu in gpus {
        let device = system.devices.iter().find(|device| device.gpu == *gpu);
        names.push(device.map_or_else(|| gpu.to_string(), ToString::to_string));
    }
    list(names, usize::MAX)
}

/// Gives `summary` the shortest fix, with the options of all GPUs. Returns a line for each GPU with
/// a fix that says more.
fn merge_fixes(summary: &mut Finding, findings: &[&Finding], gpus: &[&Gpu]) -> Vec<String> {
    let shortest = findings
        .iter()
        .filter_map(|finding| fix_pattern(finding))
        .min_by_key(String::len);
    let Some(pattern) = shortest else {
        return Vec::new();
    };

    let options = distinct(gpus.iter().map(|gpu| api::build_option(gpu)));
    summary.fix = Some(pattern.replace(OPTION, &options.join(" ")));

    let mut lines = Vec::new();
    for finding in findings {
        if let (Some(gpu), Some(fix)) = (&finding.gpu, &finding.fix)
            && gpus.len() > 1
            && fix_pattern(finding).as_ref() != Some(&pattern)
        {
            lines.push(format!("for {gpu}: {fix}"));
        }
    }
    distinct(lines)
}

fn fix_pattern(finding: &Finding) -> Option<String> {
    let fix = finding.fix.as_ref()?;
    Some(match &finding.gpu {
        Some(gpu) => fix.replace(&api::build_option(gpu), OPTION),
        None => fix.clone(),
    })
}

/// The items in their order, without repeats.
fn distinct<T: Ord + Clone>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = BTreeSet::new();
    items
        .into_iter()
        .filter(|item| seen.insert(item.clone()))
        .collect()
}
