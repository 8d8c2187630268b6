use super::Rule;
use crate::config::Exception;
use crate::model::{Case, Effect, Finding, Level};

pub const RULE: Rule = Rule {
    id: "unused-exception",
    level: Level::Warning,
    cases: &[&UNUSED],
    summary: "An exception in kcheck.toml matches nothing",
    levels: "Warning. An exception for a rule or a GPU that was not checked is left alone.",
    cause: "The finding was fixed, or the exception's name or path is misspelt.",
    symptom: "None, but it would hide the finding if that came back.",
    fix: "Delete or correct the exception.",
    command: "kcheck check LIBRARY",
    error_patterns: &[],
    // It can be judged only once the other rules have run.
    check: |_, _| {},
};

const UNUSED: Case = Case::new("unused", Level::Warning, Effect::Loads);

pub fn finding(exception: &Exception) -> Finding {
    let message = format!(
        "the exception for {} at {} matches nothing",
        exception.rule, exception.origin
    );
    let mut finding = Finding::new(&UNUSED, message)
        .detail(format!("its reason: {}", exception.reason))
        .fix("delete or correct it");
    finding.rule = RULE.id;
    finding
}
