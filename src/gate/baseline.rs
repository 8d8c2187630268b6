//! The findings that a project has accepted, so that only new ones fail its gate.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::drop_symbols;
use crate::model::{Finding, Inventory, Level, file_key};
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
    rule: String,
    case: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gpu: Option<String>,
}

impl Key {
    /// `files` are from [`file_key::all`].
    pub fn of(inventory: &Inventory, files: &[String], finding: &Finding) -> Self {
        // The least, so that the order of the arguments does not matter.
        let file = finding.places.iter().map(|&place| &files[inventory.nodes[place].file]).min();
        Self {
            file: file.cloned().unwrap_or_default(),
            rule: finding.rule.into(),
            case: finding.case.into(),
            gpu: finding.gpu.as_ref().map(ToString::to_string),
        }
    }

    pub fn fingerprint(&self) -> String {
        stable::digest(
            [&self.file, &self.rule, &self.case, self.gpu.as_deref().unwrap_or_default()].join("\n").as_bytes(),
            HASH_DIGITS,
        )
    }
}

impl Baseline {
    /// Notes never fail a gate, so they are left out. So is what would turn the gate off for good.
    pub fn of(inventory: &Inventory, findings: &[Finding]) -> Self {
        let (mut entries, files) = (BTreeMap::<_, BTreeSet<String>>::new(), file_key::all(inventory));
        let is_open_ended = |finding: &Finding| finding.rule == "no-device-code" || finding.case == "code-size";
        for finding in findings.iter().filter(|finding| finding.level > Level::Note && !is_open_ended(finding)) {
            let symbols = finding.symbols.iter().map(|&symbol| symbol_key(inventory, symbol));
            let key = Key::of(inventory, &files, finding);
            entries.entry((key, finding.own_level, finding.amount.clone())).or_default().extend(symbols);
        }
        let entry = |((key, level, up_to), symbols): ((_, Level, _), _)| Entry {
            key,
            level: level.name().into(),
            up_to,
            symbols,
        };
        Self { version: VERSION, findings: entries.into_iter().map(entry).collect() }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let not_one = |error: serde_json::Error| format!("it is not a baseline: {error}");
        let document: serde_json::Value = serde_json::from_str(text).map_err(not_one)?;
        if let Some(version) = document["version"].as_u64().filter(|&version| version != VERSION) {
            return Err(format!(
                "it is a baseline of version {version}, and this kcheck reads version {VERSION}; upgrade it"
            ));
        }
        serde_json::from_value(document).map_err(not_one)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("strings and lists always serialise") + "\n"
    }

    pub fn entry_count(&self) -> usize {
        self.findings.len()
    }

    /// Returns how many entries matched nothing.
    pub(super) fn subtract(&self, inventory: &Inventory, findings: &mut Vec<Finding>) -> usize {
        let mut entries = BTreeMap::<&Key, Vec<&Entry>>::new();
        self.findings.iter().for_each(|entry| entries.entry(&entry.key).or_default().push(entry));
        let (mut matched, files) = (BTreeSet::new(), file_key::all(inventory));
        findings.retain_mut(|finding| {
            let key = Key::of(inventory, &files, finding);
            // A finding that has become graver is a new one.
            let known = entries
                .get(&key)
                .into_iter()
                .flatten()
                .filter(|entry| Level::parse(&entry.level) >= Some(finding.own_level))
                .filter(|entry| entry.up_to.is_none() || numbers(&entry.up_to) >= numbers(&finding.amount));
            let known: Vec<_> = known.collect();
            matched.insert(key);
            let is_known = |symbol| known.iter().any(|entry| entry.symbols.contains(&symbol_key(inventory, symbol)));
            known.is_empty() || drop_symbols(finding, "from the baseline", is_known)
        });
        self.findings.iter().filter(|entry| !matched.contains(&entry.key)).count()
    }
}

/// Of an amount or a version, for comparing.
fn numbers(amount: &Option<String>) -> Vec<u64> {
    amount.iter().flat_map(|amount| amount.split('.')).filter_map(|number| number.parse().ok()).collect()
}

fn symbol_key(inventory: &Inventory, symbol: NameId) -> String {
    let mangled = inventory.names.mangled(symbol);
    let name = stable::stable(&mangled);
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{} #{}", &name[..end], stable::digest(name.as_bytes(), HASH_DIGITS)),
        None => name.into(),
    }
}
