use std::cmp::Reverse;

use super::{Context, Results, Rule};
use crate::base::wording::list;
use crate::judge::diagnosis::diagnose;
use crate::model::{Case, Effect, Ending, Execution, Finding, Level, Remedy, log_lines};

pub const RULE: Rule = Rule {
    id: "program-failed",
    level: Level::Error,
    cases: &[&FAILED],
    summary: "The program that was run has failed",
    levels: "Error. Only `kcheck run` applies it.",
    cause: "The finding names the other findings that can explain the failure, the likeliest first. \
        If there is none, the cause is not one that kcheck can see.",
    symptom: "An exit status other than 0, or a crash.",
    fix: "Fix the finding that it names. If it names none, send the output of `kcheck run --report` \
        to the program's authors.",
    command: "kcheck run -- COMMAND",
    check,
};

const FAILED: Case = Case::new("failed", Level::Error, Effect::SeenToFail).never_in_baseline();

const MAX_LOG_LINES: usize = 3;

fn check(context: &Context, results: &mut Results) {
    let Some(execution) = context.question.execution() else {
        return;
    };

    if execution.has_failed() {
        let mut finding = Finding::new(&FAILED, format!("the program {}", execution.ending));
        finding.log = telling_lines(&execution.error_output);
        results.add(finding);
    }

    let programs = context.inventory.programs.list.iter();
    let files = programs.flat_map(|program| &program.files);
    let vanished: Vec<_> = files.filter(|file| file.has_vanished).collect();
    let doubt = if !execution.was_observed {
        "the program is static or set-user-ID, so kcheck cannot see what it loads".into()
    } else if !vanished.is_empty() {
        let paths = vanished.iter().map(|file| file.path.display());
        format!(
            "the program loaded files that are not there now: {}",
            list(paths, 3)
        )
    } else if context.inventory.images.is_empty() {
        "the program loaded no library with GPU code; it may compile its own, or not use the GPU"
            .into()
    } else {
        return;
    };
    for device in &context.devices {
        results.leave_undecided(None, device, &doubt);
    }
}

/// The rules that the way in which the program failed points at, the likeliest first.
pub fn suspects(execution: &Execution) -> Vec<&'static str> {
    let mut text = execution.error_output.clone();
    if let Ending::Signal(name) = execution.ending {
        text += &format!("\n{name}");
    }
    let causes = diagnose(&text, None).causes;
    causes.iter().map(|cause| cause.id()).collect()
}

/// The lines that have a known error or, if none has, the very last.
fn telling_lines(output: &str) -> Vec<String> {
    let mut lines = diagnose(output, None).lines;
    if lines.is_empty() {
        let last = log_lines(output).rev().take(MAX_LOG_LINES);
        lines.extend(last.map(|line| line.trim().to_owned()));
        lines.reverse();
    }
    lines.truncate(MAX_LOG_LINES);
    lines
}

/// Puts the findings that fit the failure first, and points the failure at them.
pub fn name_cause(execution: &Execution, findings: &mut [Finding]) {
    let suspects = suspects(execution);
    findings.sort_by_key(|finding| {
        let position = suspects.iter().position(|&rule| rule == finding.rule);
        (Reverse(finding.level), position.unwrap_or(usize::MAX))
    });

    let causes = likely_causes(findings, &suspects);
    let fix = if causes.is_empty() {
        "nothing that kcheck found explains it; 'kcheck run --report FILE' writes a report for the \
            program's authors"
            .into()
    } else {
        Remedy::See(causes)
    };
    if let Some(failure) = findings.iter_mut().find(|finding| finding.rule == RULE.id) {
        failure.fix = vec![fix];
    }
}

/// The rules whose findings can explain the failure. `suspects` are those that fit its error.
fn likely_causes(findings: &[Finding], suspects: &[&str]) -> Vec<&'static str> {
    let is_error = |finding: &Finding| finding.level == Level::Error;
    let fits = |finding: &Finding| suspects.contains(&finding.rule);

    // A warning is common in a healthy program, so it has to fit the error that was printed.
    let mut causes = Vec::new();
    for finding in findings {
        let is_suspect = is_error(finding) || finding.level == Level::Warning && fits(finding);
        if is_suspect && finding.case.effect != Effect::SeenToFail {
            causes.push(finding);
        }
    }
    if causes.iter().any(|cause| is_error(cause) && fits(cause)) {
        causes.retain(|cause| is_error(cause));
    }

    let mut rules: Vec<&str> = causes.iter().map(|cause| cause.rule).collect();
    rules.dedup();
    rules
}
