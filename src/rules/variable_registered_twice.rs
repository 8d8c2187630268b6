use std::collections::BTreeMap;

use super::{Context, Results, Rule};
use crate::model::{Finding, Level, Platform, Registration, VariableKind, Version, shared_handles};
use crate::text::{agree, count};

pub const RULE: Rule = Rule {
    id: "variable-registered-twice",
    level: Level::Warning,
    summary: "Host code registers one variable's address twice",
    levels: "Error before ROCm 6.3, a note from 6.3 on, and a warning if the version is not known. Always an error if \
        the two names differ.",
    cause: "With `-fgpu-rdc`, each source file whose host code uses an `inline` or template `__constant__` or \
        `__device__` variable registers it, and the linker gives them all one address. Two libraries that export the \
        variable do the same.",
    symptom: "An abort before `main`: \"Cannot register Static Global Var, error:13\".",
    fix: "Define the variable in one source file and declare it `extern` in the others, or require ROCm 6.3.",
    command: "kcheck check PROGRAM --runtime rocm-6.2",
    signs: &["Cannot register Static Global Var"],
    check,
};

fn check(context: &Context, results: &mut Results) {
    let is_checked = |registration: &Registration| {
        registration.platform == Platform::Rocm
            && registration
                .variable
                .is_some_and(|kind| kind != VariableKind::Managed)
    };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for handle in shared_handles(context.hosts(results), is_checked) {
        let mut places: Vec<_> = handle.iter().map(|entry| entry.host.node).collect();
        places.dedup();
        let names_differ = handle.iter().any(|entry| entry.name != handle[0].name);
        groups
            .entry((places, names_differ))
            .or_default()
            .push(handle[0].name);
    }
    for ((places, names_differ), names) in groups {
        let mut message = format!(
            "{} {} registered twice",
            count(names.len(), "variable"),
            agree(names.len(), "is", "are")
        );
        let (level, when) = match context.is_rocm_older_than(Version(6, 3)) {
            _ if names_differ => (
                Level::Error,
                " under different names, which every ROCm refuses",
            ),
            Some(true) => (Level::Error, ", which this ROCm refuses"),
            Some(false) => (Level::Note, ", which only ROCm 6.2 and older refuse"),
            None => (Level::Warning, ", which ROCm 6.2 and older refuse"),
        };
        message += when;
        let finding = Finding::new(level, "address", message)
            .between(places.iter().copied())
            .naming(names);
        let finding = if places.len() > 1 {
            finding.detail("when these files are loaded into one process")
        } else {
            finding
        };
        let finding =
            finding.seen("as an abort before main: \"Cannot register Static Global Var\"");
        results.add(finding.fix(
            "define it in one source file and declare it extern in the others, or require ROCm 6.3",
        ));
    }
}
