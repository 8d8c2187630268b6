//! Turns what the rules found into a verdict: levels, exceptions and the baseline.

pub mod baseline;
mod exceptions;

use std::cmp::Reverse;

use self::baseline::Baseline;
use crate::bytes::Fault;
use crate::config::{Config, Exception, Levels, WARNINGS};
use crate::model::{Device, Finding, Inventory, Level, LoadResults, Skip, System};
use crate::rules::{self, Context, Results};
use crate::target::Target;

/// All that a report shows.
pub struct Outcome {
    pub inventory: Inventory,
    pub system: System,
    pub load: Option<LoadResults>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skip>,
    pub excepted: usize,
    pub baselined: usize,
    /// Entries of the baseline that nothing matched.
    pub stale_entries: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
    /// No error was found, but code was not read, or a test-load tried nothing.
    Unknown,
}

/// `flags` are the levels from the command line, which go before those of the config.
pub fn judge(
    inventory: Inventory,
    system: System,
    load: Option<LoadResults>,
    config: &Config,
    flags: &Levels,
) -> Outcome {
    let Results {
        mut findings,
        mut skipped,
    } = rules::run(&Context::new(
        &inventory,
        &system,
        config.budgets,
        load.as_ref(),
    ));
    let found = findings.len();
    let unused = exceptions::apply(&config.exceptions, &inventory, &mut findings);
    let excepted = found - findings.len();
    let was_applied = |rule| {
        !skipped.iter().any(|skip| skip.rule == rule) && inventory.unreadable().next().is_none()
    };
    let was_judged = |gpu: &Target| {
        system
            .devices
            .iter()
            .any(|device| gpu.suits(&device.target))
    };
    let could_match = |exception: &&Exception| {
        was_applied(exception.rule)
            && exception
                .gpu
                .as_ref()
                .map_or(config.gpus.iter().all(was_judged), was_judged)
    };
    findings.extend(
        unused
            .into_iter()
            .filter(could_match)
            .map(rules::unused_exception::finding),
    );

    // A config turns `long-name` off for its notes, not for the limit that the user has set.
    let level = |finding: &Finding| {
        relevel(finding.rule, finding.level, &[flags, &config.levels]).or_else(|| {
            relevel(finding.rule, finding.level, &[flags]).filter(|_| finding.case == "over-budget")
        })
    };
    let mut findings: Vec<Finding> = findings
        .into_iter()
        .filter_map(|finding| {
            Some(Finding {
                level: level(&finding)?,
                ..finding
            })
        })
        .collect();
    findings.sort_by_key(|finding| Reverse(finding.level));
    for rule in rules::ALL
        .iter()
        .filter(|rule| relevel(rule.id, Level::Error, &[flags, &config.levels]).is_none())
    {
        skipped.retain(|skip| skip.rule != rule.id);
        if !findings.iter().any(|finding| finding.rule == rule.id) {
            skipped.push(Skip {
                rule: rule.id,
                place: None,
                reason: "turned off".into(),
            });
        }
    }
    Outcome {
        inventory,
        system,
        load,
        findings,
        skipped,
        excepted,
        baselined: 0,
        stale_entries: 0,
    }
}

/// The first of `sources` to speak decides, and within one a rule's own setting goes before `warnings`.
fn relevel(rule: &str, level: Level, sources: &[&Levels]) -> Option<Level> {
    let Some((first, rest)) = sources.split_first() else {
        return Some(level);
    };
    let setting = |key: &str| {
        first
            .iter()
            .rev()
            .find(|entry| entry.0 == key)
            .map(|entry| entry.1)
    };
    setting(rule).unwrap_or_else(|| match relevel(rule, level, rest)? {
        Level::Warning => setting(WARNINGS).unwrap_or(Some(Level::Warning)),
        level => Some(level),
    })
}

impl Outcome {
    /// Leaves only what `baseline` does not know.
    pub fn subtract(&mut self, baseline: &Baseline) {
        let before = self.findings.len();
        self.stale_entries = baseline.subtract(&self.inventory, &mut self.findings);
        self.baselined += before - self.findings.len();
    }

    pub fn count(&self, level: Level) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict_from(self.count(Level::Error), &self.system.devices)
    }

    /// For each different GPU: its verdict, and its errors and warnings.
    pub fn gpu_verdicts(&self) -> impl Iterator<Item = (&Device, Verdict, [usize; 2])> {
        self.system.distinct_devices().into_iter().map(|device| {
            let count = |level| {
                self.findings
                    .iter()
                    .filter(|finding| finding.level == level && finding.affects(&device.target))
                    .count()
            };
            let errors = count(Level::Error);
            (
                device,
                self.verdict_from(errors, std::slice::from_ref(device)),
                [errors, count(Level::Warning)],
            )
        })
    }

    /// Whether a rule with no finding has passed only on a part of the inputs.
    pub fn has_gaps(&self) -> bool {
        self.verdict_from(0, &self.system.devices) == Verdict::Unknown
    }

    /// An input could not be opened, or a test-load tried nothing.
    pub fn is_unfinished(&self) -> bool {
        self.inventory.unreadable().next().is_some()
            || self
                .load
                .as_ref()
                .is_some_and(|load| load.attempts.is_empty())
    }

    /// For each piece of code in a format that kcheck does not read, its target if that is known.
    fn unread(&self) -> impl Iterator<Item = Option<&Target>> {
        let images = &self.inventory.images;
        let unsupported = self
            .inventory
            .problems
            .iter()
            .filter(|(_, fault)| matches!(fault, Fault::Unsupported(_)));
        unsupported.map(|(node, _)| {
            images
                .binary_search_by_key(node, |image| image.node)
                .ok()
                .map(|index| &images[index].target)
        })
    }

    /// With no `gpus`, unread code for any GPU counts.
    fn verdict_from(&self, errors: usize, gpus: &[Device]) -> Verdict {
        let matters =
            |target: &Target| gpus.is_empty() || gpus.iter().any(|gpu| target.suits(&gpu.target));
        let is_unread = self.unread().any(|target| target.is_none_or(matters));
        match errors {
            0 if is_unread || self.is_unfinished() => Verdict::Unknown,
            0 => Verdict::Pass,
            _ => Verdict::Fail,
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Unknown => "unknown",
        }
    }
}

/// Takes the names that `is_known` accepts out of `finding`, and says whether any of it is left.
fn drop_symbols(
    finding: &mut Finding,
    why: &str,
    is_known: impl Fn(crate::names::NameId) -> bool,
) -> bool {
    let before = finding.symbols.len();
    finding.symbols.retain(|&symbol| !is_known(symbol));
    if finding.symbols.len() < before {
        finding.details.push(format!(
            "not listed: {} {why}",
            crate::text::count(before - finding.symbols.len(), "name")
        ));
    }
    !finding.symbols.is_empty()
}
