//! Turns what the rules found into a verdict: levels, exceptions and the baseline.

pub mod baseline;
mod exceptions;
mod levels;
mod verdict;

use std::cmp::Reverse;

use self::baseline::Baseline;
pub use self::verdict::{GpuVerdict, Verdict, Verdicts};
use crate::config::{Config, Exception, Levels};
use crate::model::{Finding, Inventory, Level, LoadResults, Skip, System};
use crate::names::NameId;
use crate::rules::{self, Context, Results};
use crate::target::Gpu;
use crate::wording::count;

/// What is judged: the code, the GPUs and runtimes, and what a test-load did.
pub struct Subject {
    pub inventory: Inventory,
    pub system: System,
    pub load: Option<LoadResults>,
}

/// What the user accepts and what they do not.
#[derive(Default)]
pub struct Policy {
    pub config: Config,
    /// The levels from the command line, which take precedence over those of the config.
    pub flags: Levels,
    pub baseline: BaselineUse,
}

#[derive(Default)]
pub enum BaselineUse {
    #[default]
    None,
    Apply(Baseline),
    /// Make a baseline that accepts the present findings, and apply it.
    Record,
}

/// All that a report shows.
pub struct Outcome {
    pub inventory: Inventory,
    pub system: System,
    pub load: Option<LoadResults>,
    pub verdicts: Verdicts,
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skip>,
    /// How many findings the exceptions removed.
    pub excepted: usize,
    /// How many findings the baseline removed.
    pub baselined: usize,
    /// How many entries of the baseline matched nothing.
    pub stale_entries: usize,
    /// The baseline that was recorded, if that was asked for.
    pub new_baseline: Option<Baseline>,
}

pub fn judge(subject: Subject, policy: &Policy) -> Outcome {
    let Subject {
        inventory,
        system,
        load,
    } = &subject;
    let config = &policy.config;
    let context = Context::new(inventory, system, config.budgets, load.as_ref());
    let Results {
        mut findings,
        mut skipped,
    } = rules::run(&context);

    let found = findings.len();
    let unused = exceptions::apply(&config.exceptions, inventory, &mut findings);
    let excepted = found - findings.len();
    for exception in unused {
        if could_have_matched(exception, &subject, config, &skipped) {
            findings.push(rules::unused_exception::finding(exception));
        }
    }

    levels::apply(policy, &mut findings, &mut skipped);
    findings.sort_by_key(|finding| Reverse(finding.level));

    let mut new_baseline = None;
    let baseline = match &policy.baseline {
        BaselineUse::None => None,
        BaselineUse::Apply(baseline) => Some(baseline),
        BaselineUse::Record => Some(&*new_baseline.insert(Baseline::of(inventory, &findings))),
    };
    let before_baseline = findings.len();
    let stale_entries = baseline.map_or(0, |baseline| baseline.subtract(inventory, &mut findings));

    Outcome {
        verdicts: Verdicts::of(&subject, &findings),
        baselined: before_baseline - findings.len(),
        inventory: subject.inventory,
        system: subject.system,
        load: subject.load,
        findings,
        skipped,
        excepted,
        stale_entries,
        new_baseline,
    }
}

/// An exception for something that was not checked in this run may well be needed in another.
fn could_have_matched(
    exception: &Exception,
    subject: &Subject,
    config: &Config,
    skipped: &[Skip],
) -> bool {
    // A test-load judges only the local GPUs.
    let is_partial = subject.load.is_some() || subject.inventory.unreadable().next().is_some();
    if is_partial || skipped.iter().any(|skip| skip.rule == exception.rule) {
        return false;
    }

    let was_judged = |gpu: &Gpu| {
        subject
            .system
            .devices
            .iter()
            .any(|device| gpu.matches(&device.gpu))
    };
    match &exception.gpu {
        Some(gpu) => was_judged(gpu),
        None => config.gpus.iter().all(was_judged),
    }
}

impl Outcome {
    pub fn count(&self, level: Level) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    }
}

/// Takes the names that `is_known` accepts out of `finding`, and says whether any of it is left.
fn drop_symbols(finding: &mut Finding, why: &str, is_known: impl Fn(NameId) -> bool) -> bool {
    let before = finding.symbols.len();
    finding.symbols.retain(|&symbol| !is_known(symbol));

    let dropped = before - finding.symbols.len();
    if dropped > 0 {
        finding
            .details
            .push(format!("not listed: {} {why}", count(dropped, "name")));
    }
    !finding.symbols.is_empty()
}
