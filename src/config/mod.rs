//! `kcheck.toml`.

mod budgets;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::GlobMatcher;

pub use self::budgets::{Budgets, LeastOccupancy};
use crate::model::{Level, Runtime};
use crate::names::NamePattern;
use crate::target::Gpu;
use crate::wording::suggestion;

pub const FILE_NAME: &str = "kcheck.toml";
/// Stands for every warning where a rule's id may stand.
pub const WARNINGS: &str = "warnings";

#[derive(Default)]
pub struct Config {
    /// The folder that the file is in.
    pub folder: Option<PathBuf>,
    /// Anything less than a pass fails the gate.
    pub is_strict: bool,
    pub gpus: Vec<Gpu>,
    pub runtimes: Vec<Runtime>,
    pub baseline: Option<PathBuf>,
    pub levels: Levels,
    pub budgets: Budgets,
    pub exceptions: Vec<Exception>,
}

/// A rule's id or [`WARNINGS`], and its level. `None` turns it off.
pub type Levels = BTreeMap<&'static str, Option<Level>>;

pub struct Exception {
    pub rule: &'static str,
    pub name: Option<NamePattern>,
    pub path: Option<GlobMatcher>,
    pub gpu: Option<Gpu>,
    pub reason: String,
    /// Such as `kcheck.toml:12`.
    pub origin: String,
}

/// The nearest config, from the current folder up to the root of its repository.
pub fn find() -> Option<PathBuf> {
    let mut relative = PathBuf::new();
    for folder in std::env::current_dir().ok()?.ancestors() {
        // A dangling link or a folder of that name counts too, so that reading it gives an error.
        if folder.join(FILE_NAME).symlink_metadata().is_ok() {
            return Some(relative.join(FILE_NAME));
        }
        if folder.join(".git").exists() {
            break;
        }
        relative.push("..");
    }
    None
}

/// `rules` holds every rule's id.
pub fn parse(path: &Path, text: &str, rules: &[&'static str]) -> miette::Result<Config> {
    file::parse(path, text, rules).map_err(|mistake| {
        // The source is shown, so it must not carry anything that a terminal would obey.
        let shown: String = text
            .chars()
            .map(|c| {
                if c.is_ascii_control() && !"\n\r\t".contains(c) {
                    '?'
                } else {
                    c
                }
            })
            .collect();
        let labels = Vec::from_iter(
            mistake
                .span
                .map(|span| miette::LabeledSpan::at(span, "here")),
        );
        miette::miette!(
            labels = labels,
            "{}: {}",
            path.display(),
            crate::wording::printable(&mistake.message)
        )
        .with_source_code(miette::NamedSource::new(path.to_string_lossy(), shown))
    })
}

/// The one of `known` that `word` spells, in any letter case.
pub fn rule_id(word: &str, known: &[&'static str]) -> Result<&'static str, String> {
    let id = word.trim().to_ascii_lowercase().replace('_', "-");
    let hint = || match suggestion(&id, known.iter().copied()) {
        hint if hint.is_empty() => "; 'kcheck explain' lists the rules".into(),
        hint => hint,
    };
    known
        .iter()
        .copied()
        .find(|known| *known == id)
        .ok_or_else(|| format!("'{word}' is not a rule{}", hint()))
}
