//! Patterns with `*` and `?`, as a user writes them for names, paths and packages.

use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobSet};

/// Compiling a pattern takes time and stack in proportion to its length.
const MAX_BYTES: usize = 16 << 10;

/// A shell's pattern, in which `*` also matches a slash.
#[derive(Debug, Clone)]
pub struct Wildcard {
    text: String,
    /// A set of one, since only a set reports a pattern that is too large to compile.
    matcher: GlobSet,
}

impl Wildcard {
    pub fn is_match(&self, text: &str) -> bool {
        self.matcher.is_match(text)
    }
}

impl FromStr for Wildcard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("a pattern may have at most {MAX_BYTES} bytes"));
        }

        let glob = Glob::new(text).map_err(|error| format!("not a pattern: {}", error.kind()))?;
        let matcher = GlobSet::new([glob]).map_err(|_| "this pattern is too intricate")?;
        Ok(Self {
            text: text.into(),
            matcher,
        })
    }
}

impl fmt::Display for Wildcard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}
