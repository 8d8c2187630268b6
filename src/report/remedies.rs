//! Puts a finding's remedies into words.

use crate::base::facts::{Platform, Versions, projects};
use crate::base::os::{self, Shell};
use crate::base::target::Gpu;
use crate::base::wording::{count, list, list_all};
use crate::model::api;
use crate::model::{Lacking, OpenMp, Rebuild, Remedy, Setting};

const MAX_NAMES: usize = 3;
const MAX_GPU_LINES: usize = 3;

/// The remedies as one sentence, without those that are for one GPU alone.
pub fn sentence(remedies: &[Remedy]) -> Option<String> {
    // Whoever installed a package has many ways out, and building it is the last of them.
    let is_installed = remedies
        .iter()
        .any(|remedy| matches!(remedy, Remedy::Install { .. } | Remedy::InstallBuild(_)));

    let mut sentence = String::new();
    for remedy in remedies {
        let Some(clause) = clause(remedy, is_installed) else {
            continue;
        };
        if !sentence.is_empty() {
            let is_aside = is_installed || matches!(remedy, Remedy::Stopgap(_));
            sentence += if is_aside { "; " } else { ", or " };
        }
        sentence += &clause;
    }
    (!sentence.is_empty()).then_some(sentence)
}

/// The command that makes the first of the remedies that has one.
pub fn command(remedies: &[Remedy]) -> Option<String> {
    remedies.iter().find_map(|remedy| match remedy {
        Remedy::InstallBuild(advised) => Some(advised.command.clone()),
        _ => None,
    })
}

/// A line for each GPU that has remedies of its own.
pub fn lines_for_gpus(remedies: &[Remedy]) -> Vec<String> {
    let mut lines = Vec::new();
    for remedy in remedies {
        if let Remedy::OnGpu(gpu, own) = remedy {
            lines.extend(sentence(own).map(|sentence| format!("for {gpu}: {sentence}")));
        }
    }
    if lines.len() > MAX_GPU_LINES + 1 {
        let rest = count(lines.split_off(MAX_GPU_LINES).len(), "more detail");
        lines.push(format!("and {rest}; the JSON has each finding in full"));
    }
    lines
}

fn clause(remedy: &Remedy, is_installed: bool) -> Option<String> {
    Some(match remedy {
        Remedy::Rebuild(build) if is_installed => format!("from source, {}", rebuild(build)),
        Remedy::Rebuild(build) => rebuild(build),
        Remedy::Install { projects, gpus } => install(projects, gpus),
        Remedy::InstallBuild(advised) => format!("install {advised}"),
        Remedy::Upgrade {
            platform,
            to,
            brought_by,
        } => upgrade(*platform, *to, brought_by.as_deref()),
        Remedy::SetVariable(setting) => format!("run with {}", set(setting)),
        Remedy::Stopgap(setting) => format!("until then {} may work", set(setting)),
        Remedy::HideGpu(setting) => format!("hide it with {}", set(setting)),
        Remedy::See(rules) => format!("see {} for the likely cause", list(rules, MAX_NAMES)),
        Remedy::OnGpu(..) => return None,
        Remedy::Other(advice) => advice.clone(),
    })
}

fn set(Setting { name, value }: &Setting) -> String {
    // Only Linux has HSA's runtime, wherever kcheck itself runs.
    let shell = if name.starts_with("HSA_") {
        Shell::Posix
    } else {
        os::shell()
    };
    shell.assignment(name, value)
}

fn rebuild(build: &Rebuild) -> String {
    let options = match build.openmp {
        Some(OpenMp::Gcc) => gcc_options(&build.gpus),
        Some(OpenMp::Clang) | None => usual_options(build),
    };

    let advice = match build.lack {
        Lacking::File => format!("build with {options}"),
        Lacking::Package => format!("build it with {options}"),
        Lacking::SourceFile => format!("build that source file with {options}"),
        Lacking::SourceFiles => format!("build those source files with {options}"),
        Lacking::Setting => format!("build with {options}, which suits either setting"),
        Lacking::Data => format!("if the GPU needs that code, build it with {options}"),
        Lacking::KernelBodies => {
            format!("build with {options}, if the kernels' conditions let that GPU in")
        }
        Lacking::GpuSpecificCode => format!(
            "use other kernels on {}, since code for a target that ends in \"a\" often does not \
            compile for another GPU; if it does, build with {options}",
            list_all(&build.gpus)
        ),
        Lacking::Vendor => format!("check the build for this GPU's vendor, made with {options}"),
    };
    match pytorch_setting(&build.gpus).filter(|_| build.is_by_pytorch) {
        Some(setting) => format!("{advice}; PyTorch's build takes that as {setting}"),
        None => advice,
    }
}

fn usual_options(build: &Rebuild) -> String {
    let mut options = api::build_options(&build.gpus, build.openmp);
    options.extend(build.option.map(String::from));
    options.join(" ")
}

/// GCC builds for one GPU of each vendor. NVIDIA's get PTX, which serves the later ones too.
fn gcc_options(gpus: &[Gpu]) -> String {
    let amd = gpus.iter().filter(|gpu| matches!(gpu, Gpu::Amd(_)));
    let amd = amd.map(|gpu| format!("amdgcn-amdhsa=-march={}", gpu.processor()));
    let nvidia = gpus
        .iter()
        .filter(|gpu| matches!(gpu, Gpu::Nvidia(_)))
        .min();
    let nvidia = nvidia.map(|gpu| format!("nvptx-none=-march-map={gpu}"));

    let options = amd
        .chain(nvidia)
        .map(|it| format!("-foffload-options={it}"));
    let mut options = Vec::from_iter(options);
    options.dedup();
    options.join(", and again with ")
}

fn pytorch_setting(gpus: &[Gpu]) -> Option<String> {
    let name = match gpus.first()? {
        Gpu::Amd(_) => "PYTORCH_ROCM_ARCH",
        Gpu::Nvidia(_) => "TORCH_CUDA_ARCH_LIST",
        _ => return None,
    };
    let spelling = |gpu: &Gpu| match gpu {
        Gpu::Nvidia(sm) => format!("{}.{}", sm / 10, sm % 10),
        _ => gpu.processor(),
    };
    let value = Vec::from_iter(gpus.iter().map(spelling)).join(";");
    Some(os::shell().assignment(name, &value))
}

fn upgrade(platform: Platform, to: Option<Versions>, brought_by: Option<&str>) -> String {
    let releases = to.map(|versions| platform.describe(versions));
    match (brought_by, releases) {
        (Some(package), releases) => format!(
            "install a build of {package} for {}, since it brings its own and does not use the system's",
            releases.unwrap_or(format!("a newer {platform}"))
        ),
        (None, Some(releases)) => format!("use {releases}"),
        (None, None) => format!("upgrade the {}", platform.loader()),
    }
}

fn install(names: &[String], gpus: &[Gpu]) -> String {
    if names.is_empty() {
        return "install a build of the library that has this GPU".into();
    }
    let listed = list(names, MAX_NAMES);
    let mut advice = match gpus {
        [] => format!("install another build of {listed}"),
        _ => format!(
            "install a build of {listed} for {}",
            list(gpus.iter().map(Gpu::processor), MAX_NAMES)
        ),
    };
    if let Some(page) = names.iter().find_map(|name| projects::builds_page(name)) {
        advice += &format!(" (see {page})");
    }
    advice
}
