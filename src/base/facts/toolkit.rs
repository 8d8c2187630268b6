//! The versions of toolkits, as builds write them into names: `rocm62`, `cu124` or `cuda_v12`.

use std::fmt;

use super::{Platform, Version};

/// The words that come before a version, the longest first.
pub const TOOLKIT_WORDS: [(&str, Platform); 3] = [
    ("rocm", Platform::Rocm),
    ("cuda", Platform::Cuda),
    ("cu", Platform::Cuda),
];

/// A number that starts with a lower digit has a major version of two digits, as `124` has.
const LEAST_ONE_DIGIT_MAJOR: char = '4';

/// The release that something was built with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toolkit {
    pub platform: Platform,
    pub version: Version,
}

impl Toolkit {
    /// Reads `6.2`, or digits with the dot left out: `62`, `714`, `124` or `12`.
    pub fn parse(platform: Platform, number: &str) -> Option<Self> {
        let major_digits = if number.chars().next()? < LEAST_ONE_DIGIT_MAJOR {
            2
        } else {
            1
        };
        let version = if number.contains('.') {
            Version::parse_release(number)?
        } else {
            let (major, minor) = number.split_at_checked(major_digits)?;
            Version::new(major.parse().ok()?, minor.parse().unwrap_or(0), 0)
        };
        Some(Self { platform, version })
    }
}

impl fmt::Display for Toolkit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.platform, self.version)
    }
}
