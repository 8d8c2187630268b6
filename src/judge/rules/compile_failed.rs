use super::{Context, Results, Rule, probes};
use crate::base::facts::errors::Weight;
use crate::judge::diagnosis::{Diagnosis, diagnose};
use crate::model::{Case, Effect, Finding, Level};

pub const RULE: Rule = Rule {
    id: "compile-failed",
    level: Level::Error,
    cases: &[&IN_PROGRAM, &probes::COMPILER_FAILS],
    summary: "A run-time compiler failed for want of a target, a header or a tool",
    levels: "Error; in `doctor`, a warning. It rests on what the compiler said, so no check of files \
        applies it.",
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

fn check(context: &Context, results: &mut Results) {
    probes::check_compilers(context, results);

    let execution = context.question.execution();
    let Some(execution) = execution.filter(|execution| execution.has_failed()) else {
        return;
    };
    let diagnosis = diagnose(&execution.error_output, Some(context.system));
    if diagnosis.cause() == RULE.id && diagnosis.weight < Weight::Guess {
        let message = "a compiler that the program started has failed";
        results.add(finding(message.into(), &diagnosis));
    }
}

/// `diagnosis` is that of the compiler's log. With no known error there, the source is at fault.
pub(super) fn finding(message: String, diagnosis: &Diagnosis) -> Finding {
    let mut finding = Finding::new(&IN_PROGRAM, message);
    let cause = diagnosis.causes.first();
    finding
        .details
        .extend(cause.iter().flat_map(|cause| cause.why.clone()));
    finding.fix(
        cause
            .and_then(|cause| cause.advice())
            .unwrap_or(RULE.fix.into()),
    )
}

#[cfg(test)]
mod tests {
    use crate::base::facts::errors;
    use crate::judge::rules::by_id;

    #[test]
    fn the_catalogue_names_only_real_rules_and_topics() {
        for id in errors::rows().flat_map(|(_, error)| &error.causes) {
            assert!(by_id(id).is_some() != errors::topic(id).is_some(), "{id}");
        }
    }
}
