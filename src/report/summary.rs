//! The sentences and tables that several formats share.

use std::collections::{BTreeMap, BTreeSet};

use super::table::{Column, Table};
use crate::facts::Requirement;
use crate::gate::{GpuVerdict, Outcome, Verdict};
use crate::model::{
    Finding, Group, Image, Inventory, Level, LoadResults, NodeId, System, Tally, Totals,
};
use crate::target::{Gpu, Target};
use crate::wording::{count, list, number, size};

/// `1 error, 2 notes`
pub fn level_counts(counts: impl IntoIterator<Item = usize>) -> String {
    let counts = counts
        .into_iter()
        .zip(Level::ALL)
        .filter(|&(amount, _)| amount > 0);
    list(counts.map(|(amount, level)| count(amount, level.name())), 3)
}

pub fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "passed",
        Verdict::Accepted => "accepted",
        Verdict::Fail => "failed",
        Verdict::Unknown => "incomplete",
    }
}

/// What follows the verdict: `1 warning; 12 kernels in 4 images`.
pub fn tally(outcome: &Outcome) -> String {
    let totals = Totals::of(outcome.inventory.images.values());
    let some = |amount: usize, what| {
        if amount == 0 {
            String::new()
        } else {
            format!("{} {what}", number(amount))
        }
    };
    let counts = level_counts(Level::ALL.map(|level| outcome.count(level)));
    let parts = [
        if counts.is_empty() {
            "no findings".into()
        } else {
            counts
        },
        some(outcome.excepted, "accepted by an exception"),
        some(outcome.baselined, "accepted by the baseline"),
        some(outcome.stale_entries, "fixed since the baseline"),
        some(outcome.inventory.unreadable().count(), "unreadable"),
        format!(
            "{} in {}",
            count(totals.kernels, "kernel"),
            count(totals.images, "image")
        ),
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("; ")
}

pub fn verdicts(outcome: &Outcome) -> Table {
    let row = |gpu: &GpuVerdict| {
        vec![
            gpu.verdict.name().into(),
            level_counts([gpu.errors, gpu.warnings]),
            gpu.device.to_string(),
        ]
    };
    Table::new([
        ("verdict", Column::Text),
        ("findings", Column::Text),
        ("GPU", Column::Text),
    ])
    .with_rows(outcome.verdicts.gpus.iter().map(row))
    .compact()
}

/// One line for each reason why rules were skipped.
pub fn skips(outcome: &Outcome) -> Vec<String> {
    let mut reasons = BTreeMap::<&str, (BTreeSet<&str>, BTreeSet<NodeId>)>::new();
    for skip in &outcome.skipped {
        let (rules, places) = reasons.entry(&skip.reason).or_default();
        rules.insert(skip.rule);
        places.extend(skip.place);
    }
    let line = |(reason, (rules, places)): (&str, (BTreeSet<&str>, BTreeSet<NodeId>))| {
        let files = if places.is_empty() {
            String::new()
        } else {
            format!(
                " in {}",
                first_of(&outcome.inventory, &Vec::from_iter(places))
            )
        };
        format!("{}{files}: {reason}", list(rules, 8))
    };
    reasons.into_iter().map(line).collect()
}

pub fn first_of(inventory: &Inventory, places: &[NodeId]) -> String {
    let more = if places.len() > 1 {
        format!(" and {} more", number(places.len() - 1))
    } else {
        String::new()
    };
    inventory.location(places[0]) + &more
}

/// The finding's places, one line for each of the first few files.
pub fn places(inventory: &Inventory, finding: &Finding) -> Vec<String> {
    const MAX_FILES: usize = 3;
    let mut files: Vec<&[NodeId]> = finding
        .places
        .chunk_by(|&a, &b| inventory.nodes[a].file == inventory.nodes[b].file)
        .collect();
    if files.len() > MAX_FILES {
        files = vec![&finding.places];
    }
    let mut lines: Vec<String> = files
        .iter()
        .map(|places| first_of(inventory, places))
        .collect();
    let targets = list(&finding.targets, 8);
    if let Some(last) = lines
        .last_mut()
        .filter(|last| !targets.is_empty() && !last.ends_with(&format!("> {targets}")))
    {
        *last += &format!(", built for {targets}");
    }
    lines
}

pub fn group_name(inventory: &Inventory, group: &Group) -> String {
    first_of(
        inventory,
        &Vec::from_iter(group.files.iter().map(|&file| inventory.files[file].node)),
    )
}

pub fn group_images<'a>(
    inventory: &'a Inventory,
    group: &'a Group,
) -> impl Iterator<Item = &'a Image> + Clone {
    group
        .bundles
        .iter()
        .flat_map(|&bundle| inventory.bundle_images(bundle))
}

pub fn targets<'a>(images: impl IntoIterator<Item = &'a Image>) -> Table {
    let numbers = ["images", "kernels", "variables", "size"].map(|title| (title, Column::Number));
    let row = |(target, totals): (&Target, Totals)| {
        let oldest = totals
            .requirement
            .map(|needed| needed.to_string())
            .unwrap_or_default();
        vec![
            target.to_string(),
            number(totals.images),
            number(totals.kernels),
            number(totals.variables),
            size(totals.bytes),
            oldest,
        ]
    };
    let columns = [("target", Column::Text)]
        .into_iter()
        .chain(numbers)
        .chain([("oldest runtime", Column::Text)]);
    Table::new(columns)
        .with_rows(Totals::by_target(images).into_iter().map(row))
        .compact()
}

/// Why the table of targets names the runtimes that it does.
pub fn requirements<'a>(images: impl IntoIterator<Item = &'a Image>) -> Vec<String> {
    let highest: BTreeSet<Requirement> = Totals::by_target(images)
        .into_values()
        .filter_map(|totals| totals.requirement)
        .collect();
    let line = |requirement: Requirement| match requirement.known_to_work {
        _ if requirement.is_exact() => format!("{} needs {requirement}", requirement.feature),
        Some(proven) => format!(
            "{} needs {requirement}, and is known to load on {proven}",
            requirement.feature
        ),
        None => format!(
            "{} needs {requirement}, and no version is known to load it",
            requirement.feature
        ),
    };
    highest.into_iter().map(line).collect()
}

pub fn devices(system: &System) -> Table {
    let row = |device: &crate::model::Device| {
        let ordinal = device
            .ordinal
            .map(|ordinal| ordinal.to_string())
            .unwrap_or_default();
        vec![
            ordinal,
            device.gpu.to_string(),
            device.name.clone().unwrap_or_default(),
            device.source.clone(),
        ]
    };
    let columns = [
        ("#", Column::Number),
        ("GPU", Column::Text),
        ("name", Column::Text),
        ("from", Column::Text),
    ];
    Table::new(columns)
        .with_rows(system.devices.iter().map(row))
        .compact()
}

pub fn system_notes(system: &System) -> Vec<String> {
    let disguises = system
        .distinct_devices()
        .into_iter()
        .filter_map(|device| Some(format!("{}: {}", device.gpu, device.gfx_override.as_ref()?)));
    let runtimes = system
        .runtimes
        .iter()
        .map(|runtime| format!("runtime: {runtime}, from {}", runtime.source));
    let unknown = system
        .runtimes
        .is_empty()
        .then(|| "runtime: not known".into());
    disguises.chain(runtimes).chain(unknown).collect()
}

pub fn loads(load: &LoadResults) -> Table {
    let devices: BTreeMap<_, _> = load
        .attempts
        .iter()
        .map(|attempt| ((attempt.backend, &attempt.device.gpu), &attempt.device))
        .collect();
    let row = |((backend, target), device): ((&str, &Gpu), &crate::model::Device)| {
        let cell = |of: fn(&crate::model::Attempt) -> Tally| {
            let Tally { resolved, failed } = load.total(|attempt| {
                (attempt.backend == backend && attempt.device.gpu == *target).then(|| of(attempt))
            });
            format!("{} of {}", number(resolved), number(resolved + failed))
        };
        vec![
            cell(|attempt| attempt.kernels),
            cell(|attempt| attempt.variables),
            device.to_string(),
        ]
    };
    Table::new([
        ("kernels", Column::Number),
        ("variables", Column::Number),
        ("resolved on", Column::Text),
    ])
    .with_rows(devices.into_iter().map(row))
}

pub fn load_notes(load: &LoadResults) -> Vec<String> {
    let runtimes = load.runtimes.iter().map(|runtime| {
        format!(
            "{} {} from {}",
            runtime.backend, runtime.version, runtime.library
        )
    });
    runtimes
        .chain(load.not_tried.iter().map(|entry| {
            format!(
                "not tried: {}: {}",
                count(entry.amount, entry.noun),
                entry.reason
            )
        }))
        .collect()
}
