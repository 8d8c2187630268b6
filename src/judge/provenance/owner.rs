//! The installed package that a file belongs to.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Deserialize;

use crate::model::{Package, PackageKind, Release};

const DPKG_FOLDER: &str = "/var/lib/dpkg";

/// An installed package, with the package manager that installed it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub release: Release,
    pub manager: Manager,
    /// Where its makers take bug reports.
    pub issues: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manager {
    Python,
    Conda,
    Dpkg,
}

/// Reads each package manager's lists once, and only if a file could be in them.
#[derive(Default)]
pub struct Owners {
    /// For each conda environment, the package of each path below it.
    conda: HashMap<PathBuf, HashMap<PathBuf, Release>>,
    dpkg: Option<Dpkg>,
}

impl Owners {
    /// The owner of the file at `path`, which has no links in it. `package` is what the scan took
    /// the file to be a part of.
    pub fn of(&mut self, path: &Path, package: &Package) -> Option<Owner> {
        // conda leaves a `.dist-info` folder too, and pip must not be used on its packages.
        if let Some(release) = self.conda_package(path) {
            return Some(Owner {
                release,
                manager: Manager::Conda,
                issues: package.issues.clone(),
            });
        }
        if package.kind == PackageKind::PythonDistribution {
            return Some(Owner {
                release: package.release.clone()?,
                manager: Manager::Python,
                issues: package.issues.clone(),
            });
        }

        if !path.starts_with("/usr") && !path.starts_with("/opt") {
            return None;
        }
        let dpkg = self
            .dpkg
            .get_or_insert_with(|| Dpkg::read(DPKG_FOLDER.as_ref()));
        Some(Owner {
            release: dpkg.package_of(path)?,
            manager: Manager::Dpkg,
            issues: None,
        })
    }

    fn conda_package(&mut self, path: &Path) -> Option<Release> {
        let prefix = path
            .ancestors()
            .find(|folder| folder.join("conda-meta").is_dir())?;
        let packages = self.conda.entry(prefix.into());
        let packages = packages.or_insert_with(|| read_conda(&prefix.join("conda-meta")));
        packages.get(path.strip_prefix(prefix).ok()?).cloned()
    }
}

/// A file of `conda-meta`.
#[derive(Deserialize)]
struct CondaRecord {
    name: String,
    version: String,
    files: Vec<PathBuf>,
}

fn read_conda(folder: &Path) -> HashMap<PathBuf, Release> {
    let mut packages = HashMap::default();
    for path in files_in(folder, "json") {
        let Ok(record) = serde_json::from_str::<CondaRecord>(&read_text(&path)) else {
            continue;
        };
        let release = Release {
            project: record.name,
            version: record.version,
        };
        packages.extend(record.files.into_iter().map(|file| (file, release.clone())));
    }
    packages
}

/// dpkg's lists of the installed packages.
struct Dpkg {
    /// The name of the package that has each path.
    packages: HashMap<String, String>,
    /// The text of the `status` file, with a paragraph for each package.
    status: String,
}

impl Dpkg {
    fn read(folder: &Path) -> Self {
        let mut packages = HashMap::default();
        for list in files_in(&folder.join("info"), "list") {
            // The file is called `librocblas0:amd64.list`.
            let stem = list.file_stem().unwrap_or_default().to_string_lossy();
            let name = stem.split(':').next().unwrap_or_default();
            for path in read_text(&list).lines() {
                // Most of the paths are data and headers, which hold no device code.
                if !path.starts_with("/usr/share/") && !path.starts_with("/usr/include/") {
                    packages.insert(path.to_owned(), name.to_owned());
                }
            }
        }
        Self {
            packages,
            status: read_text(&folder.join("status")),
        }
    }

    fn package_of(&self, path: &Path) -> Option<Release> {
        // A package may list its files under `/lib`, which is now a link to `/usr/lib`.
        let path = path.to_str()?;
        let old_path = path.strip_prefix("/usr").unwrap_or(path);
        let name = self.packages.get(path).or(self.packages.get(old_path))?;

        let heading = format!("Package: {name}\n");
        let mut paragraphs = self.status.split("\n\n");
        let mut fields = paragraphs.find(|text| text.starts_with(&heading))?.lines();
        let version = fields.find_map(|line| line.strip_prefix("Version: "))?;
        Some(Release {
            project: name.clone(),
            version: version.into(),
        })
    }
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension() == Some(extension.as_ref()) && path.is_file());
    paths.sort();
    paths
}

fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

impl fmt::Display for Owner {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.manager {
            Manager::Python => "Python",
            Manager::Conda => "conda",
            Manager::Dpkg => "system",
        };
        let Release { project, version } = &self.release;
        write!(out, "the {kind} package {project} {version}")?;
        match &self.issues {
            Some(address) => write!(out, ", which takes bug reports at {address}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dpkg_names_the_package_and_version_of_a_file() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("info")).unwrap();
        let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
        write("info/libfft0:amd64.list", "/.\n/lib/libfft.so.0.1\n");
        write(
            "status",
            "Package: libfft0-dev\nVersion: 1\n\nPackage: libfft0\nSize: 3\nVersion: 5.5.1-2\n",
        );

        let dpkg = Dpkg::read(folder.path());
        let release = dpkg.package_of("/usr/lib/libfft.so.0.1".as_ref()).unwrap();
        assert_eq!([release.project, release.version], ["libfft0", "5.5.1-2"]);
        assert!(dpkg.package_of("/usr/lib/libother.so".as_ref()).is_none());
    }
}
