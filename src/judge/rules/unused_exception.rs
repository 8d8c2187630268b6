use super::Rule;
use crate::judge::config::Exception;
use crate::model::{Case, Effect, Finding, Level, System};

pub const RULE: Rule = Rule {
    id: "unused-exception",
    level: Level::Warning,
    cases: &[&UNUSED, &OTHER_FILES],
    summary: "An exception in kcheck.toml matches nothing",
    levels: "Warning. An exception for a rule or a GPU that was not checked is left alone, and one \
        whose path matches no input is a note, since it may serve another job.",
    cause: "The finding was fixed, or the exception's name or path is misspelt.",
    symptom: "None, but it would hide the finding if that came back.",
    fix: "Delete or correct the exception.",
    command: "kcheck check LIBRARY",
    // It can be judged only once the other rules have run.
    check: |_, _| {},
};

const UNUSED: Case = Case::new("unused", Level::Warning, Effect::Loads);
const OTHER_FILES: Case = Case::new("other-files", Level::Note, Effect::Loads);

/// `is_path_present` says whether the inputs have a file that the exception is for.
pub fn finding(exception: &Exception, is_path_present: bool, system: &System) -> Finding {
    let subject = format!(
        "the exception for {} at {}",
        exception.rule, exception.origin
    );
    let mut finding = if is_path_present {
        Finding::new(&UNUSED, format!("{subject} matches nothing")).fix("delete or correct it")
    } else {
        let message = format!("{subject} is for files that are not among the inputs");
        Finding::new(&OTHER_FILES, message)
    };
    finding.rule = RULE.id;
    finding.affected = system
        .devices
        .iter()
        .map(|device| device.gpu.clone())
        .collect();
    finding.detail(format!("its reason: {}", exception.reason))
}
