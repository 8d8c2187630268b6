//! Paths that read the same on every system.

use std::fmt;
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};

use super::os;

/// A path with `/` between its parts, as in packages, baselines and JSON. Windows opens it too.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SlashPath(PathBuf);

impl SlashPath {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(os::with_slashes(path.into()))
    }

    /// Where a member of a package is installed. Some of Windows's archivers write backslashes.
    pub fn of_member(name: &str) -> Self {
        Self::normalised(name.replace('\\', "/").as_ref())
    }

    /// Resolves `.` and `..` without looking at the disk.
    pub fn normalised(path: &Path) -> Self {
        let mut result = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if result.file_name().is_some() => {
                    result.pop();
                }
                other => result.push(other),
            }
        }
        Self::new(result)
    }

    pub fn absolute(path: &Path) -> Self {
        Self::normalised(&std::path::absolute(path).unwrap_or_default())
    }
}

impl Deref for SlashPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for SlashPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}
