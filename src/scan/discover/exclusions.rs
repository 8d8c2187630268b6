//! The paths that the user wants left out.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};

use crate::base::path::SlashPath;

/// A pattern matches the end of a path, on disk or in a package, and covers all that is below it.
#[derive(Clone, PartialEq)]
pub struct Exclusion {
    pub pattern: String,
    glob: Glob,
}

#[derive(Default)]
pub struct Exclusions {
    all: GlobSet,
    of_flags: GlobSet,
    /// The folders from here upwards do not count, so that it does not matter where a project lies.
    base: PathBuf,
}

impl Exclusion {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let below = Path::new(pattern).strip_prefix(std::env::current_dir().unwrap_or_default());
        let pattern = below.ok().and_then(Path::to_str).unwrap_or(pattern);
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
    pub fn new(flags: &[Exclusion], config: &[Exclusion], config_folder: Option<&Path>) -> Self {
        let set = |list: &[Exclusion]| GlobSet::new(list.iter().map(|it| &it.glob));
        let current = SlashPath::absolute(".".as_ref());
        let project = config_folder.map(|folder| SlashPath::absolute(&folder.join(".")));
        let project = project.filter(|folder| current.starts_with(&**folder));
        Self {
            all: set(&[flags, config].concat()).unwrap_or_default(),
            of_flags: set(flags).unwrap_or_default(),
            base: project.unwrap_or(current).to_path_buf(),
        }
    }

    /// A config never hides what the user has asked for by name.
    pub fn cover_named(&self, path: &Path) -> bool {
        self.matches(&self.of_flags, path)
    }

    /// The folders above `path` do not count: the walk has come through them, or the user has.
    pub fn cover(&self, path: &Path) -> bool {
        self.matches(&self.all, path)
    }

    fn matches(&self, patterns: &GlobSet, path: &Path) -> bool {
        if patterns.is_empty() {
            return false;
        }
        let path = SlashPath::absolute(path);
        let inside = path.strip_prefix(&self.base).unwrap_or(&path);
        inside != "" && patterns.is_match(inside)
    }

    pub fn cover_member(&self, name: &str) -> bool {
        let is_covered = |path: &Path| path != "" && self.all.is_match(path);
        !self.all.is_empty() && SlashPath::of_member(name).ancestors().any(is_covered)
    }
}
