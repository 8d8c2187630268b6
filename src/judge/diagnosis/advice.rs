//! Words the way out of a cause, for the GPU, the framework and the system that a log shows.

use super::log::Log;
use super::search::Hit;
use super::{Cause, Diagnosis, Facts};
use crate::base::facts::projects::Host;
use crate::base::facts::{Platform, compilers};
use crate::base::target::{Gpu, Vendor};
use crate::base::wording::shell_word;
use crate::model::{api, builds};

/// The causes that another build of a framework removes.
const CURED_BY_A_BUILD: [&str; 5] = [
    "isa-mismatch",
    "missing-side-file",
    "no-device-code",
    "runtime-too-old",
    "unsupported-gpu",
];

/// Fixes for the rules whose pages refer to a finding, of which a log has none.
#[rustfmt::skip]
const WITHOUT_A_FINDING: [(&str, &str); 3] = [
    ("gpu-unavailable", "Run 'kcheck doctor' with the same variables."),
    ("runtime-too-old", "Upgrade the GPU's driver or ROCm, or install a build that was made with an older toolkit."),
    ("bad-override", "Remove HSA_OVERRIDE_GFX_VERSION from the environment, and install a build for the real chip."),
];

pub fn add_general_fix(cause: &mut Cause) {
    let general = WITHOUT_A_FINDING
        .iter()
        .find(|(rule, _)| *rule == cause.name);
    if cause.fix.is_empty() && cause.command.is_none() {
        cause.fix.extend(general.map(|&(_, fix)| fix.into()));
    }
}

/// Adds what the catalogue's row says of its first cause.
pub fn add_row(cause: &mut Cause, log: &Log, facts: &Facts, hit: &Hit, vendor: Option<Vendor>) {
    let error = hit.error;
    let (fix, command) = match &error.windows_fix {
        Some(fix) if facts.host == Host::Windows => (Some(fix), None),
        _ => (error.fix.as_ref(), error.command.clone()),
    };

    let gpu = gpu_of(facts, vendor);
    let fill = |sentence: &String| {
        let name = gpu.map_or("this GPU".into(), Gpu::processor);
        let mut text = sentence.replace("{gpu}", &name);
        text = text.replace("{release}", &release_for(gpu));
        for name in ["library", "symbol", "header"] {
            let captured = hit
                .captures
                .iter()
                .find(|(own, span)| *own == name && !span.is_empty());
            let value = match captured {
                Some((_, span)) => log.text[span.clone()].to_owned(),
                None => format!("the {name}"),
            };
            text = text.replace(&format!("{{{name}}}"), &value);
        }
        text
    };
    cause.why.extend(error.why.as_ref().map(fill));
    cause.fix.extend(fix.map(fill));
    cause.command = command;
}

/// For a failure of another kind, names the tool that finds it.
pub fn add_topic(cause: &mut Cause, vendor: Option<Vendor>) {
    let Some(topic) = cause.topic else {
        return;
    };
    cause.fix.push(topic.fix.clone());
    let tools = [
        (Vendor::Nvidia, &topic.nvidia),
        (Vendor::Amd, &topic.amd),
        (Vendor::Intel, &topic.intel),
    ];
    for (own, tool) in tools {
        if vendor.is_none_or(|vendor| vendor == own) {
            cause.fix.extend(tool.clone());
        }
    }
}

/// Says which build of the framework has the GPU, or how to add the GPU to a build.
pub fn add_build(diagnosis: &mut Diagnosis, vendor: Option<Vendor>) {
    let facts = &diagnosis.facts;
    let cause = &mut diagnosis.causes[0];
    let Some(gpu) = gpu_of(facts, vendor) else {
        return;
    };
    if !CURED_BY_A_BUILD.contains(&cause.name) || cause.command.is_some() {
        return;
    }

    let driver = facts.runtime(Platform::Cuda);
    let advised = facts
        .project
        .and_then(|project| builds::best(project, gpu, driver, facts.host));
    // Unless the log shows that the framework lacks the GPU, the fault may be in an extension of it.
    if let Some(advised) = advised
        && diagnosis.is_certain
        && facts.torch_build.as_deref() != Some(advised.build.tag)
    {
        cause.fix = vec![format!("Install {advised}.")];
        cause.command = Some(advised.command);
    } else if cause.name == "isa-mismatch" && cause.fix.is_empty() {
        let (gpu, option) = (
            gpu.processor(),
            api::build_options(std::slice::from_ref(gpu), None).concat(),
        );
        cause.fix.push(format!(
            "Install a build that has {gpu}, or build with {option}."
        ));
    }
}

impl Diagnosis {
    /// The command that tells the causes apart, or that finds where the one cause is. There is none
    /// if the log has said all that kcheck could.
    pub fn next_step(&self) -> Option<String> {
        let first = self.causes.first()?;
        let is_settled =
            first.topic.is_some() || first.command.is_some() || first.name == "compile-failed";
        if is_settled && self.is_certain
            || self.likeliest().iter().all(|cause| cause.topic.is_some())
        {
            return None;
        }

        let file = self.facts.file.as_ref().map(shell_word);
        Some(match (first.name, file, self.facts.gpus.first()) {
            ("gpu-unavailable" | "unsupported-gpu" | "bad-override", ..) => "kcheck doctor".into(),
            ("stale-cache-entry", ..) => "kcheck check ~/.triton/cache".into(),
            ("load-failed", file, _) => {
                format!("kcheck load --host {}", file.unwrap_or("LIBRARY".into()))
            }
            ("kernel-dropped", file, _) => {
                format!("kcheck load {}", file.unwrap_or("MODULE".into()))
            }
            ("missing-library", Some(file), _) => format!("kcheck check {file} --deps"),
            (_, Some(file), Some(gpu)) => format!("kcheck check {file} --gpu {}", shell_word(gpu)),
            (_, Some(file), None) => format!("kcheck check {file}"),
            // With no file to go by, the program itself shows which ones it loads.
            (_, None, _) => "kcheck run -- COMMAND".into(),
        })
    }
}

/// The GPU that the error is about.
fn gpu_of(facts: &Facts, vendor: Option<Vendor>) -> Option<&Gpu> {
    let own = facts.gpus.iter().find(|gpu| gpu.vendor() == vendor);
    own.or(facts.gpus.first())
}

/// The releases whose compilers know `gpu`.
fn release_for(gpu: Option<&Gpu>) -> String {
    let known = match gpu {
        Some(Gpu::Nvidia(sm)) => compilers::cuda_releases_for(*sm).map(|it| format!("CUDA {it}")),
        Some(gpu @ Gpu::Amd(_)) => {
            let releases = (api::for_gpu(gpu).releases_that_know)(gpu);
            (releases.oldest.major > 0).then(|| format!("ROCm {releases}"))
        }
        _ => None,
    };
    known.unwrap_or("a release that knows the GPU".into())
}
