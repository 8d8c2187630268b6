//! What a user can do about a finding. `report` puts it into words.

use super::OpenMp;
use super::builds::Advised;
use crate::base::facts::{Platform, Versions};
use crate::base::target::Gpu;

/// One way out. A finding lists them with the best first.
#[derive(Debug, Clone, PartialEq)]
pub enum Remedy {
    Rebuild(Rebuild),
    /// Install another build of these projects, for these GPUs if there are any. With no projects,
    /// it is the library that the finding is about.
    Install {
        projects: Vec<String>,
        gpus: Vec<Gpu>,
    },
    /// Install a framework's published build.
    InstallBuild(Advised),
    /// Use a newer runtime or driver.
    Upgrade {
        platform: Platform,
        to: Option<Versions>,
        /// The package that brings the runtime in use, in place of the system's.
        brought_by: Option<String>,
    },
    SetVariable(Setting),
    /// A setting that may do until there is a proper build.
    Stopgap(Setting),
    /// Hide the GPU that has no code.
    HideGpu(Setting),
    /// Look at the findings of these rules.
    See(Vec<&'static str>),
    /// Among merged findings, what helps on one of their GPUs alone.
    OnGpu(Gpu, Vec<Remedy>),
    /// Advice that no other code has to understand.
    Other(String),
}

/// A value for an environment variable.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub name: &'static str,
    pub value: String,
}

/// Add GPUs to a build.
#[derive(Debug, Clone, PartialEq)]
pub struct Rebuild {
    pub gpus: Vec<Gpu>,
    pub lack: Lacking,
    /// A further option that the compiler needs.
    pub option: Option<&'static str>,
    /// PyTorch and its extensions take their GPUs from a variable, and ignore the option.
    pub is_by_pytorch: bool,
    /// OpenMP's compilers have options of their own.
    pub openmp: Option<OpenMp>,
}

/// What lacks code for the GPUs, which decides how plainly a rebuild can be advised.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lacking {
    File,
    Package,
    SourceFile,
    SourceFiles,
    /// There is code for the processor, with the other setting of xnack or sramecc.
    Setting,
    /// Code that a library keeps as plain data, and may be able to do without.
    Data,
    /// Kernels whose source may leave the GPU out on purpose.
    KernelBodies,
    /// Code that was written for one GPU's own instructions.
    GpuSpecificCode,
    /// All the code is for another vendor.
    Vendor,
}

impl Remedy {
    pub fn rebuild(lack: Lacking, gpu: &Gpu) -> Self {
        Self::Rebuild(Rebuild::new(lack, gpu))
    }

    pub fn as_rebuild(&self) -> Option<&Rebuild> {
        match self {
            Self::Rebuild(build) => Some(build),
            _ => None,
        }
    }

    pub fn upgrade(platform: Platform, to: Option<Versions>) -> Self {
        Self::Upgrade {
            platform,
            to,
            brought_by: None,
        }
    }

    /// Whether one remedy can stand for both: they are the same, or both are rebuilds.
    pub fn is_like(&self, other: &Self) -> bool {
        self == other || matches!((self, other), (Self::Rebuild(_), Self::Rebuild(_)))
    }
}

impl Rebuild {
    pub fn new(lack: Lacking, gpu: &Gpu) -> Self {
        Self {
            gpus: vec![gpu.clone()],
            lack,
            option: None,
            is_by_pytorch: false,
            openmp: None,
        }
    }

    /// Makes this one build serve the GPUs of `other` too.
    pub fn merge(&mut self, other: &Self) {
        self.option = self.option.or(other.option);
        if self.lack != other.lack {
            self.lack = match (self.lack, other.lack) {
                (Lacking::SourceFile | Lacking::SourceFiles, _) => Lacking::SourceFiles,
                _ => Lacking::File,
            };
        }
        for gpu in &other.gpus {
            if !self.gpus.contains(gpu) {
                self.gpus.push(gpu.clone());
            }
        }
    }
}

impl<T: Into<String>> From<T> for Remedy {
    fn from(advice: T) -> Self {
        Self::Other(advice.into())
    }
}
