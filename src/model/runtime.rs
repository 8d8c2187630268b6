//! The runtime that a check assumes.

use std::fmt;
use std::str::FromStr;

use crate::facts::{Platform, TOOLKIT_WORDS, Toolkit, Version, Versions, cuda, rocm};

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
}

impl Runtime {
    /// A runtime that says it is some patch of `release`. HIP's number is not always ROCm's.
    pub fn of_release(platform: Platform, release: Version, source: impl Into<String>) -> Self {
        let versions = match platform {
            Platform::Rocm => rocm::releases_with_hip(release),
            Platform::Cuda | Platform::Intel => Versions::release_of(release),
        };
        Self {
            platform,
            versions,
            source: source.into(),
            is_inferred: false,
        }
    }
}

/// Reads a runtime as `--runtime` names it.
impl FromStr for Runtime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let (word, number) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        if let Some((platform, versions)) = parse(word.trim_end_matches(['-', ' ']), number) {
            return Ok(Self {
                platform,
                versions,
                source: "--runtime".into(),
                is_inferred: false,
            });
        }
        Err(format!(
            "'{text}' is not a runtime: name one like {}",
            Platform::EXAMPLES
        ))
    }
}

/// Reads the two parts of a name such as `rocm-6.2`, `hip-7.15`, `cu124` or `driver-550`.
fn parse(word: &str, number: &str) -> Option<(Platform, Versions)> {
    if let "" | "r" | "driver" | "nvidia" | "nvidia-driver" = word {
        return Some((Platform::Cuda, cuda::releases_of_driver(number)?));
    }
    if word == "hip" {
        return Some((
            Platform::Rocm,
            rocm::releases_with_hip(Versions::parse(number).and(Version::parse_release(number))?),
        ));
    }
    if let Some(platform) = Platform::ALL
        .into_iter()
        .find(|platform| platform.id() == word)
        && let Some(versions) = Versions::parse(number)
    {
        return Some((platform, versions));
    }

    // Packages leave the dot out.
    let (_, platform) = TOOLKIT_WORDS
        .into_iter()
        .find(|(known, _)| *known == word)?;
    let is_packed = number.len() >= 2 && number.bytes().all(|byte| byte.is_ascii_digit());
    let toolkit = Toolkit::parse(platform, number).filter(|_| is_packed)?;
    let is_whole = toolkit.version.major.to_string() != number;
    (is_whole && platform.releases().contains(&toolkit.version))
        .then(|| (platform, Versions::release_of(toolkit.version)))
}

impl fmt::Display for Runtime {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.platform.describe(self.versions))
    }
}
