use std::collections::BTreeSet;

use super::support::FileNames;
use super::{Context, Results, Rule};
use crate::base::wording::{agree, count, list};
use crate::judge::config::{ANY_GPU, Record, RecordEntry, RecordedGpu};
use crate::model::api;
use crate::model::{
    Case, CodeKind, Effect, Finding, GPU_LIST, GpuSupport, Inventory, Level, Package, PackageId,
    Share,
};

pub const RULE: Rule = Rule {
    id: "support-lost",
    level: Level::Error,
    cases: &[
        &NO_CODE,
        &WORSE_CODE,
        &FEWER_KERNELS,
        &NEWER_RUNTIME,
        &SETTING,
        &FILE,
        &PACKAGE,
        &NEW_WARNING,
    ],
    summary: "A GPU gets less than the config records",
    levels: "Error. It applies only where `kcheck init` has written a record of support.",
    cause: "A GPU lost its code or its machine code, gets fewer of the kernels, or needs a newer \
        runtime or one setting of xnack. Or a file lost its code, a package is absent from its folder, or \
        there is a warning that the record does not have. Gains and ordinary rebuilds pass.",
    symptom: "A release that fails, or starts slowly, for users whom the last one served.",
    fix: "Restore what was lost. If the change is meant, record it with `kcheck init --update`.",
    command: "kcheck check PATH",
    check,
};

/// The record itself accepts a change, so a baseline does not.
const fn case(id: &'static str, headline: &'static str) -> Case {
    Case::new(id, Level::Error, Effect::Loads)
        .never_in_baseline()
        .with_headline(headline)
}

const NO_CODE: Case = case(
    "no-code",
    "the record has code for {gpus}, and this build has none",
);
const WORSE_CODE: Case = case("worse-code", "the code for {gpus} is of a worse kind");
const FEWER_KERNELS: Case = case("fewer-kernels", "fewer of the kernels have code for {gpus}");
const NEWER_RUNTIME: Case = case("newer-runtime", "a newer runtime is needed on {gpus}");
const SETTING: Case = case("setting", "the code for {gpus} now needs one setting");
const FILE: Case = case("file", "files that had device code have none, or are gone");
const PACKAGE: Case = Case::new("package", Level::Error, Effect::Loads).never_in_baseline();
const NEW_WARNING: Case = Case::new("new-warning", Level::Error, Effect::Loads).never_in_baseline();

/// Kernels come and go in any release, so a share has to move by this many points to count alone.
const TOLERANCE: usize = 10;
const MAX_NAMES: usize = 4;
const FIX: &str = "if that is meant, record it with 'kcheck init --update PATH'";

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    if !is_applied(context) {
        return;
    }

    let names = FileNames::new(inventory);
    let is_all_read = !inventory
        .images
        .values()
        .any(|image| image.contents.is_left_unread);
    for (id, package) in inventory.packages.iter() {
        let terms = context.terms_for(package.node);
        let Some(entry) = terms.record.map(|index| &context.records[index]) else {
            if inventory.package_images(id).next().is_some() {
                results.ask_user(
                    Some(package.node),
                    "it has no record; 'kcheck init --update' adds one",
                );
            }
            continue;
        };

        let is_whole = is_as_recorded(context, &names, entry, package);
        if is_whole && is_all_read {
            results.extend(lost_files(&names.with_code(id), &entry.record, package));
        } else {
            results.ask_user(
                Some(package.node),
                "only a part of what is recorded was read, so files and kernels were not counted",
            );
        }
        for recorded in &entry.record.gpus {
            let Some(device) = terms
                .devices
                .iter()
                .find(|device| device.gpu == recorded.gpu)
            else {
                continue;
            };
            let now = terms
                .support
                .iter()
                .find(|support| support.gpu == recorded.gpu);
            for (case, loss) in now.map_or(Vec::new(), |now| {
                losses(recorded, now, is_whole && is_all_read)
            }) {
                let headline = case
                    .headline
                    .unwrap_or_default()
                    .replace(GPU_LIST, &device.to_string());
                let finding = Finding::new(case, headline).detail(format!("it {loss}"));
                results.add(finding.on(device).at([package.node]).fix(FIX));
            }
        }
    }
    absent_packages(context, results);
}

/// Whether the finding says that a recorded GPU has no code left.
pub fn is_all_code_lost(finding: &Finding) -> bool {
    *finding.case == NO_CODE
}

/// A test-load judges only this machine's GPUs.
fn is_applied(context: &Context) -> bool {
    !context.records.is_empty() && context.question.is_about_files() && context.load.is_none()
}

/// False for one file out of a recorded folder.
fn is_as_recorded(
    context: &Context,
    names: &FileNames,
    entry: &RecordEntry,
    package: &Package,
) -> bool {
    let packages = context.inventory.packages.values();
    let is_alone =
        entry.package.is_some() || packages.filter(|other| entry.names(other)).count() == 1;
    is_alone && (entry.record.files.is_empty() || !names.is_one_file(package))
}

/// Each loss completes a sentence that starts with "it".
fn losses(
    recorded: &RecordedGpu,
    now: &GpuSupport,
    counts_kernels: bool,
) -> Vec<(&'static Case, String)> {
    let Some(code) = now.code else {
        return vec![(
            &NO_CODE,
            format!("had {} code, and has none", recorded.code.name()),
        )];
    };

    let mut losses = Vec::new();
    let compiled = now.compiled.percent();
    if code > recorded.code {
        losses.push((
            &WORSE_CODE,
            format!(
                "had {} code, and now gets {}",
                recorded.code.name(),
                code.meaning()
            ),
        ));
    } else if code < CodeKind::Fallback
        && recorded.code < CodeKind::Fallback
        && now.compiled.part > 0
        && (recorded.compiled == 0 || compiled >= recorded.compiled + TOLERANCE)
    {
        losses.push((
            &WORSE_CODE,
            format!(
                "now has {compiled}% of its kernels compiled at start-up, and had {}%",
                recorded.compiled
            ),
        ));
    }

    let (before, after) = (
        recorded.kernels.map_or(100, |share| share.percent()),
        now.kernels.percent(),
    );
    let has_fewer = recorded
        .kernels
        .is_some_and(|share| now.kernels.part < share.part);
    // New kernels in another GPU's own instructions take nothing away, but only a recorded number
    // shows that they are new.
    let comparable = Share {
        whole: now.kernels.whole - recorded.kernels.map_or(0, |_| now.specific_to_others),
        ..now.kernels
    };
    let is_left_behind = comparable.percent() + TOLERANCE <= before;
    if counts_kernels && after < before && (has_fewer || is_left_behind) {
        losses.push((
            &FEWER_KERNELS,
            format!(
                "gets {after}% of the kernels ({}), and got {before}%",
                now.kernels
            ),
        ));
    }

    if let (Some(platform), Some(before)) = (api::for_gpu(&now.gpu).platform, recorded.runtime) {
        // An older kcheck may have recorded a release that the GPU never had.
        let before = before.max(api::possible_releases(&now.gpu).oldest);
        let cause = now.requirement.filter(|needed| needed.oldest > before);
        let cause = cause.map_or(String::new(), |needed| format!(", for {}", needed.feature));
        match now.runtimes {
            Some(range) if range.oldest <= before => {}
            Some(range) => losses.push((
                &NEWER_RUNTIME,
                format!(
                    "worked from {platform} {before}, and now needs {}{cause}",
                    range.oldest
                ),
            )),
            None => losses.push((
                &NEWER_RUNTIME,
                format!("worked from {platform} {before}, and now with no release{cause}"),
            )),
        }
    }
    if !now.settings.is_empty() {
        losses.push((
            &SETTING,
            format!(
                "worked with either setting, and now needs {}",
                now.settings.join(":")
            ),
        ));
    }
    losses
}

fn lost_files(present: &BTreeSet<String>, record: &Record, package: &Package) -> Option<Finding> {
    let lost = Vec::from_iter(record.files.difference(present));
    let message = format!(
        "{} that had device code {} none, or {} gone",
        count(lost.len(), "file"),
        agree(lost.len(), "has", "have"),
        agree(lost.len(), "is", "are")
    );
    let finding = Finding::new(&FILE, message)
        .at([package.node])
        .detail(list(&lost, MAX_NAMES));
    (!lost.is_empty()).then(|| finding.fix(FIX))
}

fn absent_packages(context: &Context, results: &mut Results) {
    for (entry, is_expected) in unmatched_records(context.inventory, context.records) {
        let name = entry
            .name()
            .unwrap_or("the files that are in no package".into());
        if is_expected {
            results.add(
                Finding::new(
                    &PACKAGE,
                    format!("the record has {name}, and the folder does not"),
                )
                .fix(FIX),
            );
        } else {
            results.ask_user(None, format!("recorded, and not among the inputs: {name}"));
        }
    }
}

/// The records that no input has, each with whether the inputs should. They should if they are a
/// folder with another package that was recorded beside it. A job that names its files may have just one.
pub fn unmatched_records<'a>(
    inventory: &Inventory,
    records: &'a [RecordEntry],
) -> Vec<(&'a RecordEntry, bool)> {
    let mut matched = BTreeSet::new();
    let mut folders = BTreeSet::new();
    for package in inventory.packages.values() {
        if let Some(index) = records.iter().position(|entry| entry.names(package)) {
            matched.insert(index);
            if inventory
                .origin_of(package)
                .is_some_and(|origin| origin.path != origin.root)
            {
                folders.insert(&records[index].folder);
            }
        }
    }
    let unmatched = records
        .iter()
        .enumerate()
        .filter(|(index, _)| !matched.contains(index));
    unmatched
        .map(|(_, entry)| (entry, folders.contains(&entry.folder)))
        .collect()
}

/// Each warning of `package` as a record has it: `RULE in FILE`, and its GPU.
pub fn warnings_of(
    names: &FileNames,
    findings: &[Finding],
    package: PackageId,
) -> BTreeSet<(String, String)> {
    let mut warnings = BTreeSet::new();
    for finding in findings
        .iter()
        .filter(|finding| finding.level == Level::Warning)
    {
        let gpu = finding
            .gpu
            .as_ref()
            .map_or(ANY_GPU.into(), ToString::to_string);
        warnings.extend(
            names
                .of_finding(finding, package)
                .into_iter()
                .map(|name| (name, gpu.clone())),
        );
    }
    warnings
}

/// Whether nothing loads on the GPU any more. That has its own error, which a warning adds nothing to.
fn is_lost(recorded: &RecordedGpu, support: &[GpuSupport]) -> bool {
    let now = support.iter().find(|now| now.gpu == recorded.gpu);
    now.is_some_and(|now| {
        now.code.is_none() || recorded.runtime.is_some() && now.runtimes.is_none()
    })
}

/// It can be judged only once exceptions and the baseline have taken their findings out.
pub fn new_warnings(context: &Context, findings: &[Finding]) -> Vec<Finding> {
    if !is_applied(context) {
        return Vec::new();
    }

    let names = FileNames::new(context.inventory);
    let mut new = Vec::new();
    for (id, package) in context.inventory.packages.iter() {
        let terms = context.terms_for(package.node);
        let entry = terms.record.map(|index| &context.records[index]);
        let Some(RecordEntry { record, .. }) =
            entry.filter(|entry| is_as_recorded(context, &names, entry, package))
        else {
            continue;
        };

        for (warning, gpu) in warnings_of(&names, findings, id) {
            let is_recorded = record
                .warnings
                .get(&warning)
                .is_some_and(|gpus| gpus.contains(&gpu) || gpus.contains(ANY_GPU));
            let mut promised = record.gpus.iter().filter(|it| !is_lost(it, &terms.support));
            let is_promised = gpu == ANY_GPU || promised.any(|it| it.gpu.to_string() == gpu);
            if is_recorded || !is_promised {
                continue;
            }
            let mut finding = Finding::new(
                &NEW_WARNING,
                format!("the record does not have the warning {warning}"),
            )
            .at([package.node])
            .affecting(
                terms
                    .devices
                    .iter()
                    .filter(|device| gpu == ANY_GPU || device.gpu.to_string() == gpu),
            )
            .fix("fix it or add an exception")
            .fix("record it with 'kcheck init --update PATH'");
            finding.rule = RULE.id;
            finding.gpu = gpu.parse().ok();
            new.push(finding);
        }
    }
    new
}
