use std::collections::BTreeMap;

use super::{Context, Results, Rule};
use crate::facts::Quirk;
use crate::model::{Case, Effect, Finding, Group, Image, Inventory, Level, Problem};
use crate::wording::count;

pub const RULE: Rule = Rule {
    id: "malformed",
    level: Level::Error,
    cases: &[&DAMAGED, &STRIPPED],
    summary: "A container or image is cut short or inconsistent",
    levels: "Error. The rest of the input is still read. A stripped AMD code object is an error \
        where the runtime is known to crash on it, and otherwise a warning.",
    cause: "An interrupted download, a full disk or a tool that rewrote the file without knowing \
        its sections.",
    symptom: "\"device kernel image is invalid\", a crash in the runtime, or a module that loads \
        without its kernels.",
    fix: "Fetch or build the file again, and compare checksums.",
    command: "kcheck check LIBRARY",
    error_patterns: &[
        "device kernel image is invalid",
        "hipErrorInvalidImage",
        "CUDA_ERROR_INVALID_IMAGE",
        "INVALID_CODE_OBJECT",
        "0x1010",
        "200",
        "Cannot Register fat binary",
    ],
    check,
};

const DAMAGED: Case = Case::new("damaged", Level::Error, Effect::Fails);
const STRIPPED: Case = Case::new("stripped", Level::Warning, Effect::Fails);

fn check(context: &Context, results: &mut Results) {
    let images = context.inventory.images.values();
    let unread = images.filter(|image| image.contents.is_left_unread).count();
    if unread > 0 {
        let images = crate::wording::count(unread, "image");
        results.ask_user(
            None,
            format!("left unread, to be quick: {images} for other GPUs"),
        );
    }

    let inventory = context.inventory;
    for problems in by_file(inventory, inventory.malformed()) {
        let finding = finding_about(&DAMAGED, "", &problems)
            .seen("as an invalid image, a crash or missing kernels")
            .fix("fetch or build the file again");
        results.add(finding);
    }
    for group in inventory.groups.values() {
        results.findings.extend(stripped(context, group));
    }
}

fn stripped(context: &Context, group: &Group) -> Option<Finding> {
    let images = context
        .images_in_use(&group.bundles)
        .into_iter()
        .map(|in_use| in_use.image);
    let stripped: Vec<&Image> = images.filter(|image| image.contents.is_stripped).collect();
    if stripped.is_empty() {
        return None;
    }

    let message = "a code object was stripped of the .symtab that AMD's loader reads";
    let finding = Finding::new(&STRIPPED, message)
        .in_images(&stripped)
        .seen("as a segmentation fault when it is loaded")
        .fix("strip only the host code");
    if context.system.has_quirk(Quirk::CrashesOnStrippedCode) == Some(true) {
        return Some(finding.with_level(Level::Error));
    }
    Some(finding)
}

/// The problems of each file.
pub fn by_file<'a>(
    inventory: &Inventory,
    problems: impl Iterator<Item = &'a Problem>,
) -> Vec<Vec<&'a Problem>> {
    let mut files = BTreeMap::<_, Vec<&Problem>>::new();
    for problem in problems {
        files
            .entry(inventory.nodes[problem.node].file)
            .or_default()
            .push(problem);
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
