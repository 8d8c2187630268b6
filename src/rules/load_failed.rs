use std::collections::BTreeMap;

use super::{Context, Results, Rule, kernel_dropped};
use crate::model::{Attempt, FailureKind, Finding, Inventory, Level, LoadFailure};
use crate::text::list;

pub const RULE: Rule = Rule {
    id: "load-failed",
    level: Level::Error,
    summary: "The runtime refused the code, crashed or hung",
    levels: "Error. Only `kcheck load` and `kcheck report --load` apply it.",
    cause: "Whatever the runtime says. HIP gives one code for many causes, so the finding names the static finding \
        that explains it, where there is one. `--host` also catches libraries that break when opened after the GPU \
        has started.",
    symptom: "The same error, crash or hang in the program.",
    fix: "Fix the static finding. If there is none, send the output of `kcheck report --load` to the code's authors.",
    command: "kcheck load LIBRARY",
    signs: &[
        "Segmentation fault",
        "MODULE_BUILD_FAILURE",
        "BUILD_PROGRAM_FAILURE",
        "0x70000004",
        "Module not initialized",
        "Invalid function passed to hipLaunchKernelGGL",
        "-11",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    for group in failures(context, results, |kind| kind != FailureKind::Lookup) {
        let (attempt, failure) = group[0];
        let (case, step) = if failure.kind == FailureKind::Module {
            ("module", "load the code")
        } else {
            ("crash", "look up a symbol")
        };
        let message = format!(
            "{} could not {step} on {}: {}",
            attempt.backend, attempt.device, failure.cause
        );
        results.add(describe(Finding::new(Level::Error, case, message), &group));
    }
}

/// Failures of the wanted kinds, grouped by file, GPU and cause.
pub fn failures<'a>(
    context: &Context<'a>,
    results: &mut Results,
    is_wanted: fn(FailureKind) -> bool,
) -> Vec<Vec<(&'a Attempt, &'a LoadFailure)>> {
    let Some(load) = context.load else {
        results.skip(None, "only 'kcheck load' asks the real runtime");
        return Vec::new();
    };
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for attempt in &load.attempts {
        for failure in attempt
            .failures
            .iter()
            .filter(|failure| is_wanted(failure.kind))
        {
            let key = (
                context.inventory.nodes[attempt.node].file,
                &attempt.device.target,
                failure.kind,
                &failure.cause,
            );
            groups.entry(key).or_default().push((attempt, failure));
        }
    }
    groups.into_values().collect()
}

pub fn describe(finding: Finding, group: &[(&Attempt, &LoadFailure)]) -> Finding {
    let first = group[0].0;
    let mut finding = finding
        .on(&first.device)
        .at(group.iter().map(|(attempt, _)| attempt.node));
    if !first.undeclared.is_empty() {
        finding.log.push(format!(
            "the driver lists instead: {}",
            list(&first.undeclared, 3)
        ));
    }
    finding.log.extend(first.log.lines().map(String::from));
    finding.naming(
        group
            .iter()
            .flat_map(|(_, failure)| failure.symbols.iter().copied()),
    )
}

/// Points each finding of a test-load at the static findings about the same file and GPU.
pub fn name_causes(inventory: &Inventory, findings: &mut [Finding]) {
    let is_from_load =
        |finding: &Finding| [RULE.id, kernel_dropped::RULE.id].contains(&finding.rule);
    for index in 0..findings.len() {
        let effect = &findings[index];
        let Some(gpu) = effect.gpu.as_ref().filter(|_| is_from_load(effect)) else {
            continue;
        };
        let file = inventory.nodes[effect.places[0]].file;
        let explains = |cause: &&Finding| {
            let can_fail = cause.level == Level::Error
                || cause.level == Level::Warning && cause.rule != super::duplicate_symbol::RULE.id;
            can_fail
                && !is_from_load(cause)
                && cause.affects(gpu)
                && cause
                    .places
                    .iter()
                    .any(|&place| inventory.nodes[place].file == file)
        };
        let mut causes: Vec<_> = findings
            .iter()
            .filter(explains)
            .map(|cause| cause.rule)
            .collect();
        causes.dedup();
        findings[index].fix = Some(match causes[..] {
            [] => {
                "no static finding explains it; send 'kcheck report --load' to the code's authors"
                    .into()
            }
            _ => format!("see {} for the likely cause", list(causes, 3)),
        });
    }
}
