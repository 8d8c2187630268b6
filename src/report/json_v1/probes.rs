//! What `doctor` has seen each library do.

use serde::Serialize;

use crate::model::{self, ProbeResult};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Probe<'a> {
    /// An API, or else hipRTC, NVRTC or cudart.
    name: &'static str,
    library: String,
    version: Option<&'a str>,
    /// The active Python environment brings the library.
    python: bool,
    gpu: Option<String>,
    /// start, open, load or compile.
    step: &'static str,
    /// ok, failed or not tried.
    result: &'static str,
    /// Why it failed or was not tried.
    cause: Option<&'a str>,
}

impl<'a> From<&'a model::Probe> for Probe<'a> {
    fn from(probe: &'a model::Probe) -> Self {
        Self {
            name: probe.name,
            library: probe.library.display().to_string(),
            version: probe.version.as_deref(),
            python: probe.is_pythons,
            gpu: probe.device.as_ref().map(|device| device.gpu.to_string()),
            step: probe.step.name(),
            result: probe.result.name(),
            cause: match &probe.result {
                ProbeResult::Worked => None,
                ProbeResult::Failed(cause) | ProbeResult::NotTried(cause) => Some(cause),
            },
        }
    }
}
