//! What this machine's own libraries did when `doctor` tried them.

use std::path::PathBuf;

use super::Device;
use crate::base::target::Vendor;

/// One thing that was asked of one library.
#[derive(Debug, Clone)]
pub struct Probe {
    /// An API, or a library that goes with one, such as NVRTC.
    pub name: &'static str,
    pub library: PathBuf,
    /// As the library gives it, if it got so far.
    pub version: Option<String>,
    /// `None` for an API that any vendor may have a driver for.
    pub vendor: Option<Vendor>,
    /// The active Python environment brings the library.
    pub is_pythons: bool,
    /// `None` for the step of starting.
    pub device: Option<Device>,
    pub step: ProbeStep,
    pub result: ProbeResult,
    /// What the library printed as it failed.
    pub log: Vec<String>,
    /// What may help, if it failed and something on the machine says why.
    pub fix: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ProbeStep {
    /// Start, and list at least one GPU.
    Start,
    /// Make a context on one GPU.
    Open,
    /// Load a kernel on it.
    Load,
    /// Compile a kernel for it, and load that.
    Compile,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ProbeResult {
    Worked,
    /// With the library's own error, or how it ended.
    Failed(String),
    /// It could not be tried, for this reason.
    NotTried(String),
}

impl Probe {
    pub fn has_worked(&self) -> bool {
        self.result == ProbeResult::Worked
    }

    pub fn has_loaded_a_kernel(&self) -> bool {
        self.has_worked() && matches!(self.step, ProbeStep::Load | ProbeStep::Compile)
    }

    pub fn failure(&self) -> Option<&str> {
        match &self.result {
            ProbeResult::Failed(cause) => Some(cause),
            ProbeResult::Worked | ProbeResult::NotTried(_) => None,
        }
    }
}

impl ProbeStep {
    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Open => "open",
            Self::Load => "load",
            Self::Compile => "compile",
        }
    }
}

impl ProbeResult {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Worked => "ok",
            Self::Failed(_) => "failed",
            Self::NotTried(_) => "not tried",
        }
    }
}
