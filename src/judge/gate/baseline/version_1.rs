//! Turns the entries of version 1 into today's. They lack `targets` and `places`, and so go on
//! accepting their fault on any target and in any number of places.

use foldhash::HashMap;

use super::format::Entry;
use super::{abridged, symbol_key};
use crate::base::conventions::target_span;
use crate::base::names::stable;
use crate::model::file_key::FileKey;
use crate::model::{Finding, Inventory, TENSILE_FOLDER};

/// Version 1 held mangled names, cut short, so only the names in `findings` can be recognised.
pub fn migrate(entries: &mut [Entry], inventory: &Inventory, findings: &[Finding]) {
    let mut symbols = HashMap::default();
    for &symbol in findings.iter().flat_map(|finding| &finding.symbols) {
        let stored = abridged(&stable::stable(&inventory.names.mangled(symbol)));
        symbols.insert(stored, symbol);
    }
    let renamed = |stored: &String| match symbols.get(stored) {
        Some(&symbol) => symbol_key(inventory, symbol),
        None => stored.clone(),
    };

    for entry in entries {
        let key = FileKey {
            pattern: without_gpu_folder(&entry.file),
            versions: entry.versions.clone(),
        };
        let key = key.without_tags();
        (entry.file, entry.versions) = (key.pattern, key.versions);
        entry.symbols = entry.symbols.iter().map(renamed).collect();
    }
}

/// It named a Tensile folder after the first of its folders for each GPU.
fn without_gpu_folder(pattern: &str) -> String {
    if let Some(folder) = pattern.strip_suffix(&format!("/{TENSILE_FOLDER}")) {
        let (outer, name) = folder.split_at(folder.rfind(['/', ' ']).map_or(0, |end| end + 1));
        if target_span(name) == Some(0..name.len()) {
            return format!("{outer}{TENSILE_FOLDER}");
        }
    }
    pattern.into()
}
