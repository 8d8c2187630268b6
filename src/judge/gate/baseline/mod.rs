//! The findings that a project has accepted, so that only new ones fail its gate.

mod format;
mod pairing;
mod version_1;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, HashSet};

pub use self::format::Baseline;
use self::format::{Entry, Kind, VERSION};
use self::pairing::Faults;
use super::{Remainder, drop_symbols};
use crate::base::names::{NameId, stable};
use crate::base::sorted_set::SortedSet;
use crate::model::file_key::{self, FileKey, FileKeys, NOWHERE};
use crate::model::pairing::Builds;
use crate::model::{Amount, Device, Finding, Inventory, Level};

/// A longer name is stored as its start and a hash, so that a diff stays readable.
const MAX_NAME_LENGTH: usize = 120;
const HASH_DIGITS: usize = 16;

/// The entries of one file, sorted by their kind of fault.
type FileEntries<'a> = Vec<&'a Entry>;

impl Baseline {
    /// Notes never fail a gate, so they are left out. So is what would turn the gate off for good.
    pub fn of(inventory: &Inventory, findings: &[Finding]) -> Self {
        let keys = file_keys(inventory);
        let mut symbols_of_entry = BTreeMap::<Entry, BTreeSet<String>>::new();
        for finding in findings.iter().filter(|finding| can_record(finding)) {
            let file = file_key::of_finding(&keys, inventory, finding);
            let entry = entry_without_symbols(file, finding);
            if finding.symbols.is_empty() {
                symbols_of_entry.entry(entry).or_default();
                continue;
            }

            let mut by_amount = BTreeMap::<Option<Amount>, BTreeSet<String>>::new();
            for &symbol in &finding.symbols {
                by_amount
                    .entry(amount_for(finding, symbol))
                    .or_default()
                    .insert(symbol_key(inventory, symbol));
            }
            for (amount, symbols) in by_amount {
                let entry = Entry {
                    up_to: amount.map(|amount| amount.to_string()),
                    ..entry.clone()
                };
                symbols_of_entry.entry(entry).or_default().extend(symbols);
            }
        }

        let entries = symbols_of_entry.into_iter().map(|(entry, symbols)| Entry {
            symbols: symbols.into_iter().collect(),
            ..entry
        });
        Self {
            version: VERSION,
            findings: entries.collect(),
        }
    }

    /// Moves what it knows from `findings` to `accepted`. Returns how many of its faults are gone
    /// from the files and GPUs that were judged.
    pub(super) fn subtract(
        &self,
        inventory: &Inventory,
        devices: &[Device],
        findings: &mut Vec<Finding>,
        accepted: &mut Vec<Finding>,
    ) -> usize {
        let mut entries = Cow::from(&self.findings);
        if self.version == 1 {
            version_1::migrate(entries.to_mut(), inventory, findings);
        }
        let mut records = HashMap::<FileKey, FileEntries>::default();
        for entry in entries.iter() {
            records.entry(entry.file_key()).or_default().push(entry);
        }
        for record in records.values_mut() {
            record.sort_by_cached_key(|entry| entry.kind());
        }
        let keys = file_keys(inventory);
        let pairs = pairing::pair(Builds {
            old: Vec::from_iter(records.iter().map(|(key, it)| (key, recorded_faults(it)))),
            new: present_faults(inventory, &keys, findings),
        });

        let mut matched = HashSet::default();
        accepted.reserve(entries.len().min(findings.len()));
        accepted.extend(findings.extract_if(.., |finding| {
            let file = file_key::of_finding(&keys, inventory, finding);
            let record = pairs.get(file).map_or(&[][..], |&file| &records[file]);
            let entries = of_kind(record, &kind_of(finding));
            matched.extend(entries.iter().map(|entry| entry.fault()));

            let remainder = subtract_entries(inventory, entries, finding);
            matches!(remainder, Remainder::Nothing)
        }));

        let files = keys.values().chain([&NOWHERE]);
        let present: HashSet<&str> = files.map(|file| &*file.pattern).collect();
        records.retain(|file, _| present.contains(&*file.pattern));
        let entries = records.values().flatten();
        let judged = entries.filter(|entry| is_for_one_of(entry, devices));
        let faults: HashSet<_> = judged.map(|entry| entry.fault()).collect();
        faults.difference(&matched).count()
    }
}

fn of_kind<'r, 'a>(record: &'r [&'a Entry], kind: &Kind) -> &'r [&'a Entry] {
    let start = record.partition_point(|entry| entry.kind() < *kind);
    let end = record.partition_point(|entry| entry.kind() <= *kind);
    &record[start..end]
}

/// An entry without a GPU is for all of them.
fn is_for_one_of(entry: &Entry, devices: &[Device]) -> bool {
    let Some(gpu) = &entry.gpu else {
        return true;
    };
    devices.iter().any(|device| device.gpu.to_string() == *gpu)
}

fn can_record(finding: &Finding) -> bool {
    finding.level > Level::Note && finding.case.can_baseline
}

fn kind_of(finding: &Finding) -> Kind<'static> {
    Kind {
        rule: finding.rule,
        case: finding.case.id,
        gpu: finding.gpu.as_ref().map(ToString::to_string),
    }
}

fn entry_without_symbols(file: &FileKey, finding: &Finding) -> Entry {
    let has_own_targets = finding.gpu.is_none() && !finding.targets.is_empty();
    Entry {
        file: file.pattern.clone(),
        versions: file.versions.clone(),
        rule: finding.rule.into(),
        case: finding.case.id.into(),
        gpu: finding.gpu.as_ref().map(ToString::to_string),
        targets: has_own_targets.then(|| finding.targets.iter().map(ToString::to_string).collect()),
        places: (!finding.is_joint).then_some(finding.places.len()),
        level: finding.own_level.name().into(),
        up_to: finding.amount.map(|amount| amount.to_string()),
        symbols: SortedSet::EMPTY,
    }
}

fn file_keys(inventory: &Inventory) -> FileKeys {
    let keys = file_key::all(inventory).into_iter();
    keys.map(|(id, key)| (id, key.without_tags())).collect()
}

fn recorded_faults(record: &FileEntries) -> Faults {
    let kinds = record.iter().map(|entry| digest(entry.kind()));
    let symbols = record.iter().flat_map(|entry| entry.symbols.iter());
    kinds.chain(symbols.map(digest)).collect()
}

fn present_faults<'a>(
    inventory: &Inventory,
    keys: &'a FileKeys,
    findings: &[Finding],
) -> Vec<(&'a FileKey, Faults)> {
    let mut files = HashMap::from_iter(keys.values().map(|key| (key, Vec::new())));
    for finding in findings.iter().filter(|finding| can_record(finding)) {
        let key = file_key::of_finding(keys, inventory, finding);
        let faults = files.entry(key).or_default();
        faults.push(digest(kind_of(finding)));
        for &symbol in &finding.symbols {
            faults.push(digest(symbol_key(inventory, symbol)));
        }
    }
    let files = files.into_iter();
    Vec::from_iter(files.map(|(key, faults)| (key, Faults::from_iter(faults))))
}

fn digest(fault: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(fault)
}

fn subtract_entries(inventory: &Inventory, entries: &[&Entry], finding: &mut Finding) -> Remainder {
    let mut entries = entries.to_vec();
    entries.retain(|entry| finding.case.can_baseline && !has_grown(finding, entry));
    if entries.is_empty() {
        return Remainder::Something;
    }

    if finding.symbols.is_empty() {
        let is_known = entries.iter().any(|entry| allows(entry, finding.amount));
        return if is_known {
            Remainder::Nothing
        } else {
            Remainder::Something
        };
    }

    let mut known = HashSet::default();
    for &symbol in &finding.symbols {
        let key = symbol_key(inventory, symbol);
        let amount = amount_for(finding, symbol);
        let accepts_it = |entry: &&Entry| entry.symbols.contains(&key) && allows(entry, amount);
        if entries.iter().any(accepts_it) {
            known.insert(symbol);
        }
    }
    drop_symbols(finding, "from the baseline", |symbol| {
        known.contains(&symbol)
    })
}

/// A finding that has become graver, or has spread to another target or image, is a new one.
fn has_grown(finding: &Finding, entry: &Entry) -> bool {
    let is_new_target = |targets: &SortedSet<String>| {
        finding
            .targets
            .iter()
            .any(|target| !targets.contains(&target.to_string()))
    };
    Level::parse(&entry.level) < Some(finding.own_level)
        || entry.targets.as_ref().is_some_and(is_new_target)
        || entry
            .places
            .is_some_and(|places| finding.places.len() > places)
}

fn allows(entry: &Entry, amount: Option<Amount>) -> bool {
    match &entry.up_to {
        Some(limit) => amount <= Amount::parse(limit),
        None => true,
    }
}

fn amount_for(finding: &Finding, symbol: NameId) -> Option<Amount> {
    match finding.symbol_amounts.get(&symbol) {
        Some(&amount) => Some(Amount::Count(amount.into())),
        None => finding.amount,
    }
}

fn symbol_key(inventory: &Inventory, symbol: NameId) -> String {
    abridged(&stable::lasting(&inventory.names.mangled(symbol)))
}

fn abridged(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_LENGTH) {
        Some((end, _)) => format!(
            "{} #{}",
            &name[..end],
            stable::digest(name.as_bytes(), HASH_DIGITS)
        ),
        None => name.into(),
    }
}
