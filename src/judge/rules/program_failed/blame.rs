//! Decides which finding is the cause of a program's failure, and how grave the others are.
//!
//! Blame needs evidence: a call that was seen to fail, or a finding that fits the program's own
//! error. A fault in code that the program never asked for is at most a warning.

use std::cmp::Reverse;

use super::explain::{self, OF_THE_MACHINE, OTHER_REASON, Reason};
use super::site::Site;
use super::{FAILED, RULE};
use crate::base::facts::errors::{self, Weight};
use crate::base::facts::libraries;
use crate::base::wording::count;
use crate::judge::diagnosis::{Diagnosis, diagnose};
use crate::judge::rules::{self, Context, Results, compile_failed, gpu_unavailable};
use crate::model::{
    CodeSource, Effect, Execution, FailedCall, Failure, Finding, Level, NodeId, Remedy, Step,
    System, log_lines,
};

const OTHER: &str = "other";
const UNKNOWN: &str = "unknown";
/// The rules that a runtime has proved wrong, or needless, by taking a module.
const ANSWERED_BY_A_LOAD: [&str; 7] = [
    "isa-mismatch",
    "partial-coverage",
    "malformed",
    "unsupported",
    "runtime-too-old",
    "runtime-mismatch",
    "stale-cache-entry",
];

/// What the program said as it failed.
struct Complaint {
    diagnosis: Diagnosis,
    /// The rules that fit its error, the likeliest first.
    suspects: Vec<&'static str>,
}

/// A finding for which there is evidence.
struct Proof {
    index: usize,
    level: Level,
    /// The program's failure follows from it.
    is_fatal: bool,
    calls: usize,
}

/// Whether something has gone wrong that any of the program's libraries may be behind.
pub fn has_unplaced_failure(execution: &Execution) -> bool {
    let is_unplaced = |call: &FailedCall| call.failure == Failure::Crash;
    let is_suspicious = execution.has_failed() && execution.failed_calls.is_empty();
    execution.failed_calls.iter().any(is_unplaced)
        || !execution.crashes.is_empty()
        || is_suspicious && !Complaint::of(execution, None).suspects.is_empty()
}

/// Sets the findings' levels by the evidence, and puts the cause first. Returns the cause, if the
/// program has failed or an error was found: a rule's id, `other` or `unknown`.
pub fn blame(context: &Context, results: &mut Results) -> Option<&'static str> {
    let execution = context.question.execution()?;
    let complaint = Complaint::of(execution, Some(context.system));
    let findings = &mut results.findings;
    if execution
        .failed_calls
        .iter()
        .any(|call| call.step == Step::Compile)
    {
        // The compiler's own log says more than what the program printed of it.
        findings.retain(|finding| finding.rule != compile_failed::RULE.id);
    }

    let mut proofs = explain_calls(context, execution, &complaint, findings);
    if !proofs.iter().any(|proof| proof.is_fatal) {
        proofs.extend(fitting_finding(&complaint, findings));
    }
    proofs.sort_by_key(|proof| (!proof.is_fatal, Reverse(proof.level)));

    let proven = proofs.first().filter(|proof| proof.level == Level::Error);
    let proven = proven.map(|proof| &findings[proof.index]);
    let cause = match proven {
        Some(finding) if finding.case == &OTHER_REASON => Some(OTHER),
        Some(finding) => Some(finding.rule),
        None => execution
            .has_failed()
            .then(|| complaint.cause(context, execution)),
    };
    let blamed_rule = proven.map(|finding| finding.rule);

    for (index, finding) in findings.iter_mut().enumerate() {
        if finding.case == &FAILED {
            complaint.describe(finding, blamed_rule, cause);
            continue;
        }
        finding.level = match proofs.iter().find(|proof| proof.index == index) {
            Some(proof) => proof.level,
            None if cause.is_some_and(|cause| cause != UNKNOWN) => Level::Note,
            None => level_without_evidence(context, execution, finding),
        };
        finding.own_level = finding.level;
    }

    let rank = |index| proofs.iter().position(|proof| proof.index == index);
    let mut ranked = Vec::from_iter(findings.drain(..).enumerate());
    ranked.sort_by_key(|&(index, _)| rank(index).unwrap_or(usize::MAX));
    findings.extend(ranked.into_iter().map(|(_, finding)| finding));

    // What the files leave open, the calls have settled.
    results.skipped.retain(|skip| skip.rule == RULE.id);
    cause
}

/// Finds a finding for each failed call, or adds one.
fn explain_calls(
    context: &Context,
    execution: &Execution,
    complaint: &Complaint,
    findings: &mut Vec<Finding>,
) -> Vec<Proof> {
    let of_rules = findings.len();
    let mut proofs: Vec<Proof> = Vec::new();
    for (number, call) in execution.failed_calls.iter().enumerate() {
        let site = Site::of(context, call);
        let is_fatal = complaint.follows_from(execution, &site);
        let level = if is_fatal {
            Level::Error
        } else {
            level_if_survived(execution, call)
        };

        // A program that ignores a failure goes on with a handle that is none.
        let is_sequel = call.code.is_none()
            && call.step != Step::Start
            && site.suspects().iter().any(|suspect| suspect == "bad-call");
        let index = match proofs.last() {
            Some(earlier) if is_sequel => earlier.index,
            _ => match explain::explain(&site, &findings[..of_rules], &complaint.suspects) {
                Reason::Known(index) => index,
                Reason::New(finding) => add(&site, *finding, findings),
            },
        };

        if let Some(proof) = proofs.iter_mut().find(|proof| proof.index == index) {
            proof.level = proof.level.max(level);
            proof.is_fatal |= is_fatal;
            proof.calls += 1;
        } else {
            findings[index].seen = Some(call.to_string());
            findings[index].call = Some(number);
            proofs.push(Proof {
                index,
                level,
                is_fatal,
                calls: 1,
            });
        }
    }

    for proof in proofs.iter().filter(|proof| proof.calls > 1) {
        let more = count(proof.calls - 1, "more call");
        *findings[proof.index].seen.get_or_insert_default() += &format!(", and {more} failed");
    }
    proofs
}

/// Returns the index of `finding`, or of an earlier one that says the same.
fn add(site: &Site, mut finding: Finding, findings: &mut Vec<Finding>) -> usize {
    let mut declaring = rules::ALL.iter().filter(|rule| {
        let mut cases = rule.cases.iter();
        cases.any(|&case| case == finding.case)
    });
    finding.rule = declaring.next().map_or(RULE.id, |rule| rule.id);
    finding.affected = site
        .devices
        .iter()
        .map(|device| device.gpu.clone())
        .collect();

    let is_same = |known: &Finding| {
        (known.case, &known.message, &known.places, &known.log)
            == (
                finding.case,
                &finding.message,
                &finding.places,
                &finding.log,
            )
    };
    findings.iter().position(is_same).unwrap_or_else(|| {
        findings.push(finding);
        findings.len() - 1
    })
}

/// The level of a failed call that did not end the program.
fn level_if_survived(execution: &Execution, call: &FailedCall) -> Level {
    const SHUTTING_DOWN: &str = "CUDA_ERROR_DEINITIALIZED";

    let is_registered = call.has_source(CodeSource::Registered);
    let has_used_gpu = execution.launched_kernels > 0 || call.is_followed_by_success;
    // CUDA's runtime looks a kernel up when it is first launched, and goes no further if that fails.
    // NVIDIA's own libraries try kernels in that way to choose among them.
    let owner = call.code.as_ref().and_then(|code| code.path.file_name());
    let is_chooser =
        owner.is_some_and(|it| libraries::chooses_kernels_by_gpu(&it.to_string_lossy()));
    let is_for_launch = is_registered && call.api == "CUDA" && !loads_eagerly(execution);

    match call.step {
        _ if call.status().is_none() => Level::Warning,
        _ if is_chooser || call.status_name() == Some(SHUTTING_DOWN) => Level::Note,
        Step::Launch if !call.has_also_worked => Level::Error,
        Step::Kernel if is_for_launch && !call.has_also_worked => Level::Error,
        // Healthy programs probe for runtimes, for headers and for optional symbols.
        Step::Start | Step::Compile if has_used_gpu => Level::Note,
        Step::Symbol if !is_registered => Level::Note,
        _ => Level::Warning,
    }
}

/// Whether CUDA's runtime looks all kernels up as it starts, even those that are never launched.
fn loads_eagerly(execution: &Execution) -> bool {
    let variables = execution.variables.as_ref();
    variables.and_then(|it| it.text("CUDA_MODULE_LOADING")) == Some("EAGER")
}

/// The gravest finding of the likeliest rule that the program's error points at.
fn fitting_finding(complaint: &Complaint, findings: &[Finding]) -> Option<Proof> {
    let fit = |(index, finding): (usize, &Finding)| {
        let position = complaint
            .suspects
            .iter()
            .position(|&rule| rule == finding.rule)?;
        // A loaded library may keep the code as plain data, for which faults are only notes.
        let is_likely = finding.level > Level::Note
            || position == 0 && finding.case.level == Level::Error
            || complaint.diagnosis.weight <= Weight::Effect && finding.case.level == Level::Error;
        // A program that cannot open a GPU never gets as far as its code.
        let is_later = finding.rule != gpu_unavailable::RULE.id;
        is_likely.then_some((Reverse(finding.level), is_later, position, index))
    };
    let (.., index) = findings.iter().enumerate().filter_map(fit).min()?;
    Some(Proof {
        index,
        level: Level::Error,
        is_fatal: true,
        calls: 0,
    })
}

fn level_without_evidence(context: &Context, execution: &Execution, finding: &Finding) -> Level {
    let inventory = context.inventory;
    let is_in_library = |&place: &NodeId| {
        let root = inventory
            .outermost(place)
            .origin
            .as_ref()
            .map(|origin| &origin.root);
        inventory
            .programs
            .list
            .iter()
            .any(|program| Some(&program.root) == root)
    };
    // Triton's autotuner compiles kernels that it then finds too large, and goes on.
    let is_entry = |&place: &NodeId| inventory.is_cache_entry(place);

    let is_in_modules = !finding.places.is_empty() && !finding.places.iter().any(is_in_library);
    let is_of_machine = OF_THE_MACHINE.contains(&finding.rule) && finding.rule != "bad-override";
    let is_refuted = !execution.apis.is_empty()
        && (is_in_modules && ANSWERED_BY_A_LOAD.contains(&finding.rule)
            || is_of_machine
            || finding.case.effect == Effect::NotChecked);
    if is_refuted || finding.places.iter().any(is_entry) {
        Level::Note
    } else {
        finding.level.min(Level::Warning)
    }
}

impl Complaint {
    fn of(execution: &Execution, machine: Option<&System>) -> Self {
        let text = if execution.has_failed() {
            &execution.error_output
        } else {
            ""
        };
        // Windows's loader prints nothing, and ends the process with a code.
        let diagnosis = match execution.ending.signal() {
            Some(code) if !execution.crashes.is_empty() => {
                diagnose(&format!("{text}\n{code}"), machine)
            }
            _ => diagnose(text, machine),
        };

        // Words that many things can be behind count for nothing against calls that all succeeded.
        let is_vague = diagnosis.weight > Weight::Error;
        // OpenMP makes no call for code that it finds unsuitable, so some code has to have loaded.
        let is_refuted =
            is_vague && execution.loaded_modules > 0 && execution.failed_calls.is_empty();
        let mut suspects = Vec::from_iter(diagnosis.causes.iter().map(|cause| cause.id()));
        if is_refuted || diagnosis.cause() == OTHER {
            suspects.clear();
        }
        suspects.retain(|&suspect| suspect != OTHER);
        Self {
            diagnosis,
            suspects,
        }
    }

    /// Whether the program's failure follows from that of the call.
    fn follows_from(&self, execution: &Execution, site: &Site) -> bool {
        let call = site.call;
        if !execution.has_failed() {
            return false;
        }
        if call.status().is_none() {
            return true;
        }

        let mut causes = self.diagnosis.causes.iter();
        let has_same_cause = self.diagnosis.weight < Weight::Hint
            && causes.any(|cause| {
                site.suspects()
                    .iter()
                    .any(|suspect| suspect == cause.name())
            });
        let output = &execution.error_output;
        if has_same_cause || names_call(output, call) || quotes_status(output, call) {
            return true;
        }

        let is_silent_or_vague = self.diagnosis.cause() != OTHER
            && (execution.ending.signal().is_some() || may_be_about_gpu(output));
        is_silent_or_vague && !call.is_followed_by_success && !execution.was_stopped()
    }

    /// The cause, where no finding is to blame.
    fn cause(&self, context: &Context, execution: &Execution) -> &'static str {
        let has_loaded_nothing = execution.loaded_modules == 0 && execution.failed_calls.is_empty();
        // A runtime that has started may have passed over the code without a call, as OpenMP's does.
        let may_have_tried = execution.apis.is_empty() || may_be_about_gpu(&execution.error_output);
        let has_unseen_code =
            has_loaded_nothing && may_have_tried && !context.inventory.images.is_empty();
        let is_blind =
            !execution.was_observed || !execution.blind_spots.is_empty() || has_unseen_code;
        match self.suspects.first() {
            Some(rule) if self.diagnosis.weight < Weight::Hint => rule,
            _ if self.diagnosis.cause() == OTHER || execution.was_stopped() || !is_blind => OTHER,
            _ => UNKNOWN,
        }
    }

    /// Points the program's failure at its cause. Its own words stay out, since a report has them.
    fn describe(&self, failure: &mut Finding, blamed: Option<&'static str>, cause: Option<&str>) {
        let likeliest = self
            .diagnosis
            .causes
            .first()
            .filter(|it| Some(it.id()) == cause);
        match (blamed, likeliest) {
            (Some(rule), _) if rule == RULE.id => {}
            (Some(rule), _) => failure.fix = vec![Remedy::See(vec![rule])],
            (None, Some(likeliest)) => {
                let rule = rules::by_id(likeliest.id());
                failure.message = match likeliest.topic {
                    Some(topic) => explain::describe_topic(topic),
                    None => format!("the program's error points at {}", likeliest.id()),
                };
                failure.details.extend_from_slice(&likeliest.why);
                let page = rule.map(|rule| rule.fix.to_owned());
                failure
                    .fix
                    .extend(likeliest.advice().or(page).map(Remedy::from));
            }
            (None, None) if cause == Some(UNKNOWN) => {
                let advice = "nothing that kcheck saw explains it; 'kcheck run --report FILE' \
                    writes a report for the program's authors";
                failure.fix = vec![advice.into()];
            }
            (None, None) => {}
        }
    }
}

/// The end of an error output.
fn last_words(output: &str) -> String {
    const LINES: usize = 5;
    Vec::from_iter(log_lines(output).rev().take(LINES)).join(" ")
}

fn names_call(output: &str, call: &FailedCall) -> bool {
    let text = last_words(output).to_lowercase();
    text.contains(&call.function.to_lowercase())
}

/// Whether the output ends with the runtime's everyday words for the call's status. Their case
/// counts: CUDA says "invalid argument", and libc "Invalid argument".
fn quotes_status(output: &str, call: &FailedCall) -> bool {
    let code = call.family.zip(call.status());
    let Some((_, error)) = code.and_then(|(family, status)| errors::by_code(family, status)) else {
        return false;
    };
    // A launch has no result of its own, so a program may ask for its error some launches later.
    // But then the words alone prove too little, since other tools use them too.
    let text = last_words(output);
    let is_of_gpu_code = text.contains(".cu") || may_be_about_gpu(output);
    let may_be_meant = !call.is_followed_by_success || call.step == Step::Launch && is_of_gpu_code;
    may_be_meant && error.plain.iter().any(|words| text.contains(words))
}

/// False if the program has given a reason that has no word of GPUs or their code in it.
fn may_be_about_gpu(output: &str) -> bool {
    const WORDS: [&str; 19] = [
        "gpu", "cuda", "hip", "rocm", "hsa", "opencl", "sycl", "vulkan", "nvrtc", "ptx", "cubin",
        "device", "kernel", "shader", "launch", "load", "compil", "build", "triton",
    ];
    let text = last_words(output).to_lowercase();
    let has_number = text.split_whitespace().any(|word| {
        word.trim_matches(['(', ')', '-', '.'])
            .parse::<u32>()
            .is_ok()
    });
    text.is_empty()
        || WORDS.iter().any(|word| text.contains(word))
        || has_number && !text.contains("line ")
}
