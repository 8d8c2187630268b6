//! The runtime that a check assumes.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use super::Jit;
use crate::base::conventions::Toolkit;
use crate::base::facts::{Platform, Version, Versions, cuda, rocm};

/// One release of a platform, such as ROCm 6.4, or a range of releases that it may be.
#[derive(Debug, Clone, PartialEq)]
pub struct Runtime {
    pub platform: Platform,
    /// The versions that it may be, as far as the evidence goes.
    pub versions: Versions,
    /// Where the knowledge came from.
    pub source: String,
    /// Only the layer below it was seen, as rocminfo shows HSA and not HIP. An older HIP may be
    /// installed too.
    pub is_inferred: bool,
    /// What a variable says about compiling code as it loads.
    pub jit: Jit,
}

impl Runtime {
    pub fn new(platform: Platform, versions: Versions, source: impl Into<String>) -> Self {
        Self {
            platform,
            versions,
            source: source.into(),
            is_inferred: false,
            jit: Jit::default(),
        }
    }

    /// Each release of `platform`, the oldest first.
    pub fn releases(platform: Platform) -> impl DoubleEndedIterator<Item = &'static Self> + Clone {
        static ALL: LazyLock<Vec<Runtime>> = LazyLock::new(|| {
            let mut all = Vec::new();
            for platform in Platform::ALL {
                let releases = platform.releases().into_iter();
                all.extend(releases.map(|release| Runtime::starting_at(platform, release)));
            }
            all
        });
        ALL.iter()
            .filter(move |runtime| runtime.platform == platform)
    }

    /// `version`, or a later patch of its release.
    pub fn starting_at(platform: Platform, version: Version) -> Self {
        let versions = Versions {
            oldest: version,
            ..Versions::release_of(version)
        };
        Self::new(platform, versions, "")
    }

    /// The nearest release among `possible`, if this one is not.
    pub fn nearest_within(&self, possible: Versions) -> Self {
        let versions = match possible.newest {
            _ if self.versions.ends_before(possible.oldest) => {
                Versions::release_of(possible.oldest)
            }
            Some(newest) if newest < self.versions.oldest => Versions::release_of(newest),
            _ => self.versions,
        };
        Self {
            versions,
            ..self.clone()
        }
    }

    /// A runtime that says it is some patch of `release`. HIP's number is not always ROCm's.
    pub fn of_release(platform: Platform, release: Version, source: impl Into<String>) -> Self {
        let versions = match platform {
            Platform::Rocm => rocm::releases_with_hip(release),
            Platform::Cuda | Platform::Intel => Versions::release_of(release),
        };
        Self::new(platform, versions, source)
    }
}

/// Reads a runtime as `--runtime` names it.
impl FromStr for Runtime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let first_digit = name.find(|c: char| c.is_ascii_digit()).unwrap_or(0);
        let (word, number) = name.split_at(first_digit);

        let Some((platform, versions)) = parse(word.trim_end_matches(['-', ' ']), number) else {
            let examples = Platform::EXAMPLES;
            return Err(format!(
                "'{text}' is not a runtime: name one like {examples}"
            ));
        };
        Ok(Self::new(platform, versions, "--runtime"))
    }
}

/// Reads the two parts of a name such as `rocm-6.2`, `hip-7.15`, `cu124` or `driver-550`.
fn parse(word: &str, number: &str) -> Option<(Platform, Versions)> {
    if let "" | "r" | "driver" | "nvidia" | "nvidia-driver" = word {
        return Some((Platform::Cuda, cuda::releases_of_driver(number)?));
    }

    let Some(versions) = Versions::parse(number) else {
        return parse_package_tag(word, number);
    };
    if word == "hip" {
        let release = Version::parse_release(number)?;
        return Some((Platform::Rocm, rocm::releases_with_hip(release)));
    }
    let mut platforms = Platform::ALL.into_iter();
    let platform = platforms.find(|platform| platform.id() == word)?;
    Some((platform, versions))
}

/// Reads a release as packages write it, with the dot left out: `cu124` or `rocm62`.
fn parse_package_tag(word: &str, number: &str) -> Option<(Platform, Versions)> {
    if !word.bytes().all(|byte| byte.is_ascii_alphabetic())
        || !number.bytes().all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let (toolkit, _) = Toolkit::find(&format!("{word}{number}"))?;
    let release = Version::new(toolkit.major, toolkit.minor?, 0);
    let is_known = toolkit.platform.releases().contains(&release);
    is_known.then_some((toolkit.platform, toolkit.versions()))
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.platform.describe(self.versions))
    }
}
