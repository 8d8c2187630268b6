//! The record of what each package supports, which `init` writes and `support-lost` holds a build to.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::file::{Result, Text, gpus, read, read_optional};
use super::names_package;
use super::values::filled;
use crate::base::facts::Version;
use crate::base::names::Wildcard;
use crate::base::target::Gpu;
use crate::model::{CodeKind, Package, PackageKind, Runtime, Share};

/// Stands for every GPU, beside a warning that is about none in particular.
pub const ANY_GPU: &str = "*";

/// One `[[support]]` table.
#[derive(Clone)]
pub struct RecordEntry {
    /// `None` stands for the files that are in no package.
    pub package: Option<Wildcard>,
    /// Tells which packages are checked together, if they come from several folders.
    pub folder: Option<String>,
    /// The GPUs that the user does not want recorded.
    pub ignored: Vec<Gpu>,
    pub record: Record,
}

#[derive(Clone, Default, PartialEq)]
pub struct Record {
    pub gpus: Vec<RecordedGpu>,
    /// The files with code. It is empty if the package is itself one file.
    pub files: BTreeSet<String>,
    /// For each `RULE in FILE`, the GPUs that have that warning.
    pub warnings: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Clone, PartialEq)]
pub struct RecordedGpu {
    /// With the settings that it must have.
    pub gpu: Gpu,
    pub code: CodeKind,
    /// The oldest release that loads the package on it.
    pub runtime: Option<Version>,
    /// `None` if it gets all the kernels.
    pub kernels: Option<Share>,
    /// The percentage of its kernels that the driver compiles, beside machine code for the most.
    pub compiled: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenEntry {
    package: Option<Text>,
    folder: Option<String>,
    #[serde(default)]
    ignored: Vec<Text>,
    #[serde(default)]
    files: BTreeSet<String>,
    #[serde(default)]
    gpus: BTreeMap<Text, WrittenGpu>,
    #[serde(default)]
    warnings: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenGpu {
    code: Text,
    runtime: Option<Text>,
    kernels: Option<Text>,
    compiled: Option<Text>,
}

impl RecordEntry {
    pub fn names(&self, package: &Package) -> bool {
        match &self.package {
            Some(pattern) => names_package(pattern, package),
            None => package.kind == PackageKind::Path,
        }
    }

    pub fn name(&self) -> Option<String> {
        self.package.as_ref().map(ToString::to_string)
    }

    pub(super) fn read(written: &WrittenEntry) -> Result<Self> {
        let mut recorded = Vec::new();
        for (name, gpu) in &written.gpus {
            recorded.push(RecordedGpu::read(name, gpu)?);
        }
        recorded.sort_by(|one, other| one.gpu.cmp(&other.gpu));

        Ok(Self {
            package: read_optional(&written.package, |name| filled(name)?.parse())?,
            folder: written.folder.clone(),
            ignored: gpus(&written.ignored)?,
            record: Record {
                gpus: recorded,
                files: written.files.clone(),
                warnings: written.warnings.clone(),
            },
        })
    }
}

impl RecordedGpu {
    fn read(name: &Text, written: &WrittenGpu) -> Result<Self> {
        let runtime = read_optional(&written.runtime, |name| name.parse::<Runtime>())?;
        Ok(Self {
            gpu: read(name, |name| name.parse())?,
            code: read(&written.code, |name| code_kind(name))?,
            runtime: runtime.map(|runtime| runtime.versions.oldest),
            kernels: read_optional(&written.kernels, |text| {
                Share::parse(text).ok_or(format!(
                    "'{text}' is not a share: write it like \"97 of 100\""
                ))
            })?,
            compiled: read_optional(&written.compiled, |text| {
                let number = text.trim_end_matches('%').parse::<u8>();
                number.map_err(|_| format!("'{text}' is not a percentage"))
            })?
            .unwrap_or(0)
            .into(),
        })
    }
}

fn code_kind(name: &str) -> Result<CodeKind, String> {
    let mut kinds = CodeKind::ALL.into_iter();
    let kind = kinds.find(|kind| kind.name().eq_ignore_ascii_case(name));
    kind.ok_or(format!(
        "'{name}' is not a kind of code: use native, compatible, generic or fallback"
    ))
}
