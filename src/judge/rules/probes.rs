//! The findings of `doctor` that rest on what this machine's libraries were seen to do.

use std::path::Path;

use super::{Context, Results, unsupported_gpu};
use crate::base::os;
use crate::base::target::{Fit, Gpu, Vendor};
use crate::base::wording::list;
use crate::model::{
    Case, Device, Effect, Finding, Level, Probe, ProbeResult, ProbeStep, Runtime, System,
};

pub const RUNTIME_FAILS: Case =
    Case::new("runtime-fails", Level::Error, Effect::Fails).never_in_baseline();
pub const COMPILER_FAILS: Case =
    Case::new("on-this-machine", Level::Warning, Effect::Fails).never_in_baseline();

const MAX_NAMED_GPUS: usize = 4;

pub const JIT_RESTRICTED: Case =
    Case::new("jit-restricted", Level::Warning, Effect::Fails).never_in_baseline();

/// Reports each library that does not start, open a GPU or load a kernel.
pub fn check_runtimes(context: &Context, results: &mut Results) {
    let system = context.system;
    if system.devices.is_empty() {
        return;
    }
    for failure in failures(system).filter(|it| it.probe.step != ProbeStep::Compile) {
        if !is_explained(context, failure.probe) {
            results.add(runtime_finding(system, &failure));
        }
    }

    for runtime in &system.runtimes {
        results.extend(jit_restriction(
            runtime,
            Fit::Compiled(0),
            "only code to compile",
        ));
        results.extend(jit_restriction(
            runtime,
            Fit::Native(0),
            "only machine code",
        ));
    }
    for device in &context.devices {
        let is_on_it = |probe: &&Probe| {
            probe
                .device
                .as_ref()
                .is_some_and(|it| it.gpu.matches(&device.gpu))
        };
        let mut probes = system.probes.iter().filter(is_on_it);
        if !probes.any(Probe::has_loaded_a_kernel) && !has_failed(system, device.gpu.vendor()) {
            results.leave_undecided(None, device, why_untried(system, device));
        }
    }
}

fn jit_restriction(runtime: &Runtime, fit: Fit, code: &str) -> Option<Finding> {
    let variable = runtime.jit.ruled_out_by(fit)?;
    let message = format!("under {variable}=1, no library loads that has {code} for the GPU");
    Some(Finding::new(&JIT_RESTRICTED, message).fix(os::shell().unset(variable)))
}

/// What the library did that an obstacle of `vendor` has stopped.
pub fn symptom_of_obstacle(system: &System, vendor: Vendor) -> Option<String> {
    let probe = system.probes.iter().find(|it| it.vendor == Some(vendor))?;
    Some(format!(
        "{} does not start: {}",
        probe.name,
        probe.failure()?
    ))
}

pub fn check_compilers(context: &Context, results: &mut Results) {
    for failure in failures(context.system).filter(|it| it.probe.step == ProbeStep::Compile) {
        let Failure { probe, cause, gpus } = failure;
        let message = format!("{} cannot compile a kernel for {gpus}: {cause}", probe.name);
        let finding = about(probe, &COMPILER_FAILS, message)
            .seen("as an error in a program that compiles kernels as it runs")
            .fix("install what its log says is missing, or a release that knows this GPU");
        results.add(finding);
    }
}

/// One step of one library, with all the GPUs on which it has failed in the same way.
struct Failure<'a> {
    probe: &'a Probe,
    cause: &'a str,
    gpus: String,
}

fn failures(system: &System) -> impl Iterator<Item = Failure<'_>> {
    let numbered = system.probes.iter().enumerate();
    numbered.filter_map(|(index, probe)| {
        let is_alike = |it: &&Probe| {
            (&it.library, it.step, &it.result) == (&probe.library, probe.step, &probe.result)
        };
        if system.probes[..index].iter().any(|it| is_alike(&it)) {
            return None;
        }

        let devices = system
            .probes
            .iter()
            .filter(is_alike)
            .flat_map(|it| &it.device);
        let gpus = devices.map(|it| format!("{} (#{})", it.gpu, it.ordinal.unwrap_or(0)));
        Some(Failure {
            probe,
            cause: probe.failure()?,
            gpus: list(gpus, MAX_NAMED_GPUS),
        })
    })
}

fn about(probe: &Probe, case: &'static Case, message: String) -> Finding {
    let owner = if probe.is_pythons {
        ", which the Python environment brings"
    } else {
        ""
    };
    let mut finding = Finding::new(case, message);
    finding.log.clone_from(&probe.log);
    finding.detail(format!("{}{owner}", probe.library.display()))
}

fn runtime_finding(system: &System, Failure { probe, cause, gpus }: &Failure) -> Finding {
    let (what, seen) = match probe.step {
        ProbeStep::Start => ("does not start".into(), "as a program that finds no GPU"),
        ProbeStep::Open => (
            format!("cannot open {gpus}"),
            "as an error at the first use of the GPU",
        ),
        _ => (
            format!("cannot load a kernel on {gpus}"),
            "as an error at the first launch",
        ),
    };
    let message = format!("{} {what}: {cause}", probe.name);
    let fix = probe.fix.clone().unwrap_or_else(|| match probe.step {
        ProbeStep::Open if probe.vendor.is_some() => {
            "see whether another program holds the GPU or all its memory".into()
        }
        _ => "give that error to 'kcheck explain' for its causes".into(),
    });

    let level = if is_needed(system, probe) {
        Level::Error
    } else {
        Level::Warning
    };
    about(probe, &RUNTIME_FAILS, message)
        .with_level(level)
        .seen(seen)
        .fix(fix)
}

/// Whether no other library or GPU would serve in place of the one that has failed.
fn is_needed(system: &System, failed: &Probe) -> bool {
    let Some(vendor) = failed.vendor else {
        return !system.probes.iter().any(Probe::has_loaded_a_kernel);
    };

    // In a Python environment, programs get its own copies.
    let is_a_rival = |other: &&Probe| {
        let has_its_rank = other.is_pythons || !failed.is_pythons;
        other.name == failed.name && other.library != failed.library && has_its_rank
    };
    let mut rivals = system.probes.iter().filter(is_a_rival);
    let has_a_sound_rival = rivals.any(|it| it.has_worked() && it.step == failed.step);
    !has_a_sound_rival && !has_another_gpu(system, vendor)
}

/// Whether programs can do without `vendor`'s GPUs. One that is a part of the CPU is no substitute.
pub fn has_another_gpu(system: &System, vendor: Vendor) -> bool {
    let is_a_card = |gpu: &Gpu| match gpu {
        Gpu::Amd(isa) => isa.facts().is_none_or(|row| !row.is_integrated),
        Gpu::Nvidia(_) => true,
        Gpu::Intel(isa) => isa.is_a_card(),
        Gpu::Other(_) => false,
    };
    system.devices.iter().any(|device| {
        let other = device.gpu.vendor();
        other != Some(vendor)
            && (is_a_card(&device.gpu) || vendor == Vendor::Intel)
            && !has_failed(system, other)
    })
}

/// Whether the vendor has an obstacle, or its first library does not start.
fn has_failed(system: &System, vendor: Option<Vendor>) -> bool {
    let first = system
        .probes
        .iter()
        .find(|it| vendor.is_some() && it.vendor == vendor);
    first.is_some_and(|it| it.failure().is_some()) || system.has_obstacle(vendor)
}

/// Whether another finding says why the library does not start.
fn is_explained(context: &Context, probe: &Probe) -> bool {
    let system = context.system;
    let mut devices = system
        .devices
        .iter()
        .filter(|it| it.gpu.vendor() == probe.vendor);
    let own = system
        .runtimes
        .iter()
        .find(|it| probe.library == Path::new(&it.source));
    let is_too_new =
        |device: &Device| own.is_some_and(|it| unsupported_gpu::is_unknown(&device.gpu, it));
    probe.step == ProbeStep::Start && (system.has_obstacle(probe.vendor) || devices.any(is_too_new))
}

fn why_untried(system: &System, device: &Device) -> String {
    let mut own = system
        .probes
        .iter()
        .filter(|it| it.vendor == device.gpu.vendor());
    let reason = own.find_map(|probe| match &probe.result {
        ProbeResult::NotTried(reason) => Some(reason.as_str()),
        _ => None,
    });
    format!(
        "no kernel was loaded on {device}: {}",
        reason.unwrap_or("no runtime that is installed has done so")
    )
}
