//! Applies the levels that flags and the config give to rules.

use super::Policy;
use crate::judge::config::{Levels, WARNINGS};
use crate::judge::rules;
use crate::model::{Effect, Finding, Level, Skip};

/// Removes the findings of rules that are turned off, and shows those rules as skipped.
pub fn apply(policy: &Policy, findings: &mut Vec<Finding>, skipped: &mut Vec<Skip>) {
    let all = std::mem::take(findings).into_iter();
    *findings = all.filter_map(|finding| adjust(policy, finding)).collect();

    for rule in rules::ALL {
        if adjusted(policy, rule.id, Level::Error).is_some() {
            continue;
        }
        skipped.retain(|skip| skip.rule != rule.id);
        if !findings.iter().any(|finding| finding.rule == rule.id) {
            skipped.push(Skip {
                rule: rule.id,
                is_actionable: true,
                ..Skip::new(None, "turned off")
            });
        }
    }
}

/// The finding at the level that the user gave its rule, unless they turned that off.
pub fn adjust(policy: &Policy, finding: Finding) -> Option<Finding> {
    let mut level = adjusted(policy, finding.rule, finding.level);
    // The config cannot turn off a limit that the user has set. Only a flag can.
    if level.is_none() && finding.case.effect == Effect::BreaksUserLimit {
        level = adjusted_by(&policy.flags, finding.rule, Some(finding.level));
    }
    Some(Finding {
        level: level?,
        ..finding
    })
}

fn adjusted(policy: &Policy, rule: &str, level: Level) -> Option<Level> {
    let by_config = adjusted_by(&policy.config.levels, rule, Some(level));
    adjusted_by(&policy.flags, rule, by_config)
}

/// A rule's own setting takes precedence over that of all warnings.
fn adjusted_by(levels: &Levels, rule: &str, level: Option<Level>) -> Option<Level> {
    match (levels.get(rule), levels.get(WARNINGS)) {
        (Some(&own), _) => own,
        (None, Some(&of_warnings)) if level == Some(Level::Warning) => of_warnings,
        _ => level,
    }
}
