//! The result of `run`: how the program ended, and the cause before all else.

use std::io::{self, Write};

use super::findings::FindingList;
use super::page::{Page, TextOptions, style};
use crate::base::facts::Platform;
use crate::base::wording::{count, list};
use crate::judge::gate::{Outcome, Verdict};
use crate::judge::rules::program_failed;
use crate::model::{Execution, Finding, Level, Remedy, Runtime};
use crate::report::summary;

const MAX_FINDINGS: usize = 6;

pub fn program(out: &mut dyn Write, outcome: &Outcome, look: TextOptions) -> io::Result<()> {
    let Some(execution) = outcome.question.execution() else {
        return Ok(());
    };
    let mut page = Page::new(look);
    page.headed(
        style::BOLD,
        "kcheck: ",
        &format!("the program {}", execution.ending),
    );

    let is_shown = |finding: &&Finding| {
        look.shows_all || finding.level > Level::Note && adds_something(finding)
    };
    let findings = Vec::from_iter(outcome.summaries().filter(is_shown));
    if !findings.is_empty() {
        page.gap();
        draw_findings(&mut page, outcome, &findings);
        for runtime in used_runtimes(outcome, execution) {
            page.prose("", &summary::runtime_note(&runtime));
        }
    }

    super::draw_verdict(&mut page, outcome, &conclusion(outcome, execution));
    page.write(out)
}

/// What is told of failed calls while the program still runs.
pub fn failed_calls(
    out: &mut dyn Write,
    outcome: &Outcome,
    findings: &[&Finding],
    look: TextOptions,
) -> io::Result<()> {
    let mut page = Page::new(look);
    page.headed(
        style::BOLD,
        "kcheck: ",
        "a call has failed, and the program goes on",
    );
    draw_findings(&mut page, outcome, findings);
    page.write(out)
}

/// The runtimes that the program had, and not those that are merely installed.
fn used_runtimes(outcome: &Outcome, execution: &Execution) -> Vec<Runtime> {
    let loaded = outcome.inventory.programs.runtimes();
    let is_its_driver =
        |it: &Runtime| it.platform == Platform::Cuda && execution.apis.contains(&"CUDA");
    let mut runtimes = outcome.system.runtimes.clone();
    runtimes.retain(|runtime| loaded.contains(runtime) || is_its_driver(runtime));
    runtimes
}

/// The first line has said that the program failed, and the findings above say why.
fn adds_something(finding: &Finding) -> bool {
    finding.rule != program_failed::RULE.id || matches!(finding.fix[..], [Remedy::Other(_)])
}

fn draw_findings(page: &mut Page, outcome: &Outcome, findings: &[&Finding]) {
    let list = FindingList {
        outcome,
        look: page.look,
        room: usize::MAX,
        shows_notes: true,
    };
    page.capped(findings, MAX_FINDINGS, |page, finding| {
        page.append(list.draw_one(finding))
    });
}

fn conclusion(outcome: &Outcome, execution: &Execution) -> String {
    let apis = execution.apis.join(" and ");
    let calls = match execution.failed_calls.len() {
        _ if !execution.was_observed => "the program's calls could not be seen".into(),
        _ if execution.apis.is_empty() => "it made no call into a GPU runtime".into(),
        0 => format!("every recorded call into {apis} succeeded"),
        failed if outcome.summaries().all(|it| it.level == Level::Note) => {
            format!(
                "every recorded call into {apis} succeeded, but for {}",
                count(failed, "probe")
            )
        }
        failed => format!("{} failed", count(failed, "call")),
    };
    let has_errors = outcome
        .summaries()
        .any(|it| it.level == Level::Error && adds_something(it));

    match (outcome.verdicts.overall, outcome.cause) {
        (Verdict::Fail, Some("other")) if execution.was_stopped() => {
            format!("it was stopped; {calls}")
        }
        (Verdict::Fail, Some("other")) if !has_errors && execution.failed_calls.is_empty() => {
            format!("{calls}, and its error is not a GPU loader's")
        }
        (Verdict::Fail, Some("other")) if execution.failed_calls.is_empty() => {
            "the cause is not in loading GPU code".into()
        }
        (Verdict::Fail, Some("other")) => format!("the cause is not in loading GPU code; {calls}"),
        (Verdict::Fail, Some("unknown")) => format!("the cause is not known; {calls}"),
        (Verdict::Fail, Some(rule)) if execution.failed_calls.is_empty() => {
            format!("the cause is {rule}")
        }
        (Verdict::Fail, Some(rule)) => format!("the cause is {rule}; {calls}"),
        (Verdict::Fail, None) => format!("a finding was denied; {calls}"),
        (Verdict::Unknown, _) => {
            let mut doubts =
                Vec::from_iter(outcome.skipped.iter().map(|skip| skip.reason.as_str()));
            doubts.dedup();
            if doubts.is_empty() {
                format!("no GPU is known; {calls}")
            } else {
                doubts.join("; ")
            }
        }
        (Verdict::Pass | Verdict::Accepted, _) => {
            let launches = match execution.launched_kernels {
                0 => String::new(),
                kernels => format!(" and launched {}", count(kernels, "kernel")),
            };
            let modules = count(execution.loaded_modules, "module");
            let gpus = list(outcome.system.distinct_devices(), 2);
            format!("{calls}; it loaded {modules}{launches} on {gpus}")
        }
    }
}
