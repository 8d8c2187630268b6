//! The document of `inspect`, `check`, `load` and `report`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;

use super::others::{Device, Runtime};
use super::probes::Probe;
use super::program::Program;
use super::symbols::{Image, Kernel, Variable};
use super::{SCHEMA, Stream};
use crate::base::facts;
use crate::judge::gate::{self, Outcome};
use crate::model::{self, Filter, Inventory};
use crate::report::listing::Listing;
use crate::report::remedies;

static EVERYTHING: LazyLock<Filter> = LazyLock::new(Filter::default);

/// From inspect, check, load, run, doctor and report.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Analysis<'a> {
    schema: u32,
    /// pass, fail, or unknown if there is no error and some code was not read or no GPU is known.
    verdict: &'static str,
    totals: Totals,
    targets: Vec<Target>,
    /// Those with device code.
    files: Stream<'a, File>,
    devices: Vec<Device<'a>>,
    runtimes: Vec<Runtime<'a>>,
    /// One for each different GPU.
    verdicts: Vec<Verdict>,
    /// The archives, Python distributions and other paths among the inputs.
    packages: Vec<Package<'a>>,
    /// The gravest first. A fault has one for each file and GPU; see their cause.
    findings: Stream<'a, Finding<'a>>,
    /// The findings that an exception or the baseline removed.
    accepted: Stream<'a, Finding<'a>>,
    /// Rules that were not applied, wholly or to one file.
    skipped: Vec<Skip<'a>>,
    unreadable: Vec<Unreadable<'a>>,
    /// How many findings the config's exceptions removed.
    excepted: usize,
    /// How many findings the baseline removed.
    baselined: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    load: Option<Load<'a>>,
    /// From doctor: each thing that was asked of each of this machine's libraries.
    #[serde(skip_serializing_if = "Option::is_none")]
    probes: Option<Vec<Probe<'a>>>,
    /// From run.
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<Program<'a>>,
    /// From run, if the program or one of its calls has failed: the id of the rule that is to blame,
    /// `other` if the failure is no matter of GPU code loading or starting, or `unknown`.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    /// From inspect.
    #[serde(skip_serializing_if = "Option::is_none")]
    images: Option<Stream<'a, Image<'a>>>,
    /// From inspect --kernels.
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<Stream<'a, Kernel<'a>>>,
    /// From inspect --variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    variables: Option<Stream<'a, Variable<'a>>>,
}

/// An image is one device payload for one target. Kernels and variables count once for each image.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Totals {
    images: usize,
    kernels: usize,
    variables: usize,
    /// Unpacked.
    bytes: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Target {
    target: String,
    #[serde(flatten)]
    totals: Totals,
    oldest_runtime: Option<Requirement>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Requirement {
    /// rocm or cuda.
    platform: &'static str,
    /// Every earlier version fails.
    version: String,
    /// The first version known to work. It is later where the boundary is not known exactly.
    known_to_work: Option<String>,
    reason: String,
    /// How this is known.
    evidence: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct File {
    location: String,
    format: &'static str,
    size: u64,
    /// Why it is judged together with other files, or else "alone".
    group: &'static str,
    targets: Vec<Target>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Verdict {
    gpu: String,
    verdict: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Package<'a> {
    name: &'a str,
    /// One for each GPU that the package has to do with.
    verdicts: Vec<Verdict>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Finding<'a> {
    /// Findings with the same number have one cause, and are shown to people as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<usize>,
    rule: &'static str,
    /// error, warning or note.
    level: &'static str,
    /// Tells apart the kinds of finding that one rule has.
    case: &'static str,
    /// For people; its wording may change.
    message: &'a str,
    locations: Vec<String>,
    gpu: Option<String>,
    targets: Vec<String>,
    /// Whole, and mangled.
    symbols: Vec<Cow<'a, str>>,
    details: &'a [String],
    /// What the runtime printed.
    log: &'a [String],
    seen: Option<&'a str>,
    fix: Option<String>,
    /// A command that makes the fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Skip<'a> {
    rule: &'static str,
    location: Option<String>,
    reason: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Unreadable<'a> {
    location: String,
    cause: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Load<'a> {
    /// Kernels, on all GPUs together.
    resolved: usize,
    failed: usize,
    variables_resolved: usize,
    variables_failed: usize,
    backends: Vec<Backend<'a>>,
    not_tried: Vec<NotTried<'a>>,
    /// What runtimes printed, whether or not anything failed.
    logs: Vec<Log<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Backend<'a> {
    name: &'static str,
    library: &'a str,
    version: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct NotTried<'a> {
    count: usize,
    /// GPU, back end, file, image, kernel or variable.
    unit: &'static str,
    reason: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Log<'a> {
    location: String,
    gpu: String,
    text: &'a str,
}

/// Only `inspect` has a `listing`.
pub fn analysis<'a>(outcome: &'a Outcome, listing: Option<&'a Listing>) -> Analysis<'a> {
    let inventory = &outcome.inventory;
    let filter = listing.map_or(&*EVERYTHING, |listing| &listing.filter);
    let files = inventory.files_with_code();
    let gpus = outcome.verdicts.gpus.iter();
    let packages = outcome.verdicts.packages.iter();
    let accepted = outcome.accepted.iter();
    let skipped = outcome.skipped.iter();
    let problems = inventory.unreadable();
    let load_results = outcome.load.as_ref();

    Analysis {
        schema: SCHEMA,
        verdict: verdict_name(outcome.verdicts.overall),
        totals: filter.totals(inventory.images.values()).into(),
        targets: targets(filter.totals_by_target(inventory.images.values())),
        files: Stream::new(files.filter_map(|id| file(inventory, id, filter))),
        devices: outcome.system.devices.iter().map(Into::into).collect(),
        runtimes: outcome.system.runtimes.iter().map(Into::into).collect(),
        verdicts: gpus.map(|gpu| verdict(&gpu.device, gpu.verdict)).collect(),
        packages: packages.map(|one| package(outcome, one)).collect(),
        findings: Stream::new(findings(outcome)),
        accepted: Stream::new(accepted.map(|one| finding(inventory, one))),
        skipped: skipped.map(|one| skip(inventory, one)).collect(),
        unreadable: problems.map(|one| unreadable(inventory, one)).collect(),
        excepted: outcome.excepted,
        baselined: outcome.baselined,
        load: load_results.map(|results| load(inventory, results)),
        program: outcome
            .question
            .execution()
            .map(|it| Program::of(it, inventory)),
        cause: outcome.cause,
        probes: (outcome.question.is_about_machine())
            .then(|| outcome.system.probes.iter().map(Into::into).collect()),
        images: listing.map(|_| Image::all(inventory, filter)),
        kernels: listing
            .filter(|listing| listing.kernels)
            .map(|listing| Kernel::all(inventory, listing)),
        variables: listing
            .filter(|listing| listing.variables)
            .map(|listing| Variable::all(inventory, listing)),
    }
}

impl From<model::Totals> for Totals {
    fn from(totals: model::Totals) -> Self {
        Self {
            images: totals.images,
            kernels: totals.kernels,
            variables: totals.variables,
            bytes: totals.bytes,
        }
    }
}

impl From<facts::Requirement> for Requirement {
    fn from(needed: facts::Requirement) -> Self {
        Self {
            platform: needed.platform.id(),
            version: needed.oldest.to_string(),
            known_to_work: needed.known_to_work.map(|version| version.to_string()),
            reason: needed.feature.to_string(),
            evidence: needed.evidence.to_string(),
        }
    }
}

/// `None` if none of its images is selected.
fn file(inventory: &Inventory, id: model::FileId, filter: &Filter) -> Option<File> {
    let file = &inventory.files[id];
    let totals = filter.totals_by_target(inventory.file_images(id));
    if totals.is_empty() {
        return None;
    }

    let node = &inventory.nodes[file.node];
    let reason = file.group.map(|group| inventory.groups[group].reason);
    Some(File {
        location: inventory.location(file.node),
        format: node.format,
        size: node.size,
        group: reason.unwrap_or(model::GroupReason::Alone).id(),
        targets: targets(totals),
    })
}

fn targets(by_target: BTreeMap<&crate::base::target::Target, model::Totals>) -> Vec<Target> {
    let mut targets = Vec::new();
    for (target, totals) in by_target {
        targets.push(Target {
            target: target.to_string(),
            oldest_runtime: totals.requirement.map(Into::into),
            totals: totals.into(),
        });
    }
    targets
}

fn verdict(device: &model::Device, verdict: gate::Verdict) -> Verdict {
    Verdict {
        gpu: device.gpu.to_string(),
        verdict: verdict_name(verdict),
    }
}

/// This schema has no verdict "accepted". It is a pass, with a list of accepted findings.
fn verdict_name(verdict: gate::Verdict) -> &'static str {
    if verdict.is_good() {
        gate::Verdict::Pass.name()
    } else {
        verdict.name()
    }
}

fn package<'a>(outcome: &'a Outcome, of_package: &gate::PackageVerdicts) -> Package<'a> {
    let mut verdicts = Vec::new();
    for (own, gpu) in of_package.verdicts.iter().zip(&outcome.verdicts.gpus) {
        if let Some(own) = *own {
            verdicts.push(verdict(&gpu.device, own));
        }
    }
    Package {
        name: &outcome.inventory.packages[of_package.package].name,
        verdicts,
    }
}

fn findings(outcome: &Outcome) -> impl Iterator<Item = Finding<'_>> {
    let mut causes = vec![None; outcome.findings.len()];
    for (number, cause) in outcome.causes.iter().enumerate() {
        for &index in &cause.members {
            causes[index] = Some(number);
        }
    }
    let numbered = outcome.findings.iter().zip(causes);
    numbered.map(|(found, cause)| Finding {
        cause,
        ..finding(&outcome.inventory, found)
    })
}

fn finding<'a>(inventory: &'a Inventory, finding: &'a model::Finding) -> Finding<'a> {
    let places = finding.places.iter();
    let symbols = finding.symbols.iter();
    Finding {
        cause: None,
        rule: finding.rule,
        level: finding.level.name(),
        case: finding.case.id,
        message: &finding.message,
        locations: places.map(|&place| inventory.location(place)).collect(),
        gpu: finding.gpu.as_ref().map(ToString::to_string),
        targets: finding.targets.iter().map(ToString::to_string).collect(),
        symbols: symbols.map(|&name| inventory.names.mangled(name)).collect(),
        details: &finding.details,
        log: &finding.log,
        seen: finding.seen.as_deref(),
        fix: remedies::sentence(&finding.fix),
        command: remedies::command(&finding.fix),
    }
}

fn skip<'a>(inventory: &Inventory, skip: &'a model::Skip) -> Skip<'a> {
    Skip {
        rule: skip.rule,
        location: skip.place.map(|place| inventory.location(place)),
        reason: &skip.reason,
    }
}

fn unreadable<'a>(inventory: &Inventory, problem: &'a model::Problem) -> Unreadable<'a> {
    Unreadable {
        location: inventory.location(problem.node),
        cause: problem.fault.cause(),
    }
}

fn load<'a>(inventory: &Inventory, load: &'a model::LoadResults) -> Load<'a> {
    let mut backends = Vec::new();
    for runtime in &load.runtimes {
        backends.push(Backend {
            name: runtime.backend,
            library: &runtime.library,
            version: &runtime.version,
        });
    }

    let mut not_tried = Vec::new();
    for entry in &load.not_tried {
        not_tried.push(NotTried {
            count: entry.amount,
            unit: entry.noun,
            reason: &entry.reason,
        });
    }

    let mut logs = Vec::new();
    for attempt in &load.attempts {
        if !attempt.log.is_empty() {
            logs.push(Log {
                location: inventory.location(attempt.node),
                gpu: attempt.device.gpu.to_string(),
                text: &attempt.log,
            });
        }
    }

    let kernels = load.total(|attempt| Some(attempt.kernels));
    let variables = load.total(|attempt| Some(attempt.variables));
    Load {
        resolved: kernels.resolved,
        failed: kernels.failed,
        variables_resolved: variables.resolved,
        variables_failed: variables.failed,
        backends,
        not_tried,
        logs,
    }
}
