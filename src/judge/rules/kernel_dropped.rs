use super::{Context, Results, Rule, load_failed};
use crate::base::wording::{agree, count};
use crate::model::{Case, Effect, FailureKind, Finding, Level};

pub const RULE: Rule = Rule {
    id: "kernel-dropped",
    level: Level::Error,
    cases: &[&LOOKUP],
    summary: "The module loaded, but a kernel that it declares does not resolve",
    levels: "Error. Only `load`, `report --load` and `run` apply it. Variables count too.",
    cause: "The driver renamed the kernel, could not link it, or left it out without an error. \
        Some versions of Intel's compiler do that to a kernel that spills too much, which no \
        static check can foresee.",
    symptom: "0x78000011 from `zeKernelCreate`, -46 from `clCreateKernel`, or \"named symbol not \
        found\".",
    fix: "Fix the static finding, if there is one. Otherwise read the build log, make the kernel \
        smaller, or upgrade the driver.",
    command: "kcheck load MODULE",
    check,
};

pub(super) const LOOKUP: Case = Case::new("lookup", Level::Error, Effect::SeenToFail);

fn check(context: &Context, results: &mut Results) {
    for failures in load_failed::failures(context, results, |kind| kind == FailureKind::Lookup) {
        let first = failures[0];
        let lost: usize = failures
            .iter()
            .map(|failed| failed.failure.symbols.len())
            .sum();
        let message = format!(
            "{} loaded the code on {}, but {} {} not resolve: {}",
            first.attempt.backend,
            first.attempt.device,
            count(lost, "symbol"),
            agree(lost, "does", "do"),
            first.failure.cause
        );
        let finding = Finding::new(&LOOKUP, message);
        results.add(load_failed::describe(finding, &failures));
    }
}
