//! The units that users ship and install, each of which gets its own verdict.

use la_arena::Idx;

use super::{Claims, FileId, NodeId};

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

impl Package {
    /// Whether it is a wheel for macOS. No runtime exists there, so it rightly has no device code.
    pub fn is_for_macos(&self) -> bool {
        self.name.contains("-macosx_")
    }
}

impl Release {
    /// Reads the name of a wheel, or of a Debian, RPM or conda package.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let (project, version) = if let Some(stem) = name.strip_suffix(".whl") {
            first_two(stem, '-')?
        } else if let Some(stem) = name.strip_suffix(".deb") {
            first_two(stem, '_')?
        } else {
            // These have dashes in the project's name, and end in a version and a build.
            let stem = name.strip_suffix(".conda").or(name.strip_suffix(".rpm"))?;
            let (without_build, _) = stem.rsplit_once('-')?;
            without_build.rsplit_once('-')?
        };
        Some(Self {
            project: project.to_ascii_lowercase(),
            version: version.into(),
        })
    }
}

fn first_two(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut parts = text.split(separator);
    Some((parts.next()?, parts.next()?))
}
