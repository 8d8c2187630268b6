//! Lets a log's facts rule its causes in and out.

use super::{Cause, Diagnosis, Facts};
use crate::base::conventions::Toolkit;
use crate::base::facts::errors::Weight;
use crate::base::facts::projects::{self, Host};
use crate::base::facts::{Platform, Version, Versions};
use crate::base::target::{Gpu, Target, Vendor};
use crate::base::wording::list;
use crate::model::{api, builds};

const MAX_TARGETS: usize = 12;

/// `vendor` and `weight` are those of the most telling error. Each step may overrule the last.
pub fn apply(diagnosis: &mut Diagnosis, vendor: Option<Vendor>, weight: Weight) {
    weigh_override(diagnosis, vendor);
    weigh_rocm_release(diagnosis);
    weigh_driver(diagnosis);
    // A crash or a warning does not show that the program needed the code that it lacks.
    weigh_build(diagnosis, weight <= Weight::Effect);
    diagnosis.is_certain |= diagnosis.causes.len() == 1 && weight <= Weight::Error;
}

fn weigh_override(diagnosis: &mut Diagnosis, vendor: Option<Vendor>) {
    let Facts {
        has_override, host, ..
    } = diagnosis.facts;
    // Only AMD's runtime for Linux reads the variable.
    if host == Host::Windows || vendor.is_some_and(|vendor| vendor != Vendor::Amd) {
        rule_out(diagnosis, "bad-override");
    } else if has_override {
        let why = "HSA_OVERRIDE_GFX_VERSION is set, so the GPU may be running another chip's code.";
        put_first(diagnosis, "bad-override", why.into(), false);
    }
}

/// A release of ROCm does not list a GPU that is newer than itself.
fn weigh_rocm_release(diagnosis: &mut Diagnosis) {
    let facts = &diagnosis.facts;
    let brought = toolkit(facts, Platform::Rocm).map(Versions::release_of);
    let Some(release) = brought.or(facts.runtime(Platform::Rocm)) else {
        return;
    };

    let mut gpus = facts
        .gpus
        .iter()
        .filter(|gpu| gpu.vendor() == Some(Vendor::Amd));
    let unknown = gpus.find_map(|gpu| {
        let knowing = (api::for_gpu(gpu).releases_that_know)(gpu);
        release
            .ends_before(knowing.oldest)
            .then_some((gpu, knowing))
    });
    if let Some((gpu, knowing)) = unknown
        && !facts.has_override
    {
        let why = format!("The program uses ROCm {release}, and {gpu} needs {knowing}.");
        put_first(diagnosis, "unsupported-gpu", why, true);
    }
}

/// NVIDIA's driver runs the code of every toolkit up to its own major version.
fn weigh_driver(diagnosis: &mut Diagnosis) {
    let facts = &diagnosis.facts;
    let Some(driver) = facts.runtime(Platform::Cuda) else {
        return;
    };
    let Some(toolkit) = toolkit(facts, Platform::Cuda) else {
        return;
    };
    if driver.ends_before(Version::new(toolkit.major, 0, 0)) {
        let driver = Platform::Cuda.describe(driver);
        let why =
            format!("PyTorch was built with CUDA {toolkit}, and the driver supports {driver}.");
        put_first(diagnosis, "runtime-too-old", why, true);
    }
}

fn weigh_build(diagnosis: &mut Diagnosis, is_proof: bool) {
    let facts = &diagnosis.facts;
    if facts.torch_build.as_deref() == Some("cpu") {
        let why = "The PyTorch that is installed is the build for CPUs.";
        return put_first(diagnosis, "no-device-code", why.into(), is_proof);
    }

    let (subject, built) = match &facts.torch_build {
        Some(tag) if facts.built.is_empty() => {
            let build = projects::PYTORCH.build(tag, facts.host);
            let targets = build.map(builds::targets).unwrap_or_default();
            (format!("PyTorch's {tag} build"), targets)
        }
        _ => ("the build".into(), facts.built.clone()),
    };
    let Some(gpu) = gpu_without_code(&facts.gpus, &built) else {
        return;
    };

    let targets = list(&built, MAX_TARGETS);
    let why = format!("The GPU is {gpu}, and {subject} has code only for {targets}.");
    diagnosis.facts.gpus = vec![gpu];
    let cause = match diagnosis.cause() {
        "missing-side-file" => "missing-side-file",
        _ => "isa-mismatch",
    };
    put_first(diagnosis, cause, why, is_proof);
}

/// A GPU that the code is meant for and does not run on.
fn gpu_without_code(gpus: &[Gpu], built: &[Target]) -> Option<Gpu> {
    let vendor = built.first()?.vendor();
    let mut candidates = Vec::from_iter(gpus.iter().filter(|gpu| gpu.vendor() == vendor));
    if candidates.is_empty() {
        // A machine whose own GPU cannot be reached still shows the one in its CPU.
        candidates.extend(gpus.iter().filter(|gpu| is_discrete_amd(gpu)));
    }
    let lacks_code = |gpu: &&Gpu| !built.iter().any(|target| target.suits(gpu));
    candidates.into_iter().find(lacks_code).cloned()
}

fn is_discrete_amd(gpu: &Gpu) -> bool {
    matches!(gpu, Gpu::Amd(isa) if isa.facts().is_some_and(|row| !row.is_integrated))
}

/// The release of `platform` that PyTorch was built with.
fn toolkit(facts: &Facts, platform: Platform) -> Option<Version> {
    let word = if platform == Platform::Cuda {
        "cu"
    } else {
        "rocm"
    };
    let number = facts.torch_build.as_ref()?.strip_prefix(word)?;
    Some(Toolkit::of_number(platform, number)?.versions().oldest)
}

/// Does nothing unless the log's errors fit the cause.
fn put_first(diagnosis: &mut Diagnosis, name: &str, why: String, is_certain: bool) {
    let is_it = |cause: &Cause| cause.name == name;
    let Some(position) = diagnosis.causes.iter().position(is_it) else {
        return;
    };
    // An error that has only one cause outweighs what the facts make likely.
    if position > 0 && diagnosis.is_certain {
        return;
    }
    diagnosis.causes[..=position].rotate_right(1);
    diagnosis.causes[0].why.push(why);
    diagnosis.is_certain |= is_certain;
}

fn rule_out(diagnosis: &mut Diagnosis, name: &str) {
    if diagnosis.causes.len() > 1 {
        diagnosis.causes.retain(|cause| cause.name != name);
    }
}
