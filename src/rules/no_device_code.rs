use super::{Context, Results, Rule};
use crate::model::{Case, Effect, Finding, Image, Level};

pub const RULE: Rule = Rule {
    id: "no-device-code",
    level: Level::Error,
    cases: &[&NONE],
    summary: "The inputs hold no device code at all",
    levels: "Error, so that a gate never passes on nothing.",
    cause: "A CPU-only build, a wrong path, a debug-only file, or a library that compiles its \
        kernels at run time.",
    symptom: "The program runs on the CPU, or says that it was built without GPU support.",
    fix: "Give kcheck the file that holds the kernels, or the whole package or folder.",
    command: "kcheck check FOLDER",
    error_patterns: &["not compiled with CUDA", "not compiled with ROCm"],
    check,
};

const NONE: Case = Case::new("none", Level::Error, Effect::Loads).never_in_baseline();

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let has_lost_code = !inventory.problems.is_empty()
        || !inventory.external_code.is_empty()
        || inventory
            .cache_entries
            .iter()
            .any(|entry| entry.missing.is_some());
    let has_code = |image: &Image| !image.is_empty() || !image.contents.exports.is_empty();

    // Another rule tells of code that is damaged, unread or absent.
    if has_lost_code || inventory.images.values().any(has_code) {
        return;
    }

    let message = if inventory.images.is_empty() {
        "the inputs hold no device code"
    } else {
        "the inputs hold only empty images"
    };
    let finding = Finding::new(&NONE, message)
        .fix("give the file that holds the kernels, or the whole package or folder");
    results.add(finding);
}
