use std::collections::BTreeMap;

use super::shared_handles::shared_handles;
use super::{Context, Results, Rule};
use crate::base::facts::Quirk;
use crate::base::names::NameId;
use crate::base::wording::{agree, count};
use crate::model::{BundleId, Case, Effect, Finding, Level, NodeId, Registration, VariableKind};

pub const RULE: Rule = Rule {
    id: "variable-registered-twice",
    level: Level::Warning,
    cases: &[&ADDRESS],
    summary: "Host code registers one variable's address twice",
    levels: "Error before ROCm 6.3, where the program aborts; a note from 6.3 on; a warning \
        if the version is not known. Always an error if the address is registered under two \
        different names.",
    cause: "With `-fgpu-rdc`, each source file whose host code uses an `inline` or template \
        `__constant__` or `__device__` variable registers it, and the linker gives them all one \
        address. Two libraries that export the variable do the same.",
    symptom: "An abort before `main`: \"Cannot register Static Global Var, error:13\".",
    fix: "Define the variable in one source file and declare it `extern` in the others, or require \
        ROCm 6.3 or later.",
    command: "kcheck check PROGRAM --runtime VERSION",
    check,
};

const ADDRESS: Case = Case::new("address", Level::Warning, Effect::Fails);

const QUIRK: Quirk = Quirk::RefusesRepeatedVariable;

/// The variables that make one finding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    hosts: Vec<NodeId>,
    /// The registrations of one address give it different names.
    names_differ: bool,
}

fn check(context: &Context, results: &mut Results) {
    let mut variables = BTreeMap::<FindingKey, Vec<NameId>>::new();
    for handle in shared_handles(context.hosts(results), is_checked_by_runtime) {
        let name = handle[0].name;
        let mut hosts: Vec<NodeId> = handle.iter().map(|entry| entry.host.node).collect();
        hosts.dedup();

        let names_differ = handle.iter().any(|entry| entry.name != name);
        let key = FindingKey {
            hosts,
            names_differ,
        };
        variables.entry(key).or_default().push(name);
    }

    for (key, names) in variables {
        results.add(finding(context, key, names));
    }
}

fn is_checked_by_runtime(registration: &Registration<BundleId>) -> bool {
    let is_plain_variable = registration
        .variable
        .is_some_and(|kind| kind != VariableKind::Managed);
    is_plain_variable && registration.platform == QUIRK.row().platform
}

fn finding(context: &Context, key: FindingKey, names: Vec<NameId>) -> Finding {
    let platform = QUIRK.row().platform;
    let releases = QUIRK.releases();
    let (level, when) = match context.has_quirk(key.hosts[0], QUIRK) {
        _ if key.names_differ => (
            Level::Error,
            format!(" under different names, which every {platform} refuses"),
        ),
        Some(true) => (Level::Error, format!(", which this {platform} refuses")),
        Some(false) => (Level::Note, format!(", which only {releases} refuse")),
        None => (Level::Warning, format!(", which {releases} refuse")),
    };

    let message = format!(
        "{} {} registered twice{when}",
        count(names.len(), "variable"),
        agree(names.len(), "is", "are")
    );
    let mut finding = Finding::new(&ADDRESS, message).with_level(level);
    if key.hosts.len() > 1 {
        finding = finding.detail("when these files are loaded into one process");
    }
    finding
        .between(key.hosts)
        .naming(names)
        .seen("as an abort before main: \"Cannot register Static Global Var\"")
        .fix(format!(
            "define it in one source file and declare it extern in the others, or require \
            a newer {platform}"
        ))
}
