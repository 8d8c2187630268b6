//! Version numbers, and ranges of them.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

/// The versions from `oldest` to `newest`, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Versions {
    pub oldest: Version,
    /// `None` if the range has no end.
    pub newest: Option<Version>,
}

impl Version {
    /// The version before every release.
    pub const EARLIEST: Self = Self::new(0, 0, 0);
    /// Stands for a release's last patch, whatever its number.
    const LAST_PATCH: u32 = u32::MAX;

    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }

    /// The last patch of release `major.minor`.
    pub const fn last_of(major: u32, minor: u32) -> Self {
        Self::new(major, minor, Self::LAST_PATCH)
    }

    /// Reads the first two numbers of a text such as `6.3.42134` or `6.2.0-66`. What follows them is
    /// often a build number and not a patch.
    pub fn parse_release(text: &str) -> Option<Self> {
        let mut numbers = text.trim().split(['.', '-', ' ']);
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        Some(Self::new(major, minor, 0))
    }
}

impl Versions {
    pub const ALL: Self = Self::since(Version::EARLIEST);

    pub const fn between(oldest: Version, newest: Version) -> Self {
        Self {
            oldest,
            newest: Some(newest),
        }
    }

    pub const fn since(oldest: Version) -> Self {
        Self {
            oldest,
            newest: None,
        }
    }

    pub const fn up_to(newest: Version) -> Self {
        Self::between(Version::EARLIEST, newest)
    }

    /// Every patch of the release that `version` belongs to.
    pub const fn release_of(version: Version) -> Self {
        let Version { major, minor, .. } = version;
        Self::between(
            Version::new(major, minor, 0),
            Version::last_of(major, minor),
        )
    }

    /// Every release whose first number is `major`.
    pub const fn of_major(major: u32) -> Self {
        Self::between(Version::new(major, 0, 0), Version::last_of(major, u32::MAX))
    }

    /// Reads `6.4`, which stands for all its patches, or `6.4.1`. A package's revision, as in
    /// `6.2.0-66`, is ignored.
    pub fn parse(text: &str) -> Option<Self> {
        let (numbers, revision) = text.split_once('-').unwrap_or((text, "0"));
        revision.parse::<u32>().ok()?;

        let numbers: Result<Vec<u32>, _> = numbers.split('.').map(str::parse).collect();
        match numbers.ok()?[..] {
            [major, minor] => Some(Self::release_of(Version::new(major, minor, 0))),
            [major, minor, patch, ..] => {
                let version = Version::new(major, minor, patch);
                Some(Self::between(version, version))
            }
            _ => None,
        }
    }

    pub fn contains(&self, version: Version) -> bool {
        self.oldest <= version && !self.ends_before(version)
    }

    pub fn ends_before(&self, version: Version) -> bool {
        self.newest.is_some_and(|newest| newest < version)
    }

    /// Whether all of these versions are in `other`, or none is. `None` if only some are.
    pub fn is_within(&self, other: &Self) -> Option<bool> {
        if self.ends_before(other.oldest) || other.ends_before(self.oldest) {
            return Some(false);
        }

        let contains_newest = match self.newest {
            Some(newest) => other.contains(newest),
            None => other.newest.is_none(),
        };
        (contains_newest && other.contains(self.oldest)).then_some(true)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.major, self.minor)?;
        if self.patch != 0 && self.patch != Self::LAST_PATCH {
            write!(out, ".{}", self.patch)?;
        }
        Ok(())
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let oldest = self.oldest;
        match self.newest {
            None => write!(out, "{oldest} or later"),
            Some(_) if *self == Self::of_major(oldest.major) => write!(out, "{}.x", oldest.major),
            Some(newest) if oldest == Version::EARLIEST => write!(out, "{newest} and older"),
            Some(newest) if newest == oldest || *self == Self::release_of(oldest) => {
                oldest.fmt(out)
            }
            Some(newest) => write!(out, "{oldest} to {newest}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn versions(text: &str) -> Versions {
        Versions::parse(text).unwrap()
    }

    #[test]
    fn two_numbers_stand_for_every_patch() {
        let since_a_patch = Versions::since(Version::new(6, 4, 1));
        assert_eq!(versions("6.4.0").is_within(&since_a_patch), Some(false));
        assert_eq!(versions("6.4").is_within(&since_a_patch), None);
        assert_eq!(versions("6.4.3").is_within(&since_a_patch), Some(true));
    }

    #[test]
    fn text_after_a_version_is_refused() {
        assert_eq!(versions("6.2.0-66").to_string(), "6.2");
        for text in ["6", "6.2 rocm-6.0", "6.2.x", "6.2-rc"] {
            assert_eq!(Versions::parse(text), None, "{text}");
        }
    }
}
