//! Python frameworks that publish a build for each kind of GPU, and what each build supports.

/// PyTorch's own libraries and its extensions all link this.
pub const PYTORCH_LIBRARY: &str = "libc10.so";

/// When the rows were last held against their sources.
pub const DATE: &str = "December 2026";

/// The system that a build is for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Host {
    #[default]
    Linux,
    LinuxArm,
    Windows,
}

#[derive(Debug, PartialEq)]
pub struct Project {
    pub name: &'static str,
    /// Its packages that hold GPU code. A name that ends in a dash stands for all that start so.
    distributions: &'static [&'static str],
    /// What a log has, in lower case, if the error passed through this project.
    signs: &'static [&'static str],
    /// The page of its manual that lists its builds.
    pub page: &'static str,
    /// The one to prefer comes first.
    pub builds: &'static [Build],
}

#[derive(Debug, PartialEq)]
pub struct Build {
    pub tag: &'static str,
    pub hosts: &'static [Host],
    /// The major version of CUDA that the driver has to support, if it is a build for CUDA.
    pub cuda: Option<u32>,
    pub targets: &'static str,
    /// Installs it in place of another. `{gpu}` stands for the GPU. An old build has none.
    pub command: Option<&'static str>,
}

use Host::{Linux, LinuxArm, Windows};

const X86: &[Host] = &[Linux, Windows];

const fn cuda(
    tag: &'static str,
    major: u32,
    hosts: &'static [Host],
    targets: &'static str,
    command: Option<&'static str>,
) -> Build {
    Build {
        tag,
        hosts,
        cuda: Some(major),
        targets,
        command,
    }
}

const fn rocm(
    tag: &'static str,
    hosts: &'static [Host],
    targets: &'static str,
    command: &'static str,
) -> Build {
    Build {
        tag,
        hosts,
        cuda: None,
        targets,
        command: Some(command),
    }
}

macro_rules! torch_from {
    ($index:literal) => {
        concat!("pip install --force-reinstall torch torchvision --index-url https://download.pytorch.org/whl/", $index)
    };
}

/// CUDA: the table in `torch.cuda` of 2.16, and RELEASE.md of 2.9 to 2.12. cu126 ends with 2.14, and
/// cu128 with 2.11. ROCm: the list that the wheels are built with, and RELEASES.md of ROCm/TheRock.
#[rustfmt::skip]
pub const PYTORCH: Project = Project {
    name: "PyTorch",
    distributions: &["torch", "torchvision", "torchaudio"],
    signs: &["pytorch", "/torch/", "\\torch\\", "torch not compiled", "torch.", "torch_use_"],
    page: "https://pytorch.org/get-started/locally/",
    builds: &[
        cuda("cu130", 13, X86, "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120", Some(torch_from!("cu130"))),
        cuda("cu130", 13, &[LinuxArm], "sm_80 sm_90 sm_100 sm_110 sm_120", Some(torch_from!("cu130"))),
        cuda("cu132", 13, X86, "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120", Some(torch_from!("cu132"))),
        cuda("cu126", 12, X86, "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90", Some(torch_from!("cu126"))),
        cuda("cu126", 12, &[LinuxArm], "sm_80 sm_90", Some(torch_from!("cu126"))),
        cuda("cu128", 12, X86, "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120", Some(torch_from!("cu128"))),
        cuda("cu124", 12, X86, "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90", None),
        cuda("cu121", 12, X86, "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90", None),
        cuda("cu118", 11, X86, "sm_37 sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90", None),
        rocm("rocm7.2", &[Linux],
            "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201",
            torch_from!("rocm7.2")),
        rocm("nightly ROCm", X86,
            "gfx900 gfx906 gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 \
                gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201",
            "pip install --force-reinstall \"torch[device-{gpu}]\" \"torchvision[device-{gpu}]\" \
                --index-url https://rocm.nightlies.amd.com/whl-multi-arch/"),
    ],
};

/// From `.bazelrc`, `setup.py` and the installation guide of JAX 0.11. ROCm: the targets that both
/// `.bazelrc` and the wheel of jax-rocm7-plugin 0.10.2 have.
#[rustfmt::skip]
const JAX: Project = Project {
    name: "JAX",
    distributions: &["jax", "jaxlib", "jax-"],
    signs: &["jaxlib", "jax._src", "/jax/"],
    page: "https://docs.jax.dev/en/latest/installation.html",
    builds: &[
        cuda("cuda13", 13, &[Linux, LinuxArm], "sm_75 sm_80 sm_90 sm_100 sm_110 compute_120",
            Some("pip uninstall -y jax-cuda12-plugin jax-cuda12-pjrt && pip install -U \"jax[cuda13]\"")),
        cuda("cuda12", 12, &[Linux, LinuxArm], "sm_52 sm_60 sm_70 sm_80 sm_90 sm_100 compute_120",
            Some("pip uninstall -y jax-cuda13-plugin jax-cuda13-pjrt && pip install -U \"jax[cuda12]\"")),
        rocm("ROCm 7", &[Linux], "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1200 gfx1201",
            "pip install -U \"jax[rocm7-local]\""),
    ],
};

/// From `install/cupy_builder/_compiler.py` and the installation guide of CuPy 14. ROCm: the wheel of
/// 14.2, read with `kcheck inspect`.
#[rustfmt::skip]
const CUPY: Project = Project {
    name: "CuPy",
    distributions: &["cupy", "cupy-"],
    signs: &["cupy"],
    page: "https://docs.cupy.dev/en/stable/install.html",
    builds: &[
        cuda("cuda13x", 13, &[Linux, LinuxArm, Windows], "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100f sm_120f",
            Some("pip uninstall -y cupy cupy-cuda11x cupy-cuda12x && pip install -U \"cupy-cuda13x[ctk]\"")),
        cuda("cuda13x", 13, &[LinuxArm], "sm_87 sm_110",
            Some("pip uninstall -y cupy cupy-cuda11x cupy-cuda12x && pip install -U \"cupy-cuda13x[ctk]\"")),
        cuda("cuda12x", 12, &[Linux, LinuxArm, Windows], "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90 sm_100f sm_120f",
            Some("pip uninstall -y cupy cupy-cuda11x cupy-cuda13x && pip install -U \"cupy-cuda12x[ctk]\"")),
        rocm("ROCm 7.0", &[Linux], "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1200 gfx1201",
            "pip uninstall -y cupy cupy-cuda12x cupy-cuda13x && pip install -U cupy-rocm-7-0"),
    ],
};

/// From the wheels of onnxruntime-gpu 1.26 and 1.32 for Linux, read with `kcheck inspect`. Its
/// build for AMD, onnxruntime-migraphx, holds no device code, so no list of targets describes it.
#[rustfmt::skip]
const ONNX_RUNTIME: Project = Project {
    name: "ONNX Runtime",
    distributions: &["onnxruntime", "onnxruntime-"],
    signs: &["onnxruntime"],
    page: "https://onnxruntime.ai/docs/install/",
    builds: &[
        cuda("1.32", 13, &[Linux], "sm_75 sm_80 sm_86 sm_89 sm_90a sm_120a",
            Some("pip uninstall -y onnxruntime onnxruntime-gpu && pip install \"onnxruntime-gpu[cuda,cudnn]==1.32.*\"")),
        cuda("1.26", 12, &[Linux], "sm_60 sm_70 sm_75 sm_80 sm_86 sm_90a compute_90",
            Some("pip uninstall -y onnxruntime onnxruntime-gpu && pip install \"onnxruntime-gpu[cuda,cudnn]==1.26.*\"")),
    ],
};

/// From the wheel of vLLM 0.36, read with `kcheck inspect`, and from its installation guide.
#[rustfmt::skip]
const VLLM: Project = Project {
    name: "vLLM",
    distributions: &["vllm"],
    signs: &["vllm"],
    page: "https://docs.vllm.ai/en/stable/getting_started/installation/gpu/",
    builds: &[
        cuda("CUDA 13", 13, &[Linux], "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120", Some("pip install -U vllm")),
        rocm("ROCm", &[Linux], "gfx90a gfx942 gfx950 gfx1100 gfx1101 gfx1150 gfx1151 gfx1200 gfx1201",
            "uv pip install -U vllm --extra-index-url https://wheels.vllm.ai/rocm/"),
    ],
};

/// A project that builds on another comes before it.
pub const ALL: [&Project; 5] = [&VLLM, &ONNX_RUNTIME, &CUPY, &JAX, &PYTORCH];

pub fn of_distribution(distribution: &str) -> Option<&'static Project> {
    let name = distribution.to_ascii_lowercase().replace('_', "-");
    let is_it = |own: &&str| name == *own || own.ends_with('-') && name.starts_with(own);
    ALL.into_iter()
        .find(|project| project.distributions.iter().any(is_it))
}

/// The project that a text in lower case shows signs of.
pub fn named_in(text: &str) -> Option<&'static Project> {
    let mut projects = ALL.into_iter();
    projects.find(|project| project.signs.iter().any(|sign| text.contains(sign)))
}

/// The page of a project's manual that lists its builds.
pub fn builds_page(distribution: &str) -> Option<&'static str> {
    Some(of_distribution(distribution)?.page)
}

impl Project {
    /// Its build for CUDA of this name.
    pub fn build(&self, tag: &str, host: Host) -> Option<&Build> {
        let mut builds = self.builds.iter();
        builds.find(|build| build.tag == tag && build.cuda.is_some() && build.hosts.contains(&host))
    }
}
