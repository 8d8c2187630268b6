//! What kcheck knows about GPUs and their runtimes, as tables.
//!
//! A GPU is one row of `amd`, `nvidia` or `intel`. What a release of a runtime can load, and how it
//! misbehaves, are rows of `rocm` or `cuda`. No other code names a GPU or a version.

pub mod amd;
pub mod compilers;
pub mod cuda;
pub mod dlls;
pub mod errors;
mod feature;
pub mod intel;
pub mod libraries;
pub mod nvidia;
#[cfg(test)]
pub mod page;
pub mod products;
pub mod projects;
mod quirk;
mod refusal;
mod releases;
pub mod rocm;
pub mod runtime_files;
mod version;
pub mod vulkan;

use std::fmt;

pub use self::feature::{Feature, Requirement};
pub use self::quirk::Quirk;
pub use self::refusal::Refusal;
pub use self::version::{Version, Versions};

/// A vendor's software, whose releases are numbered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Platform {
    Rocm,
    /// Its version is that of the newest CUDA that NVIDIA's driver supports.
    Cuda,
    /// Intel's compute runtime, which is its driver for Level Zero and OpenCL.
    Intel,
}

/// How a fact about a runtime is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It was seen by running the releases that are named.
    Observed(&'static str),
    /// It was read in the source or the document that is named.
    Read(&'static str),
}

impl Platform {
    pub const ALL: [Self; 3] = [Self::Rocm, Self::Cuda, Self::Intel];
    /// Names of runtimes, for messages that show how to write one.
    pub const EXAMPLES: &str = "rocm-6.2, cuda-12.4, driver-550 or intel-26.27";

    /// The word for it in `--runtime`, in a config and in JSON.
    pub fn id(self) -> &'static str {
        match self {
            Self::Rocm => "rocm",
            Self::Cuda => "cuda",
            Self::Intel => "intel",
        }
    }

    /// What its users call the part that loads code, and that they would upgrade.
    pub fn loader(self) -> &'static str {
        match self {
            Self::Rocm => "runtime",
            Self::Cuda | Self::Intel => "driver",
        }
    }

    /// Names some of its versions. For CUDA, that includes the driver's own number.
    pub fn describe(self, versions: Versions) -> String {
        if self == Self::Cuda
            && let Some(driver) = cuda::driver_of(versions.oldest)
        {
            return format!("{self} {versions} (driver {driver})");
        }
        format!("{self} {versions}")
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Rocm => "ROCm",
            Self::Cuda => "CUDA",
            Self::Intel => "Intel compute runtime",
        })
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Observed(releases) => write!(out, "observed on {releases}"),
            Self::Read(source) => write!(out, "read in {source}"),
        }
    }
}
