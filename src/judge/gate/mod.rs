//! Turns what the rules found into a verdict: levels, exceptions and the baseline.

pub mod baseline;
mod causes;
mod exceptions;
mod levels;
mod relations;
mod verdict;

use std::cmp::Reverse;

use self::baseline::Baseline;
pub use self::causes::Cause;
use self::exceptions::{AcceptedSkips, Unused};
pub use self::verdict::{PackageVerdicts, Verdict, Verdicts};
use crate::base::names::NameId;
use crate::base::target::Gpu;
use crate::base::wording::count;
use crate::judge::config::{Config, Exception, Levels};
use crate::judge::provenance::{Provenance, Redact};
use crate::judge::rules::{self, Context, OpenChoices, Results, TermsByPackage};
use crate::model::{Finding, Inventory, Level, LoadResults, Question, Skip, Subject, System};

/// What the user accepts and what they do not.
#[derive(Default)]
pub struct Policy {
    pub config: Config,
    /// The levels from the command line, which take precedence over those of the config.
    pub flags: Levels,
    pub baseline: BaselineUse,
    pub open_choices: OpenChoices,
    /// Work out what each package supports, even with no record to hold it to.
    pub assesses_support: bool,
    /// For a bug report, what to do to the names that the judging looks up on this machine.
    pub redact: Option<Box<Redact>>,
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
    pub question: Question,
    pub inventory: Inventory,
    pub system: System,
    pub load: Option<LoadResults>,
    /// What each package was judged by, and what it supports if that was assessed.
    pub terms: TermsByPackage,
    pub verdicts: Verdicts,
    /// Why a program that was run has failed: the id of a rule, `other` or `unknown`.
    pub cause: Option<&'static str>,
    /// One for each fault of each file on each GPU, the gravest first.
    pub findings: Vec<Finding>,
    /// The same findings, merged for people to read.
    pub causes: Vec<Cause>,
    /// The findings that the exceptions removed, and then those that the baseline did.
    pub accepted: Vec<Finding>,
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

pub fn judge(mut subject: Subject, policy: &Policy) -> Outcome {
    let mut terms = rules::settle_terms(&mut subject, &policy.config, &policy.open_choices);
    if policy.assesses_support || !policy.config.records.is_empty() && subject.load.is_none() {
        rules::support::assess(&subject, &mut terms, &policy.config);
    }
    let Subject {
        inventory, system, ..
    } = &subject;
    let config = &policy.config;
    let context = Context::new(&subject, &terms, config);
    let mut results = rules::run(rules::ALL, &context);
    relations::name_causes(inventory, &mut results.findings);
    let cause = rules::program_failed::blame(&context, &mut results);
    let Results {
        mut findings,
        mut skipped,
    } = results;
    let accepted_skips = exceptions::accept_skips(config, &subject, &mut skipped);
    let gaps = verdict::gaps(&subject, &findings, &skipped);

    levels::apply(policy, &mut findings, &mut skipped);
    let mut accepted = apply_exceptions(&subject, policy, &skipped, &mut findings, accepted_skips);
    let excepted = accepted.len();

    let new_baseline =
        matches!(policy.baseline, BaselineUse::Record).then(|| Baseline::of(inventory, &findings));
    let baseline = match &policy.baseline {
        BaselineUse::Apply(baseline) => Some(baseline),
        BaselineUse::None | BaselineUse::Record => new_baseline.as_ref(),
    };
    let mut stale_entries = 0;
    if let Some(baseline) = baseline {
        stale_entries = baseline.subtract(inventory, &system.devices, &mut findings, &mut accepted);
        relations::accept_consequences(inventory, &mut findings, &mut accepted);
    }

    relations::drop_explained_losses(inventory, &mut findings);
    let new_warnings = rules::support_lost::new_warnings(&context, &findings);
    for finding in new_warnings {
        findings.extend(levels::adjust(policy, finding));
    }
    sort_by_level(&mut findings);
    drop(context);

    let mut causes = causes::merge(inventory, system, &findings);
    let mut provenance = Provenance::new(inventory, system, policy.redact.as_deref());
    let summaries = causes.iter_mut().map(|cause| &mut cause.summary);
    for finding in findings.iter_mut().chain(summaries) {
        provenance.annotate(finding);
    }

    let verdicts = Verdicts::of(&subject, &terms, gaps, &accepted, &findings, &causes);
    Outcome {
        verdicts,
        cause,
        terms,
        question: subject.question,
        inventory: subject.inventory,
        system: subject.system,
        load: subject.load,
        findings,
        causes,
        skipped,
        excepted,
        baselined: accepted.len() - excepted,
        accepted,
        stale_entries,
        new_baseline,
    }
}

/// Returns the findings that the exceptions accept, and adds one for each exception that is unused.
fn apply_exceptions(
    subject: &Subject,
    policy: &Policy,
    skipped: &[Skip],
    findings: &mut Vec<Finding>,
    skips: AcceptedSkips,
) -> Vec<Finding> {
    let mut excepted = exceptions::apply(&policy.config, subject, findings, skips.used);
    excepted.accepted.extend(skips.findings);
    relations::accept_consequences(&subject.inventory, findings, &mut excepted.accepted);

    for Unused {
        exception,
        is_path_present,
    } in excepted.unused
    {
        if could_have_matched(exception, subject, &policy.config, skipped) {
            let finding =
                rules::unused_exception::finding(exception, is_path_present, &subject.system);
            findings.extend(levels::adjust(policy, finding));
        }
    }
    sort_by_level(findings);
    excepted.accepted
}

/// The gravest first. A plain stable sort would take a second copy of all findings.
fn sort_by_level(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| Reverse(finding.level));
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

    let devices = &subject.system.devices;
    let was_judged = |gpu: &Gpu| devices.iter().any(|device| gpu.matches(&device.gpu));
    match &exception.gpu {
        Some(gpu) => was_judged(gpu),
        None => config.gpus.iter().all(was_judged),
    }
}

impl Outcome {
    /// Takes out what was judged, so that it can be judged again.
    pub fn take_subject(&mut self) -> Subject {
        Subject {
            question: std::mem::take(&mut self.question),
            inventory: std::mem::take(&mut self.inventory),
            system: std::mem::take(&mut self.system),
            load: self.load.take(),
        }
    }

    /// One finding for each cause, the gravest first.
    pub fn summaries(&self) -> impl Iterator<Item = &Finding> {
        self.causes.iter().map(|cause| &cause.summary)
    }

    /// How many causes have this level.
    pub fn count(&self, level: Level) -> usize {
        self.summaries()
            .filter(|finding| finding.level == level)
            .count()
    }
}

/// Takes the names that `is_known` accepts out of `finding`. If that would leave none, it is left whole.
fn drop_symbols(finding: &mut Finding, why: &str, is_known: impl Fn(NameId) -> bool) -> Remainder {
    let mut unknown = finding.symbols.clone();
    unknown.retain(|&symbol| !is_known(symbol));

    let dropped = finding.symbols.len() - unknown.len();
    if dropped == 0 {
        return Remainder::Something;
    }
    if unknown.is_empty() {
        return Remainder::Nothing;
    }
    finding.symbols = unknown;
    finding
        .details
        .push(format!("not listed: {} {why}", count(dropped, "name")));
    Remainder::Something
}

/// What is left of a finding once its accepted parts are taken out.
#[derive(PartialEq)]
enum Remainder {
    Nothing,
    Something,
}
