mod untried;

use std::collections::BTreeMap;

use super::{Context, Results, Rule};
use crate::base::wording::list;
use crate::model::{Attempt, Case, Effect, FailureKind, Finding, Level, LoadFailure};

pub const RULE: Rule = Rule {
    id: "load-failed",
    level: Level::Error,
    cases: &[
        &MODULE,
        &CRASH,
        &VALIDATION,
        &super::program_failed::REFUSED,
        &super::program_failed::UNREGISTERED,
    ],
    summary: "The runtime refused the code, crashed or hung",
    levels: "Error. A warning where a Vulkan driver accepts a shader that the validation layer \
        rejects. Only `load`, `report --load` and `run` apply it.",
    cause: "Whatever the runtime says. HIP gives one error code for many causes, so kcheck also \
        names the static finding (one made without loading) that explains it, if there is one. \
        `--host` also catches libraries that break when opened after the GPU has started.",
    symptom: "The same error, crash or hang in the program.",
    fix: "Fix the static finding. If there is none, send the output of `kcheck report --load` to \
        the code's authors.",
    command: "kcheck load --host LIBRARY",
    check,
};

pub(super) const MODULE: Case = Case::new("module", Level::Error, Effect::SeenToFail);
pub(super) const CRASH: Case = Case::new("crash", Level::Error, Effect::SeenToFail);
const VALIDATION: Case = Case::new("validation", Level::Warning, Effect::Fails);

/// A failure, with the attempt in which it happened.
#[derive(Clone, Copy)]
pub struct Failed<'a> {
    pub attempt: &'a Attempt,
    pub failure: &'a LoadFailure,
}

fn check(context: &Context, results: &mut Results) {
    for failures in failures(context, results, |kind| kind != FailureKind::Lookup) {
        let Failed { attempt, failure } = failures[0];
        let (case, outcome) = match failure.kind {
            FailureKind::Module => (&MODULE, "could not load the code"),
            FailureKind::Validation => (&VALIDATION, "took code that its validation layer rejects"),
            FailureKind::Lookup | FailureKind::Crash => (&CRASH, "could not look up a symbol"),
        };
        let message = format!(
            "{} {outcome} on {}: {}",
            attempt.backend, attempt.device, failure.cause
        );
        results.add(describe(Finding::new(case, message), &failures));
    }

    for unfinished in context.load.iter().flat_map(|load| &load.unfinished) {
        let reason = format!(
            "not finished on {}: {}",
            unfinished.device, unfinished.reason
        );
        results.leave_undecided(unfinished.node, &unfinished.device, reason);
    }
    if let Some(load) = context.load {
        untried::check(context, load, results);
    }
}

/// The failures of the wanted kinds, grouped by file, GPU and cause.
pub fn failures<'a>(
    context: &Context<'a>,
    results: &mut Results,
    is_wanted: fn(FailureKind) -> bool,
) -> Vec<Vec<Failed<'a>>> {
    let Some(load) = context.load else {
        results.skip(None, "only 'kcheck load' asks the real runtime");
        return Vec::new();
    };

    let mut groups = BTreeMap::<_, Vec<Failed>>::new();
    for attempt in &load.attempts {
        let file = context.inventory.nodes[attempt.node].file;
        for failure in &attempt.failures {
            if is_wanted(failure.kind) {
                let key = (file, &attempt.device.gpu, failure.kind, &failure.cause);
                let group = groups.entry(key).or_default();
                group.push(Failed { attempt, failure });
            }
        }
    }
    groups.into_values().collect()
}

/// Adds the GPU, the places, the symbols and the runtime's log to `finding`.
pub fn describe(mut finding: Finding, failures: &[Failed]) -> Finding {
    let first = failures[0].attempt;
    if !first.undeclared.is_empty() {
        let names = list(&first.undeclared, 3);
        let line = format!("the driver lists instead: {names}");
        finding.log.push(line);
    }
    finding.log.extend(first.log.lines().map(String::from));

    for failed in failures {
        finding.places.push(failed.attempt.node);
        finding.symbols.extend(&failed.failure.symbols);
    }
    finding.on(&first.device)
}
