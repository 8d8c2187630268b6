use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::base::facts::Quirk;
use crate::base::wording::{count, file_name};
use crate::model::{Case, Effect, Finding, Group, Image, Inventory, Level, Problem};

pub const RULE: Rule = Rule {
    id: "malformed",
    level: Level::Error,
    cases: &[
        &DAMAGED,
        &LOST,
        &BROKEN_ARCHIVE,
        &STRIPPED,
        &super::program_failed::NOT_CODE,
    ],
    summary: "A container or image is cut short or inconsistent",
    levels: "Error. The rest of the input is still read. A warning for a library, code object or \
        package that is empty, zeros or a Git LFS pointer, since nothing shows that it held device \
        code, and for a small broken archive with no sign of code, such as a language's test data. \
        No baseline accepts damage.",
    cause: "An interrupted download, a full disk or a tool that rewrote the file without knowing \
        its sections.",
    symptom: "\"device kernel image is invalid\", a crash in the runtime, or a module that loads \
        without its kernels.",
    fix: "Fetch or build the file again, and compare checksums.",
    command: "kcheck check LIBRARY",
    check,
};

const DAMAGED: Case = Case::new("damaged", Level::Error, Effect::Fails).never_in_baseline();
const LOST: Case = Case::new("lost", Level::Warning, Effect::NotChecked).never_in_baseline();
const BROKEN_ARCHIVE: Case =
    Case::new("broken-archive", Level::Warning, Effect::NotChecked).never_in_baseline();
const STRIPPED: Case = Case::new("stripped", Level::Error, Effect::Fails);

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let images = inventory.images.values();
    let unread = images.filter(|image| image.contents.is_left_unread).count();
    if unread > 0 {
        let images = count(unread, "image");
        let reason = format!("left unread, to be quick: {images} for other GPUs");
        results.ask_user(None, reason);
    }

    for problems in by_file(inventory, inventory.malformed()) {
        let finding = finding_about(&DAMAGED, "", &problems)
            .seen("as an invalid image, a crash or missing kernels")
            .fix("fetch or build the file again");
        results.add(finding);
    }
    results.extend(lost_files(inventory));
    for group in inventory.groups.values() {
        results.extend(stripped(context, group));
    }
}

fn lost_files(inventory: &Inventory) -> Vec<Finding> {
    // Other rules report the files that a catalogue or a cache entry names.
    let mut reported = HashSet::default();
    for code in &inventory.external_code {
        reported.extend(code.needed.iter().map(|file| file_name(&file.name)));
    }
    for entry in &inventory.cache_entries {
        reported.extend(entry.missing.as_deref().map(file_name));
    }

    let mut findings = Vec::new();
    for problems in by_file(inventory, inventory.lost()) {
        let file = &inventory.nodes[inventory.file_node(problems[0].node)];
        // Of a file whose content is lost, not even the format is left.
        if !file.format.is_empty() || problems[0].fault.parser_message.is_some() {
            let preface = "an archive with no sign of device code is broken: ";
            let finding = finding_about(&BROKEN_ARCHIVE, preface, &problems);
            findings.push(finding.fix("if it is meant to be, leave it out with --exclude"));
        } else if !reported.contains(file_name(&file.label)) {
            let finding = finding_about(&LOST, "", &problems)
                .seen("as \"file too short\", \"invalid ELF header\" or an invalid image")
                .fix("fetch or build the file again; for a Git LFS pointer, run git lfs pull");
            findings.push(finding);
        }
    }
    findings
}

fn stripped(context: &Context, group: &Group) -> Option<Finding> {
    let in_use = context.images_in_use(&group.bundles);
    let images = in_use.iter().map(|in_use| in_use.image);
    let stripped: Vec<&Image> = images.filter(|image| image.contents.is_stripped).collect();
    if stripped.is_empty() {
        return None;
    }

    let message = "a code object was stripped of the .symtab that AMD's loader reads";
    let symptom = match context.has_quirk(group.node, Quirk::CrashesOnStrippedCode) {
        Some(true) => "as a segmentation fault when it is loaded",
        Some(false) => "as \"device kernel image is invalid\" or \"invalid kernel file\"",
        None => "as a segmentation fault or an invalid image when it is loaded",
    };
    let finding = Finding::new(&STRIPPED, message).in_images(&stripped);
    Some(finding.seen(symptom).fix("strip only the host code"))
}

/// The problems of each file.
pub fn by_file<'a>(
    inventory: &Inventory,
    problems: impl Iterator<Item = &'a Problem>,
) -> Vec<Vec<&'a Problem>> {
    let mut files = BTreeMap::<_, Vec<&Problem>>::new();
    for problem in problems {
        let file = inventory.nodes[problem.node].file;
        files.entry(file).or_default().push(problem);
    }
    files.into_values().collect()
}

/// A finding whose message is `preface`, the cause of a file's first problem, and the number of
/// the others.
pub fn finding_about(case: &'static Case, preface: &str, problems: &[&Problem]) -> Finding {
    let first = &problems[0].fault;
    let mut message = format!("{preface}{}", first.cause);
    if problems.len() > 1 {
        let others = count(problems.len() - 1, "more fault");
        message += &format!(" (and {others} in this file)");
    }

    let mut finding = Finding::new(case, message).at(problems.iter().map(|problem| problem.node));
    // A parser may quote names, so its words go where `--hide-names` drops them.
    finding.log = Vec::from_iter(first.parser_message.as_deref().map(String::from));
    finding
}
