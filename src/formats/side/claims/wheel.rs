//! The runtime that a wheel's name, version or requirements point at.

use crate::base::conventions::Toolkit;
use crate::base::facts::Platform;
use crate::model::Runtime;

/// The distributions whose version is that of a runtime, by how their names start.
const RUNTIME_DISTRIBUTIONS: [(&str, Platform); 4] = [
    ("nvidia-cuda-runtime", Platform::Cuda),
    ("cuda-toolkit", Platform::Cuda),
    ("rocm-sdk-core", Platform::Rocm),
    ("rocm-sdk-libraries", Platform::Rocm),
];
/// This distribution's version is that of ROCm too, but many others start like it.
const ROCM_DISTRIBUTION: &str = "rocm";

/// What the part of the version after a `+` claims, and then what the project's name does.
pub fn runtimes_in_name(project: &str, version: &str) -> Vec<Runtime> {
    let mut runtimes = Vec::new();
    if let Some(tag) = local_version_tag(&version.to_ascii_lowercase()) {
        runtimes.push(runtime(tag, "its version"));
    }
    if let Some(tag) = project_tag(&project.to_ascii_lowercase()) {
        runtimes.push(runtime(tag, "its name"));
    }
    runtimes
}

/// A platform counts only if all requirements agree on its major version.
pub fn required_runtimes<'a>(requirements: impl Iterator<Item = &'a str>) -> Vec<Runtime> {
    let tags: Vec<Toolkit> = requirements.filter_map(requirement_tag).collect();

    let mut runtimes = Vec::new();
    for platform in Platform::ALL {
        let own = tags.iter().filter(|tag| tag.platform == platform);
        if let Some(&newest) = own.clone().max_by_key(|tag| tag.minor)
            && own.clone().all(|tag| tag.major == newest.major)
        {
            runtimes.push(runtime(newest, "its requirements"));
        }
    }
    runtimes
}

fn runtime(tag: Toolkit, source: &str) -> Runtime {
    Runtime::new(tag.platform, tag.versions(), source)
}

fn local_version_tag(version: &str) -> Option<Toolkit> {
    Some(Toolkit::find(version.split_once('+')?.1)?.0)
}

fn project_tag(project: &str) -> Option<Toolkit> {
    let (mut tag, _) = Toolkit::find(project)?;
    // A project keeps a name such as `jax-rocm60-plugin` through a whole major version.
    tag.minor = tag.minor.filter(|&minor| minor != 0);
    Some(tag)
}

/// Reads one requirement, such as `nvidia-cuda-runtime-cu12==12.4.127; platform_system=="Linux"`.
fn requirement_tag(requirement: &str) -> Option<Toolkit> {
    let requirement = requirement
        .to_ascii_lowercase()
        .replace([' ', '(', ')'], "");
    let (wanted, marker) = requirement.split_once(';').unwrap_or((&requirement, ""));
    // What only an extra requires says nothing about the code in the wheel.
    if marker.contains("extra") {
        return None;
    }

    let name_end = wanted.find(['[', '=', '<', '>', '~', '!', '@']);
    let name = wanted[..name_end.unwrap_or(wanted.len())].replace('_', "-");
    let pinned = wanted.split_once("==").map(|(_, version)| version);
    if let Some(platform) = platform_of_distribution(&name)
        && let Some(tag) = runtime_version_tag(platform, wanted, pinned)
    {
        return Some(tag);
    }
    pinned.and_then(local_version_tag).or(project_tag(&name))
}

fn platform_of_distribution(name: &str) -> Option<Platform> {
    if name == ROCM_DISTRIBUTION {
        return Some(Platform::Rocm);
    }
    let mut rows = RUNTIME_DISTRIBUTIONS.into_iter();
    let (_, platform) = rows.find(|(start, _)| name.starts_with(start))?;
    Some(platform)
}

/// A pin claims its release. A lower bound claims only its major version, since an installer
/// takes the newest that it can.
fn runtime_version_tag(platform: Platform, wanted: &str, pinned: Option<&str>) -> Option<Toolkit> {
    if let Some(version) = pinned {
        return Toolkit::of_number(platform, version);
    }

    let (_, bound) = wanted.split_once(">=").or(wanted.split_once("~="))?;
    let tag = Toolkit::of_number(platform, bound)?;
    Some(Toolkit { minor: None, ..tag })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(runtimes: Vec<Runtime>) -> String {
        let describe = |runtime: &Runtime| format!("{} {}", runtime.platform, runtime.versions);
        runtimes.first().map(describe).unwrap_or_default()
    }

    #[test]
    fn names_of_published_wheels() {
        for (project, version, claim) in [
            ("torch", "2.5.1+rocm6.2", "ROCm 6.2"),
            ("torch", "2.9.0+rocm7.10.0a20251120", "ROCm 7.10"),
            ("torch", "2.5.1+cu124", "CUDA 12.4"),
            ("torch", "1.7.1+cu92", "CUDA 9.2"),
            ("vllm", "0.6.3+rocm624", "ROCm 6.2"),
            ("flash_attn", "2.7.4+cu12torch2.6cxx11abiTRUE", "CUDA 12.x"),
            ("jaxlib", "0.4.13+cuda12.cudnn89", "CUDA 12.x"),
            ("torch_scatter", "2.1.2+pt24cu124", "CUDA 12.4"),
            ("cupy-cuda12x", "13.3.0", "CUDA 12.x"),
            ("cupy_rocm_4_3", "13.3.0", "ROCm 4.3"),
            ("jax_rocm60_plugin", "0.4.35", "ROCm 6.x"),
            ("nvidia-cufft-cu12", "11.4.1.4", "CUDA 12.x"),
            ("tensorflow-rocm", "2.14.0.600", ""),
            ("demo", "1.0+rocm.20250131", ""),
            ("cu2qu", "1.6.7", ""),
            ("cuda-python", "12.6.0", ""),
        ] {
            assert_eq!(
                first(runtimes_in_name(project, version)),
                claim,
                "{project}"
            );
        }
    }

    #[test]
    fn requirements_of_published_wheels() {
        for (requirements, claim) in [
            (
                r#"nvidia-nccl-cu13; platform_system == "Linux""#,
                "CUDA 13.x",
            ),
            (
                "nvidia-cublas-cu12|nvidia_cuda_runtime_cu12 (==12.4.127)",
                "CUDA 12.4",
            ),
            ("nvidia-cuda-runtime<14,>=13.1", "CUDA 13.x"),
            ("cuda-toolkit[cudart]==13.*", "CUDA 13.x"),
            ("rocm[libraries]==7.9.0", "ROCm 7.9"),
            ("torch==2.5.1+rocm6.2", "ROCm 6.2"),
            ("rocm-docs-core==1.8.2|numpy>=2", ""),
            ("cupy-cuda12x; extra == 'gpu'", ""),
            (
                "nvidia-nccl-cu12; python_version<'3.10'|nvidia-nccl-cu13",
                "",
            ),
        ] {
            let runtimes = required_runtimes(requirements.split('|'));
            assert_eq!(first(runtimes), claim, "{requirements}");
        }
    }
}
