//! The config as it is written, and its translation.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Budgets, Config, Exception, WARNINGS, rule_id};
use crate::model::{Level, Runtime};
use crate::wording::parse_size;

const VERSION: u32 = 1;

pub struct ConfigError {
    pub message: String,
    pub span: Option<Range<usize>>,
}

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<Spanned<u32>>,
    #[serde(default)]
    gpus: Vec<Text>,
    /// One, or a list with one for each vendor.
    runtime: Option<Spanned<Value>>,
    baseline: Option<String>,
    #[serde(default)]
    strict: bool,
    #[serde(default)]
    rules: BTreeMap<Text, Text>,
    #[serde(default)]
    budgets: WrittenBudgets,
    #[serde(default)]
    exceptions: Vec<WrittenException>,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenBudgets {
    name_length: Option<u64>,
    code_size: Option<Spanned<Value>>,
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

pub fn parse(path: &Path, text: &str, rules: &[&'static str]) -> Result<Config, ConfigError> {
    let file: File = toml::from_str(text).map_err(|error| ConfigError {
        message: error.message().into(),
        span: error.span(),
    })?;
    optional(&file.version, |&version| match version {
        VERSION => Ok(()),
        _ => Err(format!(
            "this kcheck reads version {VERSION} of the config; upgrade it"
        )),
    })?;
    let settable = [rules, &[WARNINGS]].concat();
    let setting = |(rule, level): (&Text, &Text)| {
        Ok((
            read(rule, |id| rule_id(id, &settable))?,
            read(level, |name| self::level(name))?,
        ))
    };
    let exception = |written: &WrittenException| {
        Ok(Exception {
            rule: read(&written.rule, |id| rule_id(id, rules))?,
            name: optional(&written.name, |name| filled(name)?.parse())?,
            path: optional(&written.path, |path| {
                globset::Glob::new(&filled(path)?).map_err(|error| error.to_string())
            })?
            .map(|glob| glob.compile_matcher()),
            gpu: optional(&written.gpu, |gpu| gpu.parse())?,
            reason: read(&written.reason, |reason| filled(reason))?,
            origin: format!(
                "{}:{}",
                path.display(),
                text[..written.rule.span().start].matches('\n').count() + 1
            ),
        })
    };
    Ok(Config {
        folder: std::path::absolute(path)
            .ok()
            .and_then(|path| Some(path.parent()?.into())),
        is_strict: file.strict,
        gpus: file
            .gpus
            .iter()
            .map(|gpu| read(gpu, |gpu| gpu.parse()))
            .collect::<Result<_, _>>()?,
        runtimes: optional(&file.runtime, |value| runtimes(value, path))?.unwrap_or_default(),
        baseline: file.baseline.map(|baseline| path.with_file_name(baseline)),
        levels: file.rules.iter().map(setting).collect::<Result<_, _>>()?,
        budgets: Budgets {
            name_length: file.budgets.name_length,
            code_size: optional(&file.budgets.code_size, size)?,
            scratch: optional(&file.budgets.scratch, size)?,
            spills: file.budgets.spills,
            scalar_spills: file.budgets.scalar_spills,
            occupancy: optional(&file.budgets.occupancy, |least| plain(least).parse())?,
            block_size: file.budgets.block_size.map(u32::from),
            dynamic_shared: optional(&file.budgets.dynamic_shared, size)?,
        },
        exceptions: file
            .exceptions
            .iter()
            .map(exception)
            .collect::<Result<_, _>>()?,
    })
}

fn read<W, T>(
    written: &Spanned<W>,
    convert: impl Fn(&W) -> Result<T, String>,
) -> Result<T, ConfigError> {
    convert(written.get_ref()).map_err(|message| ConfigError {
        message,
        span: Some(written.span()),
    })
}

fn optional<W, T>(
    written: &Option<Spanned<W>>,
    convert: impl Fn(&W) -> Result<T, String>,
) -> Result<Option<T>, ConfigError> {
    written
        .as_ref()
        .map(|written| read(written, convert))
        .transpose()
}

fn filled(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        Err("this must not be empty".into())
    } else {
        Ok(text.into())
    }
}

fn level(name: &str) -> Result<Option<Level>, String> {
    match name.to_ascii_lowercase().as_str() {
        "off" => Ok(None),
        level => Level::parse(level)
            .map(Some)
            .ok_or_else(|| format!("'{name}' is not a level: use error, warning, note or off")),
    }
}

fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

fn size(value: &Value) -> Result<u64, String> {
    parse_size(&plain(value))
}

fn runtimes(value: &Value, path: &Path) -> Result<Vec<Runtime>, String> {
    let values = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    values
        .iter()
        .map(|value| {
            Ok(Runtime {
                source: path.to_string_lossy().into(),
                ..plain(value).parse()?
            })
        })
        .collect()
}
