//! The paths that the user wants left out.

use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};

use crate::base::path::SlashPath;

/// A pattern matches the end of a path, on disk or in a package, and covers all that is below it.
#[derive(Default)]
pub struct Exclusions(GlobSet);

impl Exclusions {
    pub fn new(patterns: &[Glob]) -> Self {
        Self(GlobSet::new(patterns).unwrap_or_default())
    }

    pub fn parse_pattern(pattern: &str) -> Result<Glob, String> {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        if pattern.is_empty() {
            return Err("the pattern is empty".into());
        }
        let anywhere = format!("**/{pattern}");
        let glob = GlobBuilder::new(&anywhere).literal_separator(true).build();
        glob.map_err(|error| error.kind().to_string())
    }

    /// The folders above `path` do not count: the walk has come through them, or the user has.
    pub fn cover(&self, path: &Path) -> bool {
        !self.0.is_empty() && self.0.is_match(&*SlashPath::absolute(path))
    }

    pub fn cover_member(&self, name: &str) -> bool {
        let is_covered = |path: &Path| path != "" && self.0.is_match(path);
        !self.0.is_empty() && SlashPath::of_member(name).ancestors().any(is_covered)
    }
}
