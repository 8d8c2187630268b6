use super::{Context, Results, Rule};
use crate::base::wording::{agree, count, list};
use crate::model::{CacheEntry, Case, Effect, Finding, Level};

pub const RULE: Rule = Rule {
    id: "stale-cache-entry",
    level: Level::Error,
    cases: &[&GONE],
    summary: "A Triton cache entry points at nothing",
    levels: "Error.",
    cause: "Triton 2 for ROCm cached only the path of a code object in the temporary folder, which \
        is cleaned in time. In Triton 3 the entry's own binary is empty or was deleted, and some \
        releases do not then compile it again. The cache is keyed by the kernel's text, so the \
        same kernel in another file hits the same entry, and renaming the kernel helps. That makes \
        the fault look like a name clash.",
    symptom: "One kernel fails to load, with \"returned NULL without setting an exception\" or a \
        KeyError.",
    fix: "Delete the entry's folder; Triton compiles the kernel again.",
    command: "kcheck check ~/.triton/cache",
    check,
};

const GONE: Case = Case::new("gone", Level::Error, Effect::Fails);

fn check(context: &Context, results: &mut Results) {
    let entries = context.inventory.cache_entries.iter();
    let stale: Vec<&CacheEntry> = entries.filter(|entry| entry.missing.is_some()).collect();
    if stale.is_empty() {
        return;
    }

    let message = format!(
        "{} {} at a code object that is gone or empty",
        count(stale.len(), "Triton cache entry"),
        agree(stale.len(), "points", "point")
    );
    let missing = stale.iter().filter_map(|entry| entry.missing.as_ref());
    let folders = agree(stale.len(), "the entry's folder", "the entries' folders");
    let finding = Finding::new(&GONE, message)
        .at(stale.iter().map(|entry| entry.node))
        .naming(stale.iter().filter_map(|entry| entry.kernel))
        .detail(format!("missing: {}", list(missing, 2)))
        .seen(
            "as \"returned NULL without setting an exception\", or a KeyError, when the kernel \
            is first called",
        )
        .fix(format!("delete {folders}; Triton compiles again"));
    results.add(finding);
}
