//! The units that users ship and install, each of which gets its own verdict.

use la_arena::Idx;

use super::{Claims, FileId, NodeId};
use crate::base::conventions;

pub type PackageId = Idx<Package>;

/// What is installed as a whole. Every file is in exactly one package.
pub struct Package {
    /// An archive's file name, a distribution's name and version, or a path as it was given.
    pub name: String,
    pub kind: PackageKind,
    /// The archive, or else the first file.
    pub node: NodeId,
    pub files: Vec<FileId>,
    /// What it is a build of. Two builds of one project cannot be installed together.
    pub release: Option<Release>,
    /// Where its makers take bug reports, if it is installed and says so.
    pub issues: Option<String>,
    pub claims: Claims,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PackageKind {
    /// A wheel, a Debian or conda package, or any other archive of files.
    Archive,
    /// A distribution that is installed in a Python environment.
    PythonDistribution,
    /// The files at or below a path that was given, and that are in no other package.
    Path,
}

/// One version of a project, of which there may be several builds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub project: String,
    pub version: String,
}

impl Release {
    /// Reads the name of a wheel, or of a Debian, RPM or conda package.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let (project, version) = conventions::project_and_version(name)?;
        Some(Self {
            project: project.to_ascii_lowercase(),
            version: version.into(),
        })
    }
}
