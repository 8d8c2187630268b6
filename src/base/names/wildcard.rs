//! Patterns with `*` and `?`, as a user writes them for names, paths and packages.

use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobBuilder, GlobSet};

/// Compiling a pattern takes time and stack in proportion to its length.
const MAX_BYTES: usize = 16 << 10;

/// A shell's pattern, in which `*` also matches a slash.
#[derive(Debug, Clone)]
pub struct Wildcard {
    glob: Glob,
    /// A set of one, since only a set reports a pattern that is too large to compile.
    matcher: GlobSet,
}

impl Wildcard {
    pub fn is_match(&self, text: &str) -> bool {
        self.matcher.is_match(text)
    }

    /// Returns a function from a text to the positions of the patterns that match it.
    pub fn set(patterns: Vec<&Self>) -> impl Fn(&str) -> Vec<usize> {
        let set = GlobSet::new(patterns.iter().map(|pattern| &pattern.glob));
        move |text| match &set {
            Ok(set) => set.matches(text),
            // Together they are too large to compile.
            Err(_) => Vec::from_iter((0..patterns.len()).filter(|&at| patterns[at].is_match(text))),
        }
    }
}

impl FromStr for Wildcard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("a pattern may have at most {MAX_BYTES} bytes"));
        }

        // The default for backslashes differs between systems.
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        let glob = glob.map_err(|error| format!("not a pattern: {}", error.kind()))?;
        let matcher = GlobSet::new([&glob]).map_err(|_| "this pattern is too intricate")?;
        Ok(Self { glob, matcher })
    }
}

impl fmt::Display for Wildcard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.glob.glob())
    }
}
