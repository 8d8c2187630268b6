//! The GPUs and runtimes that a check assumes.

use std::fmt;

use super::{Platform, Runtime};
use crate::target::Target;

#[derive(Debug, Clone, PartialEq)]
pub struct Device {
    pub target: Target,
    pub name: Option<String>,
    /// Where the knowledge came from.
    pub source: String,
    /// Found on this machine, not asked for by the user.
    pub is_detected: bool,
    /// Its place among the GPUs of one real machine.
    pub ordinal: Option<usize>,
    /// Only for matching the variables that hide GPUs. It is never shown.
    pub uuid: Option<String>,
    pub shared_memory: Option<u32>,
    /// Says how, if `target` is not what the hardware is.
    pub disguise: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct System {
    pub devices: Vec<Device>,
    pub runtimes: Vec<Runtime>,
}

impl Device {
    pub fn new(target: Target, source: impl Into<String>) -> Self {
        Self {
            target,
            name: None,
            source: source.into(),
            is_detected: false,
            ordinal: None,
            uuid: None,
            shared_memory: None,
            disguise: None,
        }
    }
}

impl System {
    /// One device for each different target.
    pub fn distinct_devices(&self) -> Vec<&Device> {
        let mut seen = foldhash::HashSet::default();
        self.devices
            .iter()
            .filter(|device| seen.insert(&device.target))
            .collect()
    }

    pub fn runtime(&self, platform: Platform) -> Option<&Runtime> {
        self.runtimes
            .iter()
            .find(|runtime| runtime.platform == platform)
    }

    /// Adds `runtime` unless its platform's version is known already.
    pub fn offer(&mut self, runtime: Runtime) {
        if self.runtime(runtime.platform).is_none() {
            self.runtimes.push(runtime);
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(out, "{} ({name})", self.target),
            None => self.target.fmt(out),
        }
    }
}
