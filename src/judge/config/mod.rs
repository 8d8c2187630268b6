//! The config: `kcheck.toml`, or the table `[tool.kcheck]` of `pyproject.toml`.

mod budgets;
mod error;
mod file;
mod record;
mod search;
mod values;
pub mod writing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use self::budgets::{Budgets, LeastOccupancy};
pub use self::record::{ANY_GPU, Record, RecordEntry, RecordedGpu};
pub use self::search::{find, find_in};
pub use self::values::rule_id;
use crate::base::names::{NamePattern, Wildcard};
use crate::base::target::Gpu;
use crate::model::{Level, Package, PackageKind, Runtime};
use crate::scan::Exclusion;

pub const FILE_NAME: &str = "kcheck.toml";
const PYPROJECT: &str = "pyproject.toml";
/// The version of the format that this kcheck reads and writes.
const VERSION: u32 = 1;
/// Stands for every warning where a rule's id may stand.
pub const WARNINGS: &str = "warnings";

#[derive(Default)]
pub struct Config {
    /// The name of the file, without its folder.
    pub file_name: String,
    /// The folder that the file is in.
    pub folder: Option<PathBuf>,
    /// Anything less than a pass fails the gate.
    pub is_strict: bool,
    pub gpus: Vec<Gpu>,
    pub runtimes: Vec<Runtime>,
    pub packages: Vec<PackageEntry>,
    pub records: Vec<RecordEntry>,
    pub baseline: Option<PathBuf>,
    /// The patterns of the files and folders that are left out.
    pub exclusions: Vec<Exclusion>,
    pub levels: Levels,
    pub budgets: Budgets,
    pub exceptions: Vec<Exception>,
}

/// The GPUs and runtimes of some packages, which take the place of the config's own.
pub struct PackageEntry {
    pub name: Wildcard,
    pub gpus: Vec<Gpu>,
    pub runtimes: Vec<Runtime>,
}

/// A rule's id or [`WARNINGS`], and its level. `None` turns it off.
pub type Levels = BTreeMap<&'static str, Option<Level>>;

/// Findings that the user accepts, and why.
#[derive(Clone)]
pub struct Exception {
    pub rule: &'static str,
    pub name: Option<NamePattern>,
    pub path: Option<Wildcard>,
    pub gpu: Option<Gpu>,
    pub reason: String,
    /// Where it is written, such as `kcheck.toml:12`.
    pub origin: String,
}

impl Config {
    /// The position of the first record that names `package`.
    pub fn record_for(&self, package: &Package) -> Option<usize> {
        self.records.iter().position(|entry| entry.names(package))
    }

    /// The first entry that names `package`.
    pub fn entry_for(&self, package: &Package) -> Option<&PackageEntry> {
        let mut entries = self.packages.iter();
        entries.find(|entry| names_package(&entry.name, package))
    }
}

/// Whether `pattern` matches the package's name, its project's name or the last part of its path.
pub fn names_package(pattern: &Wildcard, package: &Package) -> bool {
    let mut names = vec![package.name.clone()];
    if let Some(release) = &package.release {
        // Python takes the two characters for one, and a wheel's name has only underscores.
        names.push(release.project.replace('_', "-"));
        names.push(release.project.replace('-', "_"));
    }
    if package.kind == PackageKind::Path
        && let Some(last_part) = Path::new(&package.name).file_name()
    {
        names.push(last_part.to_string_lossy().into());
    }
    names.iter().any(|name| pattern.is_match(name))
}

/// Reads `text`, which is the content of `path`. `rules` holds every rule's id.
pub fn parse(path: &Path, text: &str, rules: &[&'static str]) -> miette::Result<Config> {
    let source = file::Source { path, text, rules };
    source.parse().map_err(|error| error.report(path, text))
}
