//! The catalogue of errors: what programs print, what each message tells, and what can be behind it.
//!
//! The rows are in the TOML files beside this one. `docs/explain.md` says how to add one.

use std::sync::LazyLock;

use serde::Deserialize;

/// Of two rows that match the same words, the one in the earlier file counts first.
const FILES: &[&str] = &[
    include_str!("hip.toml"),
    include_str!("cuda.toml"),
    include_str!("level_zero.toml"),
    include_str!("opencl.toml"),
    include_str!("vulkan.toml"),
    include_str!("compilers.toml"),
    include_str!("libraries.toml"),
    include_str!("frameworks.toml"),
    include_str!("applications.toml"),
    include_str!("system.toml"),
    include_str!("phrases.toml"),
    include_str!("facts.toml"),
    include_str!("topics.toml"),
];

/// The errors of one API, among which a number stands for one error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    Hip,
    Cuda,
    LevelZero,
    Opencl,
    Vulkan,
}

pub const HIP: Family = Family::Hip;
pub const CUDA: Family = Family::Cuda;
pub const LEVEL_ZERO: Family = Family::LevelZero;
pub const OPENCL: Family = Family::Opencl;
pub const VULKAN: Family = Family::Vulkan;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Catalogue {
    #[serde(rename = "printer")]
    pub printers: Vec<Printer>,
    #[serde(rename = "topic")]
    pub topics: Vec<Topic>,
}

/// A library or a program, with the errors that it prints.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Printer {
    pub name: String,
    /// Where its messages were read. Those from "memory" were written down by a model as it knew
    /// them, and not held against the code that prints them.
    pub source: String,
    pub family: Option<Family>,
    #[serde(rename = "error")]
    pub errors: Vec<KnownError>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnownError {
    pub code: Option<i64>,
    /// The patterns of its message, where `*` is any text and `{name}` captures a fact. If it has a
    /// code, the first is the code's name.
    pub says: Vec<String>,
    /// Everyday words, which are this error only on a line that mentions the printer's API or, if
    /// that has none, any GPU.
    pub plain: Vec<String>,
    /// The row applies only if the log also has one of these patterns, anywhere.
    pub with: Vec<String>,
    /// The ids of rules and topics, the likeliest first. A row without any only gives facts.
    pub causes: Vec<String>,
    pub weight: Weight,
    /// What the error shows of its first cause, and how to remove that. Both may use `{name}`.
    pub why: Option<String>,
    pub fix: Option<String>,
    /// Takes the place of `fix` and `command` in a log from Windows.
    pub windows_fix: Option<String>,
    /// A command that makes the fix or finds the fault. It holds nothing from the log.
    pub command: Option<String>,
}

/// How much an error says about why the program failed. The most comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weight {
    /// It states a cause, from which other errors in the log follow.
    Proof,
    #[default]
    Error,
    /// It often only follows from another error.
    Effect,
    /// Its words are only like those of a known error.
    Guess,
    /// Healthy programs print it too, or programs that use no GPU.
    Hint,
}

/// A kind of failure that is no matter of GPU code loading or starting.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    pub id: String,
    pub summary: String,
    pub fix: String,
    /// The tools that find it on each vendor's GPUs.
    pub amd: Option<String>,
    pub nvidia: Option<String>,
    pub intel: Option<String>,
}

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut whole = Catalogue::default();
    for text in FILES {
        let part: Catalogue = toml::from_str(text).expect("a test reads the catalogue");
        whole.printers.extend(part.printers);
        whole.topics.extend(part.topics);
    }
    whole
});

/// Every row, with who prints it.
pub fn rows() -> impl Iterator<Item = (&'static Printer, &'static KnownError)> {
    let printers = CATALOGUE.printers.iter();
    printers.flat_map(|printer| printer.errors.iter().map(move |error| (printer, error)))
}

pub fn by_code(family: Family, code: i64) -> Option<(&'static Printer, &'static KnownError)> {
    rows().find(|(printer, error)| printer.family == Some(family) && error.code == Some(code))
}

/// The name of `code`, if `family` has it.
pub fn name_in(family: Family, code: i64) -> Option<&'static str> {
    Some(&by_code(family, code)?.1.says[0])
}

pub fn topic(id: &str) -> Option<&'static Topic> {
    CATALOGUE.topics.iter().find(|topic| topic.id == id)
}

/// How the words start that show a line to be about some GPU, besides those of each family.
#[rustfmt::skip]
pub const GPU_WORDS: &[&str] = &[
    "gpu", "accelerator", "capability", "sm", "sm1", "sm7", "sm8", "sm9", "shader", "spir", "triton",
    "nvcc", "nvrtc", "nvml", "nvjit", "nccl", "rccl", "cudnn", "cublas", "cusolver", "cusparse", "cufft",
    "cutlass", "cupy", "tensorrt", "nvvm", "optix", "oneapi", "geforce", "flashattention", "flashinfer",
    "libcu", "libnv", "libnccl", "libhip", "libroc", "libamd", "libze", "libsycl", "wgpu", "lds", "smem",
];

impl Family {
    pub const ALL: [Self; 5] = [HIP, CUDA, LEVEL_ZERO, OPENCL, VULKAN];

    /// How the words start, in lower case, that show a line to be about this API. One of two
    /// letters has to be the whole word.
    #[rustfmt::skip]
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Hip => &["hip", "rocm", "hsa", "gfx", "amdgpu", "radeon", "rocblas", "miopen"],
            Self::Cuda => &[
                "cuda", "nvidia", "ptx", "cubin", "cuinit", "cumodule", "culaunch", "cudevice", "cuctx",
                "culibrary", "gpuassert", "drivererror", "libcuda", "libnvidia", "nvcuda", "nvml",
            ],
            Self::LevelZero => &["ze", "zeinit", "zemodule", "zekernel", "sycl", "xpu", "level zero", "level-zero", "level_zero"],
            Self::Opencl => &["cl", "opencl", "clbuild", "clcreate", "clget", "clenqueue", "clfinish", "clwait", "clcompile"],
            Self::Vulkan => &["vk", "vulkan", "vkcreate", "vkenumerate", "vkqueue", "vkresult", "vkallocate", "vkwait"],
        }
    }
}
