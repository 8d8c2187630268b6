use super::{Context, Results, Rule};
use crate::model::{Finding, Level};

pub const RULE: Rule = Rule {
    id: "no-device-code",
    level: Level::Error,
    summary: "The inputs hold no device code at all",
    levels: "Error, so that a gate never passes on nothing.",
    cause: "A CPU-only build, a wrong path, a debug-only file, or a library that compiles its kernels at run time.",
    symptom: "The program runs on the CPU, or says that it was built without GPU support.",
    fix: "Give kcheck the file that holds the kernels, or the whole package or folder.",
    command: "kcheck check FOLDER",
    signs: &["not compiled with CUDA", "not compiled with ROCm"],
    check,
};

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let has_other_news = !inventory.problems.is_empty()
        || !inventory.stores.is_empty()
        || inventory
            .cache_entries
            .iter()
            .any(|entry| entry.missing.is_some());
    if !has_other_news
        && inventory
            .images
            .iter()
            .all(|image| image.is_empty() && image.contents.exports.is_empty())
    {
        let message = if inventory.images.is_empty() {
            "the inputs hold no device code"
        } else {
            "the inputs hold only empty images"
        };
        let finding = Finding::new(Level::Error, "none", message);
        results.add(
            finding.fix("give the file that holds the kernels, or the whole package or folder"),
        );
    }
}
