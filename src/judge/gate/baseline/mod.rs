//! The findings that a project has accepted, so that only new ones fail its gate.

mod format;
mod identity;
mod key;
mod pairing;

use std::collections::{BTreeMap, BTreeSet};

pub use self::format::Baseline;
use self::format::{Entry, Kind, VERSION};
use self::identity::{Identities, Identity};
pub use self::key::Key;
use self::pairing::Files;
use super::{Remainder, drop_symbols};
use crate::base::names::{NameId, stable};
use crate::model::{Amount, Device, Finding, Inventory, Level};

/// A longer name is stored as its start and a hash, so that a diff stays readable.
const MAX_NAME_LENGTH: usize = 120;
const HASH_DIGITS: usize = 16;

/// The entries of one file, by their kind of fault.
type Record<'a> = BTreeMap<Kind<'a>, Vec<&'a Entry>>;

impl Baseline {
    /// Notes never fail a gate, so they are left out. So is what would turn the gate off for good.
    pub fn of(inventory: &Inventory, findings: &[Finding]) -> Self {
        let identities = Identities::new(inventory);
        let mut symbols_of_entry = BTreeMap::<Entry, BTreeSet<String>>::new();
        for finding in findings.iter().filter(|finding| can_record(finding)) {
            let entry = entry_without_symbols(identities.of(finding), finding);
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

        let entries = symbols_of_entry
            .into_iter()
            .map(|(entry, symbols)| Entry { symbols, ..entry });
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
        let mut records = BTreeMap::<Identity, Record>::new();
        for entry in &self.findings {
            let record = records
                .entry(Identity::new(&entry.file, &entry.versions))
                .or_default();
            record.entry(entry.kind()).or_default().push(entry);
        }
        let identities = Identities::new(inventory);
        let pairs = pairing::pair(
            &recorded_files(&records),
            &present_files(inventory, &identities, findings, self.version),
        );

        let mut matched = BTreeSet::new();
        for mut finding in std::mem::take(findings) {
            let record = pairs
                .get(identities.of(&finding))
                .map(|&file| &records[file]);
            let entries = record.and_then(|record| record.get(&kind_of(&finding)));
            let entries = entries.map_or(&[][..], Vec::as_slice);
            matched.extend(entries.iter().map(|entry| entry.fault()));

            match subtract_entries(inventory, entries, &mut finding) {
                Remainder::Nothing => accepted.push(finding),
                Remainder::Something => findings.push(finding),
            }
        }

        let present: BTreeSet<&str> = identities.all().map(|file| &*file.pattern).collect();
        records.retain(|file, _| present.contains(&*file.pattern));
        let entries = records.values().flat_map(Record::values).flatten();
        let judged = entries.filter(|entry| is_for_one_of(entry, devices));
        let faults: BTreeSet<_> = judged.map(|entry| entry.fault()).collect();
        faults.difference(&matched).count()
    }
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

fn entry_without_symbols(file: &Identity, finding: &Finding) -> Entry {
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
        symbols: BTreeSet::new(),
    }
}

fn recorded_files<'a>(records: &'a BTreeMap<Identity, Record>) -> Files<'a> {
    let mut files = Files::new();
    for (file, record) in records {
        let faults = files.entry(file).or_default();
        for entry in record.values().flatten() {
            faults.insert(describe(&entry.kind()));
            faults.extend(entry.symbols.iter().cloned());
        }
    }
    files
}

fn present_files<'a>(
    inventory: &Inventory,
    identities: &'a Identities,
    findings: &[Finding],
    version: u64,
) -> Files<'a> {
    let key = if version == 1 {
        mangled_key
    } else {
        symbol_key
    };
    let mut files: Files = identities
        .all()
        .map(|file| (file, BTreeSet::new()))
        .collect();
    for finding in findings.iter().filter(|finding| can_record(finding)) {
        let faults = files.entry(identities.of(finding)).or_default();
        faults.insert(describe(&kind_of(finding)));
        for &symbol in &finding.symbols {
            faults.insert(key(inventory, symbol));
        }
    }
    files
}

fn describe(kind: &Kind) -> String {
    format!("{} {} {:?}", kind.rule, kind.case, kind.gpu)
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

    let mut known = foldhash::HashSet::default();
    for &symbol in &finding.symbols {
        let keys = [
            symbol_key(inventory, symbol),
            mangled_key(inventory, symbol),
        ];
        let lists_it = |entry: &Entry| keys.iter().any(|key| entry.symbols.contains(key));
        let amount = amount_for(finding, symbol);
        if entries
            .iter()
            .any(|entry| lists_it(entry) && allows(entry, amount))
        {
            known.insert(symbol);
        }
    }
    drop_symbols(finding, "from the baseline", |symbol| {
        known.contains(&symbol)
    })
}

/// A finding that has become graver, or has spread to another target or image, is a new one.
fn has_grown(finding: &Finding, entry: &Entry) -> bool {
    let is_new_target = |targets: &BTreeSet<String>| {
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

/// Version 1 of the format holds mangled names, inline namespaces and all.
fn mangled_key(inventory: &Inventory, symbol: NameId) -> String {
    abridged(&stable::stable(&inventory.names.mangled(symbol)))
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
