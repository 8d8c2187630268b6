use super::{Context, Results, Rule};
use crate::judge::diagnosis::diagnose;
use crate::model::{Case, Effect, Finding, Level};

pub const RULE: Rule = Rule {
    id: "compile-failed",
    level: Level::Error,
    cases: &[&IN_PROGRAM],
    summary: "A run-time compiler failed for want of a target, a header or a tool",
    levels: "Error. It rests on what the compiler said, so no check of files applies it.",
    cause: "Many programs compile kernels while they run, with hipRTC, NVRTC, Triton, XLA or an \
        OpenCL driver. That compiler may be older than the GPU, or need headers, device libraries, \
        a linker or a C compiler that the machine lacks.",
    symptom: "\"Value 'sm_121a' is not defined for option 'gpu-name'\", \"invalid value for \
        --gpu-architecture\", HIPRTC_ERROR_COMPILATION or CL_BUILD_PROGRAM_FAILURE.",
    fix: "Read the first error in the compiler's log. Install what it cannot find, or upgrade the \
        package that brings the compiler.",
    command: "kcheck run -- COMMAND",
    check,
};

const IN_PROGRAM: Case = Case::new("in-program", Level::Error, Effect::Fails).never_in_baseline();

const MAX_LOG_LINES: usize = 2;

fn check(context: &Context, results: &mut Results) {
    let execution = context.question.execution();
    let Some(execution) = execution.filter(|execution| execution.has_failed()) else {
        return;
    };
    let mut diagnosis = diagnose(&execution.error_output, Some(context.system));
    if diagnosis.cause() != RULE.id {
        return;
    }

    let cause = diagnosis.causes.swap_remove(0);
    let mut finding = Finding::new(
        &IN_PROGRAM,
        "a compiler that the program started has failed",
    );
    finding.details = cause.why;
    finding.log = diagnosis.lines.into_iter().take(MAX_LOG_LINES).collect();

    let mut fix = cause.fix;
    fix.extend(cause.command.map(|command| format!("Run: {command}")));
    results.add(finding.fix(if fix.is_empty() {
        RULE.fix.into()
    } else {
        fix.join(" ")
    }));
}

#[cfg(test)]
mod tests {
    use crate::base::facts::errors;

    #[test]
    fn the_catalogue_names_only_real_rules_and_topics() {
        for id in errors::rows().flat_map(|(_, error)| &error.causes) {
            assert!(
                super::super::by_id(id).is_some() != errors::topic(id).is_some(),
                "{id}"
            );
        }
    }
}
