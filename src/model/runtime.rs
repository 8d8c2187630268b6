//! The runtime that a check assumes.

use std::fmt;
use std::str::FromStr;

use crate::facts::{Platform, Version, Versions};

#[derive(Debug, Clone, PartialEq)]
pub struct Runtime {
    pub platform: Platform,
    /// The versions that it may be, as far as the evidence goes.
    pub versions: Versions,
    /// Where the knowledge came from.
    pub source: String,
}

impl Runtime {
    /// A runtime that is some patch of `release`.
    pub fn of_release(platform: Platform, release: Version, source: impl Into<String>) -> Self {
        Self {
            platform,
            versions: Versions::release_of(release),
            source: source.into(),
        }
    }
}

/// Reads a runtime as `--runtime` names it.
impl FromStr for Runtime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        for platform in Platform::ALL {
            if let Some(number) = name.strip_prefix(platform.id())
                && let Some(versions) = Versions::parse(number.trim_start_matches(['-', ' ']))
            {
                return Ok(Self {
                    platform,
                    versions,
                    source: "--runtime".into(),
                });
            }
        }
        Err(format!(
            "'{text}' is not a runtime: name one like {}",
            Platform::EXAMPLES
        ))
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.platform, self.versions)
    }
}
