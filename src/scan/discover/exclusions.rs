//! The paths that the user wants left out.

use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};

use crate::base::path::SlashPath;

/// A pattern matches the end of a path, on disk or in a package, and covers all that is below it.
#[derive(Clone, PartialEq)]
pub struct Exclusion {
    pub pattern: String,
    glob: Glob,
}

#[derive(Default)]
pub struct Exclusions(GlobSet);

impl Exclusion {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        if pattern.is_empty() {
            return Err("the pattern is empty".into());
        }
        let anywhere = format!("**/{pattern}");
        let glob = GlobBuilder::new(&anywhere).literal_separator(true).build();
        Ok(Self {
            pattern: pattern.into(),
            glob: glob.map_err(|error| error.kind().to_string())?,
        })
    }
}

impl Exclusions {
    pub fn new<'a>(list: impl Iterator<Item = &'a Exclusion>) -> Self {
        Self(GlobSet::new(list.map(|exclusion| &exclusion.glob)).unwrap_or_default())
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
