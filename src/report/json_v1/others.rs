//! The documents of `devices`, `diff`, `extract` and `explain`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::analysis::Totals;
use super::{SCHEMA, Stream};
use crate::judge::{diagnosis, rules};
use crate::model::{self, ImageId, Inventory, System};
use crate::queries::diff::{self, Values};

/// From devices.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Devices<'a> {
    schema: u32,
    devices: Vec<Device<'a>>,
    runtimes: Vec<Runtime<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Device<'a> {
    target: String,
    name: Option<&'a str>,
    /// Where the knowledge came from.
    source: &'a str,
    /// Says how, if the target is not what the hardware is.
    r#override: Option<&'a str>,
}

/// The versions that a runtime may be, as far as the evidence goes.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Runtime<'a> {
    /// rocm, cuda or intel.
    platform: &'static str,
    oldest: String,
    newest: Option<String>,
    source: &'a str,
}

/// From diff.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Changes<'a> {
    schema: u32,
    old: Totals,
    new: Totals,
    old_build: Build,
    new_build: Build,
    /// By target, the number of kernels in a form whose code cannot be compared.
    uncompared: BTreeMap<String, usize>,
    /// By kind, and the largest first.
    changes: Stream<'a, Change<'a>>,
    /// With --disassemble, a unified diff of the one kernel's instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Build {
    targets: Vec<String>,
    /// By platform, the oldest version that loads all of its code, or null if any does.
    oldest_runtimes: BTreeMap<&'static str, Option<String>>,
    /// The bytes on disk of its files that hold device code.
    stored: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Change<'a> {
    /// As --fail-on names it.
    kind: &'static str,
    /// Where the builds have several files.
    file: Option<&'a str>,
    /// Mangled.
    symbol: Option<Cow<'a, str>>,
    targets: Vec<String>,
    /// A number, a text, or null for what was gained or lost.
    old: Value,
    new: Value,
    regression: bool,
}

/// From extract.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Extracted<'a> {
    schema: u32,
    extracted: Vec<ExtractedFile<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct ExtractedFile<'a> {
    /// Inside the output folder.
    file: &'a str,
    target: String,
    location: String,
}

/// From explain.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Rules {
    schema: u32,
    /// For an error or a log.
    #[serde(flatten)]
    diagnosis: Option<Diagnosis>,
    /// For an error or a log, the likeliest first.
    rules: Vec<Rule>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Diagnosis {
    /// The id of the likeliest rule, "other" if the failure is no matter of GPU code loading or
    /// starting, or "unknown".
    cause: &'static str,
    /// The log leaves no real doubt of the cause.
    certain: bool,
    /// At most three, the likeliest first.
    causes: Vec<Cause>,
    /// The lines with a known error, the most telling first.
    lines: Vec<String>,
    /// Who prints the first of them, and where that message was read.
    printer: Option<&'static str>,
    source: Option<&'static str>,
    /// The GPUs that the log names, and the targets that it says the build has.
    gpus: Vec<String>,
    built_for: Vec<String>,
    /// The command that tells the causes apart.
    next: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Cause {
    cause: &'static str,
    /// For "other", its kind, such as "out-of-memory".
    topic: Option<&'static str>,
    /// Sentences on what the log shows, and on the way out if that is not just the rule's.
    why: Vec<String>,
    fix: Vec<String>,
    command: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Rule {
    rule: &'static str,
    /// The kinds of finding that it has, as a finding's case names them.
    cases: Vec<&'static str>,
    summary: &'static str,
    levels: &'static str,
    cause: &'static str,
    symptom: &'static str,
    fix: &'static str,
    command: &'static str,
}

impl<'a> From<&'a model::Device> for Device<'a> {
    fn from(device: &'a model::Device) -> Self {
        Self {
            target: device.gpu.to_string(),
            name: device.name.as_deref(),
            source: &device.source,
            r#override: device.gfx_override.as_deref(),
        }
    }
}

impl<'a> From<&'a model::Runtime> for Runtime<'a> {
    fn from(runtime: &'a model::Runtime) -> Self {
        let newest = runtime.versions.newest.map(|version| version.to_string());
        Self {
            platform: runtime.platform.id(),
            oldest: runtime.versions.oldest.to_string(),
            newest,
            source: &runtime.source,
        }
    }
}

pub fn devices(system: &System) -> Devices<'_> {
    Devices {
        schema: SCHEMA,
        devices: system.devices.iter().map(Into::into).collect(),
        runtimes: system.runtimes.iter().map(Into::into).collect(),
    }
}

impl From<&diff::Summary<'_>> for Build {
    fn from(summary: &diff::Summary) -> Self {
        let mut oldest_runtimes = BTreeMap::new();
        for (platform, needed) in &summary.runtimes {
            let oldest = needed.as_ref().map(|needed| needed.oldest.to_string());
            oldest_runtimes.insert(platform.id(), oldest);
        }
        Self {
            targets: summary.targets.iter().map(ToString::to_string).collect(),
            oldest_runtimes,
            stored: summary.stored,
        }
    }
}

impl<'a> From<&'a diff::Change<'_>> for Change<'a> {
    fn from(change: &'a diff::Change) -> Self {
        let (old, new) = match change.values.clone() {
            Some(Values::Numbers(old, new)) => (old.into(), new.into()),
            Some(Values::Texts(old, new)) => (old.into(), new.into()),
            None => (Value::Null, Value::Null),
        };
        Self {
            kind: change.kind.name(),
            file: change.file.as_ref().map(|file| &*file.whole),
            symbol: change.symbol.map(|(names, name)| names.mangled(name)),
            targets: change.targets.iter().map(ToString::to_string).collect(),
            old,
            new,
            regression: change.is_regression,
        }
    }
}

pub fn changes<'a>(
    comparison: &'a diff::Comparison,
    instructions: Option<&'a diff::instructions::Instructions>,
) -> Changes<'a> {
    let [old, new] = &comparison.summaries;
    let uncompared = comparison.uncompared.iter();
    Changes {
        schema: SCHEMA,
        old: old.totals.clone().into(),
        new: new.totals.clone().into(),
        old_build: old.into(),
        new_build: new.into(),
        uncompared: uncompared
            .map(|(target, &count)| (target.to_string(), count))
            .collect(),
        changes: Stream::new(comparison.changes.iter().map(Into::into)),
        instructions: instructions.map(|instructions| instructions.changes.as_str()),
    }
}

/// `names` has the name of the file for each of `images`.
pub fn extracted<'a>(
    inventory: &Inventory,
    images: &[ImageId],
    names: &'a [String],
) -> Extracted<'a> {
    let mut extracted = Vec::new();
    for (&id, file) in images.iter().zip(names) {
        let image = &inventory.images[id];
        extracted.push(ExtractedFile {
            file,
            target: image.target.to_string(),
            location: inventory.location(image.node),
        });
    }
    Extracted {
        schema: SCHEMA,
        extracted,
    }
}

impl From<&rules::Rule> for Rule {
    fn from(rule: &rules::Rule) -> Self {
        Self {
            rule: rule.id,
            cases: rule.cases.iter().map(|case| case.id).collect(),
            summary: rule.summary,
            levels: rule.levels,
            cause: rule.cause,
            symptom: rule.symptom,
            fix: rule.fix,
            command: rule.command,
        }
    }
}

pub fn rules(rules: &[&rules::Rule]) -> Rules {
    Rules {
        schema: SCHEMA,
        diagnosis: None,
        rules: rules.iter().map(|&rule| rule.into()).collect(),
    }
}

pub fn diagnosis(diagnosis: &diagnosis::Diagnosis) -> Rules {
    let causes = diagnosis.likeliest().iter().map(|cause| Cause {
        cause: cause.id(),
        topic: cause.topic.map(|topic| topic.id.as_str()),
        why: cause.why.clone(),
        fix: cause.fix.clone(),
        command: cause.command.clone(),
    });
    let facts = &diagnosis.facts;
    let rules = diagnosis
        .causes
        .iter()
        .filter_map(|cause| rules::by_id(cause.id()));
    Rules {
        schema: SCHEMA,
        diagnosis: Some(Diagnosis {
            cause: diagnosis.cause(),
            certain: diagnosis.is_certain,
            causes: causes.collect(),
            lines: diagnosis.lines.clone(),
            printer: diagnosis.printer.map(|printer| printer.name.as_str()),
            source: diagnosis.printer.map(|printer| printer.source.as_str()),
            gpus: facts.gpus.iter().map(ToString::to_string).collect(),
            built_for: facts.built.iter().map(ToString::to_string).collect(),
            next: diagnosis.next_step(),
        }),
        rules: rules.map(Into::into).collect(),
    }
}
