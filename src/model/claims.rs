//! What a package says about itself.

use super::Runtime;
use crate::base::target::Target;

/// The GPUs and runtimes that a package's name and metadata promise.
#[derive(Default, Clone)]
pub struct Claims {
    /// A generic target promises every GPU that it covers.
    pub targets: Vec<Target>,
    /// The source of each says which part of the package claims it. Of several for one platform,
    /// the first counts.
    pub runtimes: Vec<Runtime>,
    /// The oldest releases that its dependencies allow. An installer usually takes a newer one.
    pub oldest_runtimes: Vec<Runtime>,
}

impl Claims {
    /// The field of a Debian package that lists its targets.
    pub const TARGETS_FIELD: &str = "X-ROCm-GPU-Architecture";

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty() && self.runtimes.is_empty()
    }
}
