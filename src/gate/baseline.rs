//! The findings that a project has accepted, so that only new ones fail its gate.

use std::collections::{BTreeMap, BTreeSet};

use la_arena::ArenaMap;
use serde::{Deserialize, Serialize};

use super::drop_symbols;
use crate::model::file_key::{self, FileKey};
use crate::model::{Amount, ExternalKind, FileId, Finding, Inventory, Level};
use crate::names::{NameId, stable};

const VERSION: u64 = 1;
/// A longer name is stored as its start and a hash, so that a diff stays readable.
const LONGEST_NAME: usize = 120;
const HASH_DIGITS: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    version: u64,
    findings: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    level: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    up_to: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    symbols: BTreeSet<String>,
}

/// What makes a finding the same one in another build.
#[derive(Serialize, Deserialize, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    file: String,
    /// Those that tell the file from its namesakes.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    versions: BTreeSet<String>,
    rule: String,
    case: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gpu: Option<String>,
}

impl Key {
    /// `files` are from [`file_key::all`].
    pub fn of(inventory: &Inventory, files: &ArenaMap<FileId, FileKey>, finding: &Finding) -> Self {
        let FileKey {
            mut pattern,
            own_versions,
            ..
        } = file_of(inventory, files, finding)
            .cloned()
            .unwrap_or_default();
        // A Tensile folder is reported at its first file, which changes as GPUs are added.
        if inventory
            .external_code
            .iter()
            .any(|store| store.kind == ExternalKind::Tensile && finding.places == [store.node])
        {
            pattern.replace_range(
                pattern.rfind(['/', ' ']).map_or(0, |end| end + 1)..,
                "TensileLibrary*",
            );
        }
        Self {
            file: pattern,
            versions: own_versions,
            rule: finding.rule.into(),
            case: finding.case.id.into(),
            gpu: finding.gpu.as_ref().map(ToString::to_string),
        }
    }

    pub fn fingerprint(&self) -> String {
        let parts = [&self.file, &self.rule, &self.case]
            .into_iter()
            .chain(&self.gpu)
            .chain(&self.versions);
        stable::digest(
            Vec::from_iter(parts.cloned()).join("\n").as_bytes(),
            HASH_DIGITS,
        )
    }

    fn without_versions(&self) -> Self {
        Self {
            versions: BTreeSet::new(),
            ..self.clone()
        }
    }
}

/// The least, so that the order of the arguments does not matter.
fn file_of<'a>(
    inventory: &Inventory,
    files: &'a ArenaMap<FileId, FileKey>,
    finding: &Finding,
) -> Option<&'a FileKey> {
    let files = finding
        .places
        .iter()
        .map(|&place| &files[inventory.nodes[place].file]);
    files.min_by_key(|file| (&file.pattern, &file.versions))
}

impl Baseline {
    /// Notes never fail a gate, so they are left out. So is what would turn the gate off for good.
    pub fn of(inventory: &Inventory, findings: &[Finding]) -> Self {
        let (mut entries, files) = (
            BTreeMap::<_, BTreeSet<String>>::new(),
            file_key::all(inventory),
        );
        let is_open_ended = |finding: &Finding| !finding.case.can_baseline;
        for finding in findings
            .iter()
            .filter(|finding| finding.level > Level::Note && !is_open_ended(finding))
        {
            let key = Key::of(inventory, &files, finding);
            let symbols = finding.symbols.iter().copied().map(Some);
            for symbol in symbols.chain(finding.symbols.is_empty().then_some(None)) {
                let entry = entries
                    .entry((key.clone(), finding.own_level, amount(finding, symbol)))
                    .or_default();
                entry.extend(symbol.map(|symbol| symbol_key(inventory, symbol)));
            }
        }
        let entry = |((key, level, up_to), symbols): ((_, Level, _), _)| Entry {
            key,
            level: level.name().into(),
            up_to,
            symbols,
        };
        Self {
            version: VERSION,
            findings: entries.into_iter().map(entry).collect(),
        }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let not_one = |error: serde_json::Error| format!("it is not a baseline: {error}");
        let document: serde_json::Value = serde_json::from_str(text).map_err(not_one)?;
        if let Some(version) = document["version"]
            .as_u64()
            .filter(|&version| version != VERSION)
        {
            return Err(format!(
                "it is a baseline of version {version}, and this kcheck reads version {VERSION}; \
                    upgrade it"
            ));
        }
        serde_json::from_value(document).map_err(not_one)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("strings and lists always serialise") + "\n"
    }

    pub fn entry_count(&self) -> usize {
        BTreeSet::from_iter(self.findings.iter().map(|entry| &entry.key)).len()
    }

    /// Returns how many entries matched nothing.
    pub(super) fn subtract(&self, inventory: &Inventory, findings: &mut Vec<Finding>) -> usize {
        let mut entries = BTreeMap::<Key, Vec<&Entry>>::new();
        self.findings.iter().for_each(|entry| {
            entries
                .entry(entry.key.without_versions())
                .or_default()
                .push(entry)
        });
        let (mut matched, files) = (BTreeSet::new(), file_key::all(inventory));
        // For each pattern, the versions that its files have.
        let mut present = BTreeMap::<&str, BTreeSet<&String>>::new();
        files.values().for_each(|file| {
            present
                .entry(&file.pattern)
                .or_default()
                .extend(&file.own_versions)
        });
        findings.retain_mut(|finding| {
            // An entry is for another file if that has one of the entry's versions and this one has not.
            let file = file_of(inventory, &files, finding);
            let is_anothers = |version: &String| {
                file.is_some_and(|file| {
                    present[&*file.pattern].contains(version) && !file.versions.contains(version)
                })
            };
            let same = entries
                .get(&Key::of(inventory, &files, finding).without_versions())
                .into_iter()
                .flatten();
            let mut known: Vec<_> = same
                .filter(|entry| !entry.key.versions.iter().any(is_anothers))
                .collect();
            matched.extend(known.iter().map(|entry| &entry.key));
            // A finding that has become graver is a new one.
            known.retain(|entry| Level::parse(&entry.level) >= Some(finding.own_level));
            let accepting = |symbol| {
                let amount = numbers(&amount(finding, symbol));
                known
                    .iter()
                    .filter(move |entry| entry.up_to.is_none() || numbers(&entry.up_to) >= amount)
            };
            if finding.symbols.is_empty() {
                return accepting(None).next().is_none();
            }
            let is_known = |&symbol: &NameId| {
                let name = symbol_key(inventory, symbol);
                accepting(Some(symbol)).any(|entry| entry.symbols.contains(&name))
            };
            let accepted: BTreeSet<NameId> = finding
                .symbols
                .iter()
                .copied()
                .filter(|_| !known.is_empty())
                .filter(is_known)
                .collect();
            drop_symbols(finding, "from the baseline", |symbol| {
                accepted.contains(&symbol)
            })
        });
        self.entry_count() - matched.len()
    }
}

fn amount(finding: &Finding, symbol: Option<NameId>) -> Option<String> {
    symbol
        .and_then(|symbol| finding.symbol_amounts.get(&symbol))
        .map(ToString::to_string)
        .or(finding.amount.map(|amount| amount.to_string()))
}

/// Of an amount or a version, for comparing.
fn numbers(amount: &Option<String>) -> Option<Amount> {
    Amount::parse(amount.as_ref()?)
}

fn symbol_key(inventory: &Inventory, symbol: NameId) -> String {
    let mangled = inventory.names.mangled(symbol);
    let name = stable::stable(&mangled);
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!(
            "{} #{}",
            &name[..end],
            stable::digest(name.as_bytes(), HASH_DIGITS)
        ),
        None => name.into(),
    }
}
