//! Judges a run of a program by what it was seen to do.
//!
//! The other rules judge its files. `blame` then holds their findings against the calls that failed
//! and against the program's own error, and `explain` finds the reason for one call.

mod blame;
mod explain;
mod launch;
mod lookup;
mod site;

pub use self::blame::{blame, has_unplaced_failure};
pub(super) use self::explain::{JIT_VARIABLE, NOT_CODE, REFUSED, START_FAILED, UNREGISTERED};
pub(super) use self::launch::LAUNCH;
pub(super) use self::lookup::LOOKED_UP;
use super::{Context, Results, Rule};
use crate::base::wording::list;
use crate::model::{Case, Crash, Effect, Execution, Finding, Level};

pub const RULE: Rule = Rule {
    id: "program-failed",
    level: Level::Error,
    cases: &[&FAILED, &explain::OTHER_REASON],
    summary: "The program that was run has failed",
    levels: "Error. Only `kcheck run` applies it. It also tells of a call that failed for a reason \
        other than the code, such as a lack of memory or an earlier kernel's fault.",
    cause: "The cause is a call that was seen to fail, or a finding that fits the program's own \
        error. If there is neither, the program has failed for a reason of its own.",
    symptom: "An exit status other than 0, or a crash.",
    fix: "Fix the finding that it names. If it names none, send the output of `kcheck run --report` \
        to the program's authors.",
    command: "kcheck run -- COMMAND",
    check,
};

const FAILED: Case = Case::new("failed", Level::Error, Effect::SeenToFail).never_in_baseline();

fn check(context: &Context, results: &mut Results) {
    let Some(execution) = context.question.execution() else {
        return;
    };
    if execution.has_failed() {
        let message = format!("the program {}", execution.ending);
        let mut finding = Finding::new(&FAILED, message);
        // A parent often just hands its child's code on.
        let own = execution.ending.signal().and_then(|signal| signal.name);
        let tells_more = |it: &&Crash| it.file.is_some() || own != Some(&it.exception);
        let crashes = execution.crashes.iter().filter(tells_more).take(3);
        finding.details = Vec::from_iter(crashes.map(ToString::to_string));
        results.add(finding);
    }

    for doubt in doubts(context, execution) {
        results.ask_user(None, &doubt);
        for device in &context.devices {
            results.leave_undecided(None, device, &doubt);
        }
    }
}

/// Why a run in which nothing failed is no pass.
fn doubts(context: &Context, execution: &Execution) -> Vec<String> {
    let mut doubts = Vec::from_iter(execution.blind_spots.iter().map(ToString::to_string));
    if !execution.was_observed {
        let reason = "the program is static or set-user-ID, so kcheck cannot see its calls";
        doubts.extend(execution.blind_spots.is_empty().then(|| reason.into()));
    } else if execution.apis.is_empty() && !execution.has_failed() {
        doubts.push("the program made no call into a GPU runtime".into());
    } else if execution.loaded_modules + execution.launched_kernels == 0 && !execution.has_failed()
    {
        doubts.push("the program loaded no GPU code".into());
    }
    if let Some(signal) = execution.interruption.filter(|_| !execution.has_failed()) {
        doubts.push(format!("the program was interrupted by {signal}"));
    }

    // Where the calls were seen, they vouch for the files.
    let files = context.inventory.programs.files();
    let vanished = Vec::from_iter(files.filter(|file| file.has_vanished));
    if !vanished.is_empty() && execution.apis.is_empty() {
        let paths = list(vanished.iter().map(|file| file.path.display()), 3);
        doubts.push(format!(
            "the program loaded files that are not there now: {paths}"
        ));
    }
    doubts
}
