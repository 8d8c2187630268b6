//! The config as it is written, and its translation.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Value};

use super::error::ConfigError;
use super::record::{RecordEntry, WrittenEntry};
use super::values::{self, filled, rule_id};
use super::{Budgets, Config, Exception, Levels, PYPROJECT, PackageEntry, VERSION, WARNINGS};
use crate::base::target::{Gpu, GpuList};
use crate::model::Runtime;
use crate::scan::Exclusion;

pub(super) type Text = Spanned<String>;
pub(super) type Result<T, E = ConfigError> = std::result::Result<T, E>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenConfig {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    gpus: Vec<Text>,
    /// One, or a list with one for each vendor.
    runtime: Option<Spanned<Value>>,
    baseline: Option<Text>,
    #[serde(default)]
    exclude: Vec<Text>,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    packages: Vec<WrittenPackage>,
    #[serde(default)]
    support: Vec<WrittenEntry>,
    #[serde(default)]
    rules: BTreeMap<Text, Text>,
    #[serde(default)]
    budgets: WrittenBudgets,
    #[serde(default)]
    exceptions: Vec<WrittenException>,
}

/// The one key that every version of the format has.
#[derive(Deserialize)]
struct WrittenVersion {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenPackage {
    name: Text,
    #[serde(default)]
    gpus: Vec<Text>,
    runtime: Option<Spanned<Value>>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenBudgets {
    name_length: Option<u64>,
    code_size: Option<Spanned<Value>>,
    shipped_size: Option<Spanned<Value>>,
    scratch: Option<Spanned<Value>>,
    spills: Option<u64>,
    scalar_spills: Option<u64>,
    occupancy: Option<Spanned<Value>>,
    block_size: Option<NonZeroU32>,
    dynamic_shared: Option<Spanned<Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenException {
    rule: Text,
    name: Option<Text>,
    path: Option<Text>,
    gpu: Option<Text>,
    reason: Text,
}

/// Whether `text` has the table `[tool.kcheck]`, even if its name is misspelt.
pub fn has_tool_table(text: &str) -> Result<bool> {
    let document = DeTable::parse(text)?;
    Ok(tool_table(document.get_ref()).is_some() || misspelling(document.get_ref()).is_some())
}

/// Where a table is named that can only be meant as `[tool.kcheck]`.
fn misspelling(document: &DeTable) -> Option<Range<usize>> {
    let is_like = |key: &str, name| strsim::osa_distance(&key.to_ascii_lowercase(), name) <= 1;
    // `check` is one letter away too, and may be another tool.
    let is_kcheck = |key: &str| {
        is_like(key, "kcheck") && key.to_ascii_lowercase().starts_with('k')
            || is_like(key, "kcheck-gpu")
    };

    for (key, value) in document {
        let tools = value
            .get_ref()
            .as_table()
            .filter(|_| is_like(key.get_ref(), "tool"));
        let mut keys = tools
            .into_iter()
            .flat_map(|tools| tools.keys())
            .chain([key]);
        if let Some(key) = keys.find(|key| is_kcheck(key.get_ref())) {
            return Some(key.span());
        }
    }
    None
}

fn tool_table<'a>(document: &DeTable<'a>) -> Option<Spanned<DeValue<'a>>> {
    document.get("tool")?.get_ref().get("kcheck").cloned()
}

/// A config that is being read.
pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    /// Every rule's id.
    pub rules: &'a [&'static str],
}

impl<'a> Source<'a> {
    pub fn parse(&self) -> Result<Config> {
        let table = self.table()?;

        // The version comes first, since a later one may have keys that this kcheck refuses.
        let WrittenVersion { version } =
            Deserialize::deserialize(ValueDeserializer::from(table.clone()))?;
        read_optional(&version, expect_known_version)?;
        let written = WrittenConfig::deserialize(ValueDeserializer::from(table))?;

        let file_name = self.path.file_name().unwrap_or_default();
        let absolute = std::path::absolute(self.path).unwrap_or_default();
        let baseline = read_optional(&written.baseline, |name| filled(name))?;
        Ok(Config {
            file_name: file_name.to_string_lossy().into(),
            folder: absolute.parent().map(Path::to_path_buf),
            is_strict: written.strict,
            gpus: gpus(&written.gpus)?,
            runtimes: self.runtimes(&written.runtime)?,
            packages: self.packages(&written.packages)?,
            records: written
                .support
                .iter()
                .map(RecordEntry::read)
                .collect::<Result<_>>()?,
            baseline: baseline.map(|name| self.path.with_file_name(name)),
            exclusions: exclusions(&written.exclude)?,
            levels: self.levels(&written.rules)?,
            budgets: budgets(&written.budgets)?,
            exceptions: self.exceptions(&written.exceptions)?,
        })
    }

    /// The table `[tool.kcheck]` if there is one, and otherwise the whole file.
    fn table(&self) -> Result<Spanned<DeValue<'a>>> {
        let document = DeTable::parse(self.text)?;
        if let Some(table) = tool_table(document.get_ref()) {
            return Ok(table);
        }
        if self.path.ends_with(PYPROJECT) {
            return Err(ConfigError {
                message: "it has no table [tool.kcheck]".into(),
                span: misspelling(document.get_ref()),
            });
        }
        Ok(Spanned::new(
            document.span(),
            DeValue::Table(document.into_inner()),
        ))
    }

    fn runtimes(&self, written: &Option<Spanned<Value>>) -> Result<Vec<Runtime>> {
        let source = self.path.to_string_lossy();
        let runtimes = read_optional(written, |value| values::runtimes(value, &source))?;
        Ok(runtimes.unwrap_or_default())
    }

    fn packages(&self, written: &[WrittenPackage]) -> Result<Vec<PackageEntry>> {
        let mut entries = Vec::new();
        for package in written {
            entries.push(PackageEntry {
                name: read(&package.name, |name| filled(name)?.parse())?,
                gpus: gpus(&package.gpus)?,
                runtimes: self.runtimes(&package.runtime)?,
            });
        }
        Ok(entries)
    }

    fn levels(&self, written: &BTreeMap<Text, Text>) -> Result<Levels> {
        let settable = [self.rules, &[WARNINGS]].concat();
        let mut levels = Levels::new();
        for (rule, level) in written {
            let rule = read(rule, |id| rule_id(id, &settable))?;
            levels.insert(rule, read(level, |name| values::level(name))?);
        }
        Ok(levels)
    }

    fn exceptions(&self, written: &[WrittenException]) -> Result<Vec<Exception>> {
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();

        let mut exceptions = Vec::new();
        for exception in written {
            let start = exception.rule.span().start;
            let line = 1 + line_ends.partition_point(|&end| end < start);
            exceptions.push(Exception {
                rule: read(&exception.rule, |id| rule_id(id, self.rules))?,
                name: read_optional(&exception.name, |name| filled(name)?.parse())?,
                path: read_optional(&exception.path, |path| filled(path)?.parse())?,
                gpu: read_optional(&exception.gpu, |gpu| gpu.parse())?,
                reason: read(&exception.reason, |reason| filled(reason))?.into(),
                origin: format!("{}:{line}", self.path.display()),
            });
        }
        Ok(exceptions)
    }
}

fn expect_known_version(version: &u32) -> Result<(), String> {
    match *version {
        VERSION => Ok(()),
        0 => Err(format!(
            "there is no version 0 of the config; write {VERSION}"
        )),
        _ => Err(format!(
            "this kcheck reads version {VERSION} of the config; upgrade it"
        )),
    }
}

pub(super) fn gpus(written: &[Text]) -> Result<Vec<Gpu>> {
    let mut gpus = Vec::new();
    for name in written {
        gpus.extend(read(name, |name| name.parse::<GpuList>())?.gpus);
    }
    Ok(gpus)
}

fn exclusions(written: &[Text]) -> Result<Vec<Exclusion>> {
    let parse = |pattern| read(pattern, |it: &String| Exclusion::parse(it));
    written.iter().map(parse).collect()
}

fn budgets(written: &WrittenBudgets) -> Result<Budgets> {
    Ok(Budgets {
        name_length: written.name_length,
        code_size: read_optional(&written.code_size, values::size)?,
        shipped_size: read_optional(&written.shipped_size, values::size)?,
        scratch: read_optional(&written.scratch, values::size)?,
        spills: written.spills,
        scalar_spills: written.scalar_spills,
        occupancy: read_optional(&written.occupancy, |least| values::unquoted(least).parse())?,
        block_size: written.block_size.map(u32::from),
        dynamic_shared: read_optional(&written.dynamic_shared, values::size)?,
    })
}

/// Converts a value, and points at it if that fails.
pub(super) fn read<'w, W, T>(
    written: &'w Spanned<W>,
    convert: impl Fn(&'w W) -> Result<T, String>,
) -> Result<T> {
    convert(written.get_ref()).map_err(|message| ConfigError {
        message,
        span: Some(written.span()),
    })
}

pub(super) fn read_optional<'w, W, T>(
    written: &'w Option<Spanned<W>>,
    convert: impl Fn(&'w W) -> Result<T, String>,
) -> Result<Option<T>> {
    match written {
        Some(written) => read(written, convert).map(Some),
        None => Ok(None),
    }
}
