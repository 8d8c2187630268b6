//! Finds the reason for one failed call: in the call's own facts, or among the findings on its code.

use super::site::Site;
use super::{launch, lookup};
use crate::base::facts::errors::{self, Family, Topic};
use crate::base::names::shorten::cut;
use crate::base::target::Fit;
use crate::judge::diagnosis::diagnose;
use crate::judge::rules::{compile_failed, isa_mismatch, kernel_dropped, load_failed};
use crate::model::jit;
use crate::model::{Case, CodeSource, Effect, Failure, Finding, Level, NodeId, Step, log_lines};

const fn seen(id: &'static str) -> Case {
    Case::new(id, Level::Error, Effect::SeenToFail).never_in_baseline()
}

pub const START_FAILED: Case = seen("start-failed-in-program");
pub const JIT_VARIABLE: Case = seen("jit-variable");
pub const NOT_CODE: Case = seen("not-code");
pub const UNREGISTERED: Case = seen("unregistered");
pub const REFUSED: Case = seen("refused");
pub const OTHER_REASON: Case = seen("other-reason");

/// The rules whose findings are about the machine, and can keep a runtime from starting.
pub const OF_THE_MACHINE: [&str; 3] = ["gpu-unavailable", "unsupported-gpu", "bad-override"];
/// The rules whose findings are about the kernels that they name, and not about a whole module.
const OF_SINGLE_KERNELS: [&str; 5] = [
    "resource-limit",
    "missing-device-symbol",
    "entry-point-mismatch",
    "long-name",
    "missing-feature",
];
const MAX_LOG_LINES: usize = 4;

pub enum Reason {
    /// The index of a finding that a rule has made.
    Known(usize),
    New(Box<Finding>),
}

/// `suspects` are the rules that fit the program's own error.
pub fn explain(site: &Site, findings: &[Finding], suspects: &[&str]) -> Reason {
    let new = |finding| Reason::New(Box::new(finding));
    let known = || known_fault(site, findings, suspects).map(Reason::Known);
    if site.call.step == Step::Start || is_first_suspect(site, "gpu-unavailable") {
        return known()
            .unwrap_or_else(|| new(other_reason(site).unwrap_or_else(|| start_failed(site))));
    }

    let own = launch::explain(site)
        .or_else(|| jit_variable(site))
        .or_else(|| unregistered(site));
    if let Some(reason) = own.map(new).or_else(known) {
        return reason;
    }
    let checks: &[fn(&Site) -> Option<Finding>] = match topic(site) {
        Some(topic) if topic.id != "bad-call" && site.call.step != Step::Compile => &[other_reason],
        _ => &[
            compiler_error,
            no_code,
            not_code,
            missing_name,
            other_reason,
        ],
    };
    new(checks
        .iter()
        .find_map(|check| check(site))
        .unwrap_or_else(|| refusal(site)))
}

fn is_first_suspect(site: &Site, rule: &str) -> bool {
    site.suspects().first().is_some_and(|first| first == rule)
}

/// The kind of failure that the status most likely is, unless that is a matter of GPU code.
fn topic(site: &Site) -> Option<&'static Topic> {
    errors::topic(site.suspects().first()?)
}

/// The finding that fits the call best: one that names its kernel, or else its status.
fn known_fault(site: &Site, findings: &[Finding], suspects: &[&str]) -> Option<usize> {
    let names = &site.context.inventory.names;
    let symbol = site.call.symbol.as_ref().map(String::as_bytes);
    // HIP calls a bundle without code for the GPU an invalid value, so that status rules out nothing.
    let has_other_reason = topic(site).is_some_and(|topic| topic.id != "bad-call");

    let rank = |(index, finding): (usize, &Finding)| {
        let names_it = finding
            .symbols
            .iter()
            .any(|&name| Some(names.bytes(name)) == symbol);
        let position = site.suspects().iter().position(|rule| rule == finding.rule);
        let is_about_others =
            OF_SINGLE_KERNELS.contains(&finding.rule) && symbol.is_some() && !names_it;
        let is_on_its_gpu = site.devices.is_empty()
            || finding.gpu.is_none()
            || site
                .devices
                .iter()
                .any(|device| finding.affects(&device.gpu));
        // A note or a warning is common in healthy code, so it needs more than its place.
        let fits = position.is_some()
            || (!has_other_reason && (names_it || finding.own_level == Level::Error));

        let is_here = finding.case.effect == Effect::Fails && is_about_call(site, finding) && fits;
        // A runtime that dies as it starts may do so over any code that was registered with it.
        let is_fatal_anywhere = site.call.failure == Failure::Crash
            && finding.own_level > Level::Note
            && suspects.contains(&finding.rule);
        let is_candidate = (is_here && !is_about_others || is_fatal_anywhere) && is_on_its_gpu;
        let order = (
            !is_here,
            !names_it,
            finding.own_level != Level::Error,
            position.unwrap_or(usize::MAX),
        );
        is_candidate.then_some((order, index))
    };
    findings
        .iter()
        .enumerate()
        .filter_map(rank)
        .min()
        .map(|(_, index)| index)
}

/// Whether the finding is about the call's code, that code's cache entry, or the whole process.
fn is_about_call(site: &Site, finding: &Finding) -> bool {
    let inventory = site.context.inventory;
    if OF_THE_MACHINE.contains(&finding.rule) {
        let is_start = site.call.step == Step::Start || is_first_suspect(site, "gpu-unavailable");
        let is_blocked = site.devices.is_empty() && !site.context.system.obstacles.is_empty();
        return is_start || is_blocked || finding.rule == "bad-override";
    }
    if finding.places.is_empty() {
        return finding.rule == "runtime-conflict" && site.call.failure == Failure::Crash;
    }

    let overlaps = |place| site.node.is_some_and(|node| inventory.overlap(place, node));
    let folder = |node: NodeId| inventory.outermost(node).origin.as_ref()?.path.parent();
    let is_its_entry =
        |place| inventory.is_cache_entry(place) && folder(place) == site.node.and_then(folder);
    finding
        .places
        .iter()
        .any(|&place| overlaps(place) || is_its_entry(place))
}

/// The catalogue's advice on the call's status.
fn advice(site: &Site) -> Option<String> {
    let diagnosis = diagnose(site.call.status_name()?, Some(site.context.system));
    diagnosis.causes.first()?.advice()
}

fn start_failed(site: &Site) -> Finding {
    let call = site.call;
    let mut finding = Finding::new(&START_FAILED, format!("{} could not open a GPU", call.api));
    let variables = site
        .context
        .question
        .execution()
        .and_then(|it| it.variables.as_ref());
    for (name, value) in variables.into_iter().flat_map(|variables| variables.iter()) {
        let (name, value) = (name.to_string_lossy(), value.display());
        if name.contains("VISIBLE") || name.contains("OVERRIDE") || name.contains("MASK") {
            finding
                .details
                .push(format!("the process had {name}={value}"));
        }
    }
    finding.fix(advice(site).unwrap_or("run 'kcheck doctor' with the same variables".into()))
}

/// A status such as a lack of memory says nothing about the code.
fn other_reason(site: &Site) -> Option<Finding> {
    let topic = topic(site)?;
    let mut finding = Finding::new(&OTHER_REASON, describe_topic(topic));
    if topic.id == "kernel-fault" {
        let note = "this call only met the error, which is that of an earlier kernel";
        finding.details.push(note.into());
    }
    Some(finding.fix(advice(site).unwrap_or(topic.fix.clone())))
}

pub fn describe_topic(topic: &Topic) -> String {
    let mut summary = topic.summary.clone();
    summary[..1].make_ascii_lowercase();
    format!("{summary}, which is no fault in how the code loads")
}

fn jit_variable(site: &Site) -> Option<Finding> {
    const NO_BINARY_FOR_GPU: i64 = 209;
    const JIT_DISABLED: i64 = 223;

    let variables = site.context.question.execution()?.variables.as_ref()?;

    let status = site
        .call
        .status()
        .filter(|_| site.call.family == Some(Family::Cuda))?;
    let gpu = site.gpu_name();

    let forbidding = jit::first_set(jit::FORBID_PTX, variables);
    let forcing = jit::first_set(jit::FORCE_PTX, variables);
    let has_machine_code = site.bundles.iter().any(|&bundle| {
        let mut choices = site
            .devices
            .iter()
            .filter_map(|it| site.context.choose(bundle, &it.gpu));
        choices.any(|choice| !matches!(choice.fit, Fit::Compiled(_)))
    });
    let (name, why) = match (forbidding, forcing) {
        (Some(name), _) if status == JIT_DISABLED => (
            name,
            format!("forbids the JIT, and the code for {gpu} is only PTX"),
        ),
        (_, Some(name)) if status == NO_BINARY_FOR_GPU && has_machine_code => (
            name,
            format!("makes the driver ignore the code for {gpu}, and no PTX suits it"),
        ),
        _ => return None,
    };
    Some(
        site.finding(&JIT_VARIABLE, format!("{name} {why}"))
            .fix(format!("unset {name}")),
    )
}

fn unregistered(site: &Site) -> Option<Finding> {
    site.call.has_source(CodeSource::Unregistered).then(|| {
        site.finding(
            &UNREGISTERED,
            "the kernel or variable was never registered with the runtime",
        )
        .detail("its file's constructor has not run, or the address is not that of a kernel")
        .fix("link the file with hipcc and keep its .init_array, and use no kernel before main")
    })
}

fn compiler_error(site: &Site) -> Option<Finding> {
    let call = site.call;
    if call.step != Step::Compile || call.status().is_none() {
        return None;
    }
    let message = format!("{} could not compile the program's kernels", call.api);
    let text = format!("{} {}\n{}", call.api, call.options.join(" "), call.log);
    let mut finding = compile_failed::finding(message, &diagnose(&text, Some(site.context.system)));
    finding.log = error_lines(&call.log);
    Some(finding.at(site.node))
}

/// The rule passes over a file for which a sibling covers, but this is the one that was loaded.
fn no_code(site: &Site) -> Option<Finding> {
    let (context, device) = (site.context, site.devices.first()?);
    let place = site.node?;
    let is_lacking = !site.bundles.is_empty() && site.images().is_empty();
    is_lacking.then(|| isa_mismatch::of_bundles(context, place, &site.bundles, device))
}

fn not_code(site: &Site) -> Option<Finding> {
    let call = site.call;
    let code = call
        .code
        .as_ref()
        .filter(|code| code.offset.is_none() && site.bundles.is_empty())?;
    let Some(size) = code.file_size else {
        return (call.step == Step::Load).then(|| {
            site.finding(
                &REFUSED,
                "the file that the program tried to load is not there",
            )
            .fix("check the path; a relative one starts at the process's own folder")
        });
    };

    let message = match (size, code.is_in_memory()) {
        (0, false) => "the file that the program loaded is empty",
        (_, false) => "the file that the program loaded holds no GPU code",
        (0, true) => "the program loaded a buffer that starts with a zero, or is no valid memory",
        (_, true) => "the bytes that the program loaded are no GPU code",
    };
    let mut finding = site.finding(&NOT_CODE, message);
    finding.log = error_lines(&call.log);
    Some(finding.fix("build or copy the code again, and see that all of it is read"))
}

fn missing_name(site: &Site) -> Option<Finding> {
    let is_lookup = matches!(site.call.step, Step::Kernel | Step::Symbol);
    let is_registered = site.call.has_source(CodeSource::Registered);
    (is_lookup || is_registered).then(|| lookup::explain(site))?
}

/// All that can be said is what the runtime said.
fn refusal(site: &Site) -> Finding {
    let call = site.call;
    let api = call.api;
    let is_not_found = site
        .suspects()
        .iter()
        .any(|rule| rule == kernel_dropped::RULE.id);
    let mut finding = match (call.failure, call.step) {
        (Failure::Crash, _) => {
            site.finding(&load_failed::CRASH, format!("the program died in {api}"))
        }
        (Failure::Hang, _) => site.finding(&load_failed::CRASH, format!("a call into {api} hangs")),
        (_, Step::Kernel) if is_not_found && site.kernel().is_some() => {
            let message = format!("{api} loaded the code, but does not find a kernel that it has");
            site.finding(&kernel_dropped::LOOKUP, message)
        }
        (_, Step::Kernel | Step::Symbol) if is_not_found && site.bundles.is_empty() => {
            let name = call.readable_symbol().unwrap_or_default();
            return site
                .finding(
                    &lookup::LOOKED_UP,
                    format!("the code has nothing called {name}"),
                )
                .fix("check the name against the kernels' source");
        }
        (_, Step::Launch | Step::Setup) => {
            site.finding(&REFUSED, format!("{api} refused a launch"))
        }
        _ => site.finding(
            &load_failed::MODULE,
            format!("{api} could not load the code"),
        ),
    };

    finding.log = error_lines(&call.log);
    if call.code.as_ref().is_some_and(|code| code.is_late) {
        return finding
            .detail("its library was opened after the runtime had started, and a runtime may miss such kernels")
            .fix("import or open that library before anything uses the GPU");
    }
    let unexplained = "nothing in the code explains it; send the output of 'kcheck run --report \
        FILE --zip FILE --with-images' to its authors";
    finding.fix(advice(site).unwrap_or(unexplained.into()))
}

/// The lines of a compiler's log that state an error or, if none does, its first.
fn error_lines(log: &str) -> Vec<String> {
    const MAX_WIDTH: usize = 400;
    let lines = || log_lines(log).map(|line| cut(line.trim(), MAX_WIDTH));
    let errors = lines().filter(|line| line.to_lowercase().contains("error:"));
    let errors = Vec::from_iter(errors.take(MAX_LOG_LINES));
    if errors.is_empty() {
        lines().take(1).collect()
    } else {
        errors
    }
}
