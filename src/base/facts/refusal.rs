//! Forms of code that some releases of a runtime refuse, though earlier or later ones load them.

use std::fmt;

use super::{Evidence, Feature, Versions, intel, rocm};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub feature: Feature,
    /// Only code for this processor, if one is given.
    pub target: Option<&'static str>,
    /// Only on these GPUs, if any are given.
    pub gpus: &'static [&'static str],
    /// The same code loads if it is not in a bundle.
    pub is_only_in_bundles: bool,
    pub versions: Versions,
    /// What the user sees. It follows the word "seen".
    pub symptom: &'static str,
    pub remedy: &'static str,
    pub evidence: Evidence,
}

impl Refusal {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        rocm::REFUSALS.iter().chain(intel::driver::REFUSALS)
    }

    /// Whether a later release loads the code, so that an upgrade is a cure.
    pub fn has_ended(&self) -> bool {
        self.versions.newest.is_some()
    }

    /// Whether there is no release that is known to load the code.
    pub fn is_of_all_releases(&self) -> bool {
        self.versions == Versions::ALL
    }

    /// Names the releases, as in `ROCm 7.2 or later`.
    pub fn releases(&self) -> String {
        let platform = self.feature.platform();
        if self.is_of_all_releases() {
            format!("every release of {platform}")
        } else {
            platform.describe(self.versions)
        }
    }
}

/// Names the form of the code.
impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.target {
            Some(target) => write!(out, "{target} code")?,
            None => self.feature.fmt(out)?,
        }
        if self.is_only_in_bundles {
            out.write_str(" in a bundle")?;
        }
        if !self.gpus.is_empty() {
            write!(out, " on {}", self.gpus.join(" or "))?;
        }
        Ok(())
    }
}
