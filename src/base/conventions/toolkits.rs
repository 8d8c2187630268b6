//! The versions of toolkits, as builds write them into names: `rocm6.2`, `cu124` or `cuda_v12`.

use std::fmt;
use std::ops::Range;

use super::targets::find_prefix;
use crate::base::facts::{Platform, Version, Versions};

/// The words that come before a version, the longest first.
const WORDS: [(&str, Platform); 3] = [
    ("rocm", Platform::Rocm),
    ("cuda", Platform::Cuda),
    ("cu", Platform::Cuda),
];
const SEPARATORS: [&str; 4] = ["", "_", "-", "_v"];

/// Nothing was built with an older one, and names such as `cu2qu` have no version in them.
const MIN_MAJOR: u32 = 3;

/// The release that something was built with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Toolkit {
    pub platform: Platform,
    pub major: u32,
    /// `None` if it stands for every release of the major version.
    pub minor: Option<u32>,
}

impl Toolkit {
    /// The toolkit in `name`, and where its number is.
    pub fn find(name: &str) -> Option<(Self, Range<usize>)> {
        for (word, platform) in WORDS {
            for separator in SEPARATORS {
                if let Some(prefix) = find_prefix(name, &format!("{word}{separator}"))
                    && let Some(toolkit) = Self::of_number(platform, &name[prefix.end..])
                {
                    let rest = &name[prefix.end..];
                    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
                    let number = rest[..rest.len() - after.len()].trim_end_matches('.');
                    return Some((toolkit, prefix.end..prefix.end + number.len()));
                }
            }
        }
        None
    }

    /// Reads the version at the start of `text`, whether or not its numbers are separated.
    pub fn of_number(platform: Platform, text: &str) -> Option<Self> {
        let digits = leading_digits(text);
        // No major version under 10 that is still in use starts with a 1.
        let major_digits = if digits.starts_with('1') { 2 } else { 1 };
        let major = digits
            .get(..major_digits)?
            .parse()
            .ok()
            .filter(|&major| major >= MIN_MAJOR)?;

        let is_release = |minor| platform.releases().contains(&Version::new(major, minor, 0));
        let minor = match &digits[major_digits..] {
            "" => separated_number(&text[digits.len()..]),
            // A date or a build number is no version.
            rest if rest.len() > 2 => return None,
            // `714` is 7.14, and `624` is 6.2.4.
            rest if !rest.starts_with('0') && rest.parse().is_ok_and(is_release) => {
                rest.parse().ok()
            }
            rest => rest[..1].parse().ok(),
        };
        Some(Self {
            platform,
            major,
            minor,
        })
    }

    pub fn versions(self) -> Versions {
        match self.minor {
            Some(minor) => Versions::release_of(Version::new(self.major, minor, 0)),
            None => Versions::of_major(self.major),
        }
    }

    /// Whether the platform has had this major version, or may have it next.
    pub fn is_plausible(self) -> bool {
        let releases = self.platform.releases();
        releases
            .iter()
            .any(|release| (release.major..=release.major + 1).contains(&self.major))
    }
}

fn leading_digits(text: &str) -> &str {
    let mut runs = text.split(|c: char| !c.is_ascii_digit());
    runs.next().unwrap_or_default()
}

fn separated_number(text: &str) -> Option<u32> {
    let number = text.strip_prefix(['.', '-', '_'])?;
    leading_digits(number).parse().ok()
}

impl fmt::Display for Toolkit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.platform, self.versions())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toolkits_are_read_as_packages_write_them() {
        let toolkit = |name| Toolkit::find(name).map(|(toolkit, _)| toolkit.to_string());
        for (name, expected) in [
            ("libquant_rocm62.so", "ROCm 6.2"),
            ("libquant_rocm714.so", "ROCm 7.14"),
            ("libquant_rocm100.so", "ROCm 10.0"),
            ("rocm-6.4.1", "ROCm 6.4"),
            ("libquant_cuda118.so", "CUDA 11.8"),
            ("cuda_v12", "CUDA 12.x"),
            ("ops_cu130.so", "CUDA 13.0"),
        ] {
            assert_eq!(toolkit(name).as_deref(), Some(expected));
        }
        assert_eq!(toolkit("libcudart.so.12"), None);
        assert_eq!(toolkit("libicu72.so"), None);
    }
}
