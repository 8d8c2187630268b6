//! The sentences and tables that several formats share.

use std::collections::{BTreeMap, BTreeSet};

use super::table::{Column, Table};
use crate::base::facts::Requirement;
use crate::base::target::{Gpu, Target};
use crate::base::wording::{count, list, list_all, number, size};
use crate::judge::gate::{Cause, Outcome, Verdict};
use crate::model::{
    Device, Filter, Group, Inventory, Level, LoadResults, NodeId, Runtime, System, Tally, Totals,
};

/// With more GPUs than this, those with the same result share a row.
const MAX_GPUS_IN_OWN_ROWS: usize = 4;

/// A longer list of GPUs would be cut in a narrow terminal.
const MAX_SHARED_ROW_WIDTH: usize = 40;

/// Such as `1 error, 2 notes`. The counts are in the order of [`Level::ALL`].
fn level_counts(counts: impl IntoIterator<Item = usize>) -> String {
    let mut parts = Vec::new();
    for (amount, level) in counts.into_iter().zip(Level::ALL) {
        if amount > 0 {
            parts.push(count(amount, level.name()));
        }
    }
    parts.join(", ")
}

pub fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "passed",
        Verdict::Accepted => "accepted",
        Verdict::Fail => "failed",
        Verdict::Unknown => "incomplete",
    }
}

/// What follows the verdict, such as `1 warning; 12 kernels in 4 images`.
pub fn tally(outcome: &Outcome, filter: &Filter) -> String {
    let mut parts = Vec::new();
    if outcome.causes.is_empty() {
        parts.push("no findings".into());
    } else {
        parts.push(level_counts(Level::ALL.map(|level| outcome.count(level))));
    }

    for (amount, what) in [
        (outcome.excepted, "accepted by an exception"),
        (outcome.baselined, "accepted by the baseline"),
        (outcome.stale_entries, "fixed since the baseline"),
        (outcome.inventory.unreadable().count(), "unreadable"),
    ] {
        if amount > 0 {
            parts.push(format!("{} {what}", number(amount)));
        }
    }

    if !outcome.inventory.nodes.is_empty() {
        let totals = filter.totals(outcome.inventory.images.values());
        let kernels = count(totals.kernels, "kernel");
        parts.push(format!("{kernels} in {}", count(totals.images, "image")));
    }
    parts.join("; ")
}

/// A row for each GPU. Its worst row is always the verdict of the whole.
pub fn verdicts(outcome: &Outcome) -> Table {
    let mut table = Table::new([
        ("verdict", Column::Text),
        ("findings", Column::Text),
        ("GPU", Column::Text),
    ]);
    let has_many_gpus = outcome.verdicts.gpus.len() > MAX_GPUS_IN_OWN_ROWS;
    for gpu in &outcome.verdicts.gpus {
        let result = [
            gpu.verdict.name().into(),
            level_counts([gpu.errors, gpu.warnings]),
        ];
        let name = gpu.device.to_string();
        let shared = table.rows.iter_mut().rfind(|row| row.starts_with(&result));
        match shared {
            Some(row) if has_many_gpus && row[2].len() + name.len() <= MAX_SHARED_ROW_WIDTH => {
                row[2] += &format!(", {name}")
            }
            _ => table.rows.push([result.as_slice(), &[name]].concat()),
        }
    }
    table.rows.extend(other_code_row(outcome));
    table.compact()
}

/// The row for errors in code that none of the GPUs gets, which fail the whole all the same.
fn other_code_row(outcome: &Outcome) -> Option<Vec<String>> {
    let verdicts = &outcome.verdicts;
    let worst_of_gpus = verdicts.gpus.iter().map(|gpu| gpu.verdict).max()?;

    let mut causes: Vec<&Cause> = outcome.causes.iter().collect();
    causes.retain(|cause| cause.summary.level == Level::Error && !affects_a_gpu(outcome, cause));
    if causes.is_empty() && verdicts.overall == worst_of_gpus {
        return None;
    }
    Some(vec![
        verdicts.overall.name().into(),
        level_counts([causes.len()]),
        "(code for other GPUs)".into(),
    ])
}

fn affects_a_gpu(outcome: &Outcome, cause: &Cause) -> bool {
    let devices = &outcome.system.devices;
    let mut findings = cause.members.iter().map(|&index| &outcome.findings[index]);
    findings.any(|finding| devices.iter().any(|device| finding.affects(&device.gpu)))
}

/// A row for each package that is not good for all its GPUs. There is none unless the packages
/// differ, since the table of GPUs says it all then.
pub fn package_verdicts(outcome: &Outcome) -> Table {
    let mut table = Table::new([
        ("verdict", Column::Text),
        ("package", Column::Path),
        ("on", Column::Text),
    ]);
    let packages = &outcome.verdicts.packages;
    let are_alike = packages
        .iter()
        .all(|one| one.verdicts == packages[0].verdicts);
    if are_alike {
        return table;
    }

    for package in packages {
        let worst = package.verdicts.iter().copied().max().flatten();
        let Some(verdict) = worst.filter(|verdict| !verdict.is_good()) else {
            continue;
        };
        let gpus = outcome.verdicts.gpus.iter().zip(&package.verdicts);
        let gpus = gpus.filter(|(_, own)| **own == worst);
        table.rows.push(vec![
            verdict.name().into(),
            outcome.inventory.packages[package.package].name.clone(),
            list_all(gpus.map(|(gpu, _)| &gpu.device.gpu)),
        ]);
    }
    table
}

/// One line for each reason why rules were skipped. A reason about which the user can do nothing
/// is left out, unless `shows_all`.
pub fn skips(outcome: &Outcome, shows_all: bool) -> Vec<String> {
    #[derive(Default)]
    struct Skipped<'a> {
        rules: BTreeSet<&'a str>,
        places: BTreeSet<NodeId>,
    }

    let mut by_reason = BTreeMap::<&str, Skipped>::new();
    for skip in &outcome.skipped {
        if skip.is_actionable || shows_all {
            let skipped = by_reason.entry(&skip.reason).or_default();
            skipped.rules.insert(skip.rule);
            skipped.places.extend(skip.place);
        }
    }

    let mut lines = Vec::new();
    for (reason, Skipped { rules, places }) in by_reason {
        let mut line = list(rules, 8);
        if !places.is_empty() {
            let places = Vec::from_iter(places);
            line += &format!(" in {}", first_of(&outcome.inventory, &places));
        }
        lines.push(format!("{line}: {reason}"));
    }
    lines
}

/// The location of the first of `places`, and the number of the others.
pub fn first_of(inventory: &Inventory, places: &[NodeId]) -> String {
    let first = inventory.location(places[0]);
    match places.len() - 1 {
        0 => first,
        others => format!("{first} and {} more", number(others)),
    }
}

pub fn group_name(inventory: &Inventory, group: &Group) -> String {
    let nodes = group.files.iter().map(|&file| inventory.files[file].node);
    first_of(inventory, &Vec::from_iter(nodes))
}

pub fn targets(totals: &BTreeMap<&Target, Totals>) -> Table {
    let mut table = Table::new([
        ("target", Column::Text),
        ("images", Column::Number),
        ("kernels", Column::Number),
        ("variables", Column::Number),
        ("size", Column::Number),
        ("oldest runtime", Column::Text),
    ]);
    for (target, totals) in totals {
        let oldest = totals.requirement.map(|needed| needed.to_string());
        table.rows.push(vec![
            target.to_string(),
            number(totals.images),
            number(totals.kernels),
            number(totals.variables),
            size(totals.bytes),
            oldest.unwrap_or_default(),
        ]);
    }
    table.compact()
}

/// Says why the table of targets names the runtimes that it does.
pub fn requirements(totals: &BTreeMap<&Target, Totals>) -> Vec<String> {
    let highest = totals.values().filter_map(|totals| totals.requirement);
    let highest: BTreeSet<Requirement> = highest.collect();
    highest.into_iter().map(explain_requirement).collect()
}

fn explain_requirement(requirement: Requirement) -> String {
    let need = format!("{} needs {requirement}", requirement.feature);
    match requirement.known_to_work {
        _ if requirement.is_exact() => need,
        Some(version) => format!("{need}, and is known to load on {version}"),
        None => format!("{need}, and no version is known to load it"),
    }
}

pub fn devices(system: &System) -> Table {
    let mut table = Table::new([
        ("#", Column::Number),
        ("GPU", Column::Text),
        ("name", Column::Text),
        ("from", Column::Text),
    ]);
    for device in &system.devices {
        table.rows.push(vec![
            device.ordinal.map(number).unwrap_or_default(),
            device.gpu.to_string(),
            device.name.clone().unwrap_or_default(),
            device.source.clone(),
        ]);
    }
    table.compact()
}

pub fn runtime_note(runtime: &Runtime) -> String {
    format!("runtime: {runtime}, from {}", runtime.source)
}

/// The overrides, the runtimes and their libraries.
pub fn system_notes(system: &System) -> Vec<String> {
    let mut notes = Vec::new();
    for device in system.distinct_devices() {
        if let Some(driver) = &device.driver {
            notes.push(format!("{}: display driver {driver}", device.gpu));
        }
        if let Some(gfx_override) = &device.gfx_override {
            notes.push(format!("{}: {gfx_override}", device.gpu));
        }
    }
    for runtime in &system.runtimes {
        notes.push(runtime_note(runtime));
    }
    if system.runtimes.is_empty() {
        notes.push("runtime: not known".into());
    }
    // The table of probes has the others.
    let is_probed =
        |path: &std::path::Path| system.probes.iter().any(|probe| probe.library == path);
    for library in system.installed.iter().filter(|it| !is_probed(&it.path)) {
        let path = library.path.display();
        let mut note = format!("{} library: {path}", library.api);
        if let Some(winner) = &library.hidden_by {
            note += &format!(", which {} hides", winner.display());
        }
        notes.push(note);
    }
    notes
}

/// How many kernels and variables each back end resolved on each GPU.
pub fn loads(load: &LoadResults) -> Table {
    let mut devices = BTreeMap::<(&str, &Gpu), &Device>::new();
    for attempt in &load.attempts {
        devices.insert((attempt.backend, &attempt.device.gpu), &attempt.device);
    }

    let mut table = Table::new([
        ("kernels", Column::Number),
        ("variables", Column::Number),
        ("resolved on", Column::Text),
    ]);
    for ((backend, gpu), device) in devices {
        let attempts = load.attempts.iter();
        let own = attempts.filter(|one| one.backend == backend && one.device.gpu == *gpu);
        table.rows.push(vec![
            resolved_share(own.clone().map(|attempt| attempt.kernels)),
            resolved_share(own.map(|attempt| attempt.variables)),
            device.to_string(),
        ]);
    }
    table
}

/// Such as `5 of 6`.
fn resolved_share(tallies: impl Iterator<Item = Tally>) -> String {
    let mut resolved = 0;
    let mut tried = 0;
    for tally in tallies {
        resolved += tally.resolved;
        tried += tally.resolved + tally.failed;
    }
    format!("{} of {}", number(resolved), number(tried))
}

/// The runtimes that were used, and what was not tried.
pub fn load_notes(load: &LoadResults) -> Vec<String> {
    let mut notes = Vec::new();
    for runtime in &load.runtimes {
        notes.push(format!(
            "{} {} from {}",
            runtime.backend, runtime.version, runtime.library
        ));
    }
    for entry in &load.not_tried {
        let amount = count(entry.amount, entry.noun);
        notes.push(format!("not tried: {amount}: {}", entry.reason));
    }
    notes
}
