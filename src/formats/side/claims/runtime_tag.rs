//! The short forms in which Python packages name a runtime: `rocm6.2`, `cu124` and `cuda12x`.

use crate::base::facts::{Platform, Version, Versions};

/// The longer of two prefixes comes first.
const PREFIXES: [(&str, Platform); 3] = [
    ("rocm", Platform::Rocm),
    ("cuda", Platform::Cuda),
    ("cu", Platform::Cuda),
];

/// No package was made for an older runtime, and names such as `cu2qu` are not tags.
const MIN_MAJOR: u32 = 3;

/// A runtime that a name or a requirement points at.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tag {
    pub platform: Platform,
    pub major: u32,
    /// `None` if it stands for every release of the major version.
    pub minor: Option<u32>,
}

impl Tag {
    /// The first tag that starts a word of `text`, which is in lower case.
    pub fn find(text: &str) -> Option<Self> {
        let separators = text.match_indices(['-', '_', '.']);
        let later_words = separators.map(|(at, _)| &text[at + 1..]);
        std::iter::once(text).chain(later_words).find_map(Self::at)
    }

    fn at(text: &str) -> Option<Self> {
        let mut prefixes = PREFIXES.into_iter();
        let (prefix, platform) = prefixes.find(|(prefix, _)| text.starts_with(prefix))?;
        let number = text[prefix.len()..].trim_start_matches(['-', '_']);
        Self::of_number(platform, number)
    }

    /// Reads the version at the start of `text`, whether or not its numbers are separated.
    pub fn of_number(platform: Platform, text: &str) -> Option<Self> {
        let digits = leading_digits(text);
        // No major version under 10 that is still in use starts with a 1.
        let major_digits = if digits.starts_with('1') { 2 } else { 1 };
        let major = digits.get(..major_digits)?.parse().ok()?;
        if major < MIN_MAJOR {
            return None;
        }

        let minor = match &digits[major_digits..] {
            "" => separated_number(&text[digits.len()..]),
            // A date, a build number or a patch cannot be told from a longer minor version.
            rest if rest.len() > 2 => return None,
            rest if rest.len() == 2 && rest.starts_with('1') => None,
            rest => rest[..1].parse().ok(),
        };
        Some(Self {
            platform,
            major,
            minor,
        })
    }

    pub fn versions(self) -> Versions {
        let oldest = Version::new(self.major, self.minor.unwrap_or_default(), 0);
        match self.minor {
            Some(_) => Versions::release_of(oldest),
            None => Versions::of_major(oldest.major),
        }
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
