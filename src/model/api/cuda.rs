//! NVIDIA's CUDA.

use super::{Advice, Api, Limits, Mismatch, Overhead, REFUSED_LAUNCH, Support, Symptoms};
use crate::base::facts::{self, Platform, Versions};
use crate::base::target::nvidia::{Form, Isa, Scope};
use crate::base::target::{Gpu, Target, Vendor};
use crate::model::{Device, Image, Lacking, Remedy};

pub const API: Api = Api {
    name: "cuda",
    vendor: Some(Vendor::Nvidia),
    platform: Some(Platform::Cuda),
    library_names: facts::cuda::DRIVER_LIBRARIES,
    loads: |target| target.vendor() == Some(Vendor::Nvidia),
    drives: |gpu| gpu.vendor() == Some(Vendor::Nvidia),
    links_modules: false,
    portable_code: "PTX",
    label_agrees,
    features: |_, seen| seen,
    limits,
    support: |_, _| Support::Present,
    overhead: Overhead {
        reserved_shared_memory: 1024,
        // Once any kernel of a file uses dynamic shared memory, ptxas gives all of them the
        // reserve, and pads it.
        shared_memory_slack: 2048,
        ..Overhead::NONE
    },
    symptoms: Symptoms {
        no_code: "as \"no kernel image is available for execution on the device\" at launch",
        runtime_too_old: "as \"the provided PTX was compiled with an unsupported toolchain\" or \
            \"device kernel image is invalid\"",
        undefined_symbol: "as CUDA_ERROR_INVALID_PTX or \"named symbol not found\"",
        missing_symbol: "as \"named symbol not found\", if one is used on such a GPU",
        over_limit: |_| REFUSED_LAUNCH,
    },
    releases_that_know,
    stand_in,
    build_options: |gpus| gpus.iter().copied().map(build_option).collect(),
    explain_mismatch,
    library_fix: |_| None,
};

/// PTX may be written for an older GPU than its entry says, and a cubin's header shows no suffix.
fn label_agrees(image: &Image, header: &Target) -> bool {
    let (Target::Nvidia(label), Target::Nvidia(own)) = (&image.target, header) else {
        return false;
    };
    label.sm.is_none_or(|sm| own.fit(sm).is_some())
}

fn limits(device: &Device) -> Limits {
    let Gpu::Nvidia(sm) = &device.gpu else {
        return Limits::default();
    };
    Limits {
        shared_memory: facts::nvidia::by_sm(*sm).map(|row| row.shared_memory_bytes),
        tensor_memory_columns: Some(facts::libraries::tensor_memory_columns(*sm)),
        ..Limits::default()
    }
}

/// A driver that is older than a GPU does not start at all, which leaves no version to judge by.
fn releases_that_know(_: &Gpu) -> Versions {
    Versions::ALL
}

fn stand_in(gpu: &Gpu) -> Option<(Gpu, Versions)> {
    let mut rows = facts::cuda::STAND_INS.iter();
    let row = rows.find(|row| *gpu == Gpu::Nvidia(row.sm))?;
    Some((Gpu::Nvidia(row.runs_cubins_of), Versions::since(row.since)))
}

fn build_option(gpu: &Gpu) -> String {
    let code = gpu.to_string();
    format!(
        "-gencode arch={},code={code}",
        code.replace("sm", "compute")
    )
}

fn explain_mismatch(mismatch: &Mismatch) -> Advice {
    let gpu = &mismatch.device.gpu;
    let mut details = Vec::new();
    if let Gpu::Nvidia(sm) = gpu {
        details.extend(why_not(mismatch.targets, *sm));
        details.extend(later_driver(mismatch.targets, gpu));
    }

    let is_for_one_gpu =
        |target: &Target| matches!(target, Target::Nvidia(isa) if isa.scope == Scope::Exact);
    let lack = if mismatch.targets.iter().all(is_for_one_gpu) {
        Lacking::GpuSpecificCode
    } else {
        Lacking::File
    };
    let fix = vec![Remedy::rebuild(lack, gpu)];
    Advice { details, fix }
}

/// Says which drivers would let the GPU run the code for another, if any do.
fn later_driver(targets: &[Target], gpu: &Gpu) -> Option<String> {
    let (other, releases) = stand_in(gpu)?;
    let code = targets.iter().find(|target| target.suits(&other))?;
    let drivers = Platform::Cuda.describe(releases);
    Some(format!("{code} runs on it only with {drivers}"))
}

/// Says why none of the targets suits the GPU, where their names do not make that plain.
fn why_not(targets: &[Target], gpu: u16) -> Option<String> {
    let mut older = Vec::new();
    for target in targets {
        if let Target::Nvidia(isa) = target
            && isa.sm <= Some(gpu)
        {
            older.push(*isa);
        }
    }

    let would_run_without_suffix = |code: &&Isa| without_suffix(code).fit(gpu).is_some();
    match older.iter().rev().find(would_run_without_suffix) {
        Some(code) if code.scope == Scope::Exact => Some(format!(
            "{code} ends in \"a\", so it runs on that one GPU only"
        )),
        Some(code) => Some(format!(
            "{code} ends in \"f\", so it runs on that GPU's family only"
        )),
        None if older.is_empty() => Some("all of the code is for newer GPUs".into()),
        None if older.iter().all(|code| code.form != Form::Ptx) => {
            Some("there is no PTX that the driver could compile for it".into())
        }
        None => None,
    }
}

fn without_suffix(code: &Isa) -> Isa {
    Isa {
        scope: Scope::Portable,
        ..*code
    }
}
