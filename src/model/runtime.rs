//! Runtime versions, and what code requires of them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::target::{Target, Vendor};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Platform {
    Rocm,
    Cuda,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

/// The versions that a runtime may be, as far as the evidence goes.
#[derive(Debug, Clone, PartialEq)]
pub struct Runtime {
    pub platform: Platform,
    pub oldest: Version,
    pub newest: Option<Version>,
    pub source: String,
}

/// Something in a file that older runtimes cannot load.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    pub platform: Platform,
    /// Every earlier version fails.
    pub version: Version,
    /// Where the boundary is not known exactly: the first version known to work, if any.
    pub proven: Option<Version>,
    pub reason: Cow<'static, str>,
    /// How to build for older runtimes.
    pub remedy: &'static str,
}

impl Platform {
    pub fn of(target: &Target) -> Option<Self> {
        match target.vendor()? {
            Vendor::Amd => Some(Self::Rocm),
            Vendor::Nvidia => Some(Self::Cuda),
            Vendor::Intel => None,
        }
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Rocm => "rocm",
            Self::Cuda => "cuda",
        }
    }
}

impl Version {
    /// Reads the first two numbers of `6.3.3` or `6.2.0-66`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.trim().split(['.', '-', ' ']).map(str::parse);
        Some(Self(numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

impl Runtime {
    pub fn exactly(platform: Platform, version: Version, source: impl Into<String>) -> Self {
        Self {
            platform,
            oldest: version,
            newest: Some(version),
            source: source.into(),
        }
    }

    /// `None` if the evidence allows both answers.
    pub fn is_older_than(&self, version: Version) -> Option<bool> {
        if self.oldest >= version {
            return Some(false);
        }
        self.newest
            .is_some_and(|newest| newest < version)
            .then_some(true)
    }
}

impl Requirement {
    pub fn new(
        platform: Platform,
        version: Version,
        reason: impl Into<Cow<'static, str>>,
        remedy: &'static str,
    ) -> Self {
        Self {
            platform,
            version,
            proven: Some(version),
            reason: reason.into(),
            remedy,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.proven == Some(self.version)
    }

    /// `None` if it is not known.
    pub fn is_met_by(&self, runtime: &Runtime) -> Option<bool> {
        if runtime.is_older_than(self.version) == Some(true) {
            return Some(false);
        }
        self.proven
            .is_some_and(|proven| runtime.oldest >= proven)
            .then_some(true)
    }
}

/// Reads `rocm-6.2` or `cuda-12.4`.
impl FromStr for Runtime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let read = |platform: Platform| {
            let version = name
                .strip_prefix(platform.id())?
                .trim_start_matches(['-', ' ']);
            Some(Self::exactly(
                platform,
                Version::parse(version)?,
                "--runtime",
            ))
        };
        read(Platform::Rocm)
            .or_else(|| read(Platform::Cuda))
            .ok_or_else(|| {
                format!("'{text}' is not a runtime: name one like rocm-6.2 or cuda-12.4")
            })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Rocm => "ROCm",
            Self::Cuda => "CUDA",
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.0, self.1)
    }
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.platform, self.oldest)?;
        match self.newest {
            Some(newest) if newest == self.oldest => Ok(()),
            Some(newest) => write!(out, " to {newest}"),
            None => out.write_str(" or later"),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bound = if self.is_exact() { "" } else { "at least " };
        write!(out, "{bound}{} {}", self.platform, self.version)
    }
}
