//! Triton's cache: one folder for each compiled kernel.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::places::Place;
use super::{Fact, Lead, Places, SideFile};
use crate::bytes::{Parsed, contains, to_text};
use crate::model::{CacheEntry, Inventory, NodeId};
use crate::names::{Interner, NameId};
use crate::target::{Target, nvidia};

/// Triton 2 kept only the path of a code object that it had linked in the temporary folder.
pub const POINTER: SideFile = SideFile {
    name: "Triton pointer",
    claims: |name, _| name.ends_with(".hsaco_path"),
    read: |data, _| {
        Ok(Some(Fact::Triton(Part::Pointer(
            to_text(data).trim().into(),
        ))))
    },
};

pub const GROUP: SideFile = SideFile {
    name: "Triton group",
    claims: |name, _| name.starts_with("__grp__") && name.ends_with(".json"),
    read: read_group,
};

pub const METADATA: SideFile = SideFile {
    name: "Triton metadata",
    claims: |name, head| name.ends_with(".json") && contains(head, b"\"num_warps\""),
    read: read_metadata,
};

pub enum Part {
    Pointer(String),
    /// The names of the entry's files.
    Group(Vec<String>),
    Metadata {
        kernel: NameId,
        target: Option<Target>,
        shared_memory: u32,
    },
}

impl Part {
    pub fn leads(&self, origin: &Path) -> Vec<Lead> {
        match self {
            Self::Pointer(path) => vec![Lead {
                path: origin.with_file_name(path),
                key_prefix: None,
            }],
            _ => Vec::new(),
        }
    }
}

/// Triton itself treats a group that it cannot read as a miss, and compiles again.
fn read_group(data: &[u8], _: &Interner) -> Parsed<Option<Fact>> {
    let group: Value = serde_json::from_str(&to_text(data)).unwrap_or_default();
    let names = match &group["child_paths"] {
        Value::Object(paths) => paths.keys().cloned().collect(),
        Value::Array(names) => names
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect(),
        _ => return Ok(None),
    };
    Ok(Some(Fact::Triton(Part::Group(names))))
}

fn read_metadata(data: &[u8], names: &Interner) -> Parsed<Option<Fact>> {
    #[derive(Deserialize)]
    struct Metadata {
        name: String,
        shared: u32,
        #[serde(default)]
        target: Value,
    }
    let Ok(metadata) = serde_json::from_str::<Metadata>(&to_text(data)) else {
        return Ok(None);
    };
    // An object from Triton 3.0 on, and a pair before it.
    let target = match metadata.target.get("arch").or(metadata.target.get(1)) {
        Some(Value::String(processor)) => Some(Target::from_triple("amdgcn", processor)),
        Some(Value::Number(sm)) => sm
            .as_u64()
            .map(|sm| Target::Nvidia(nvidia::Isa::gpu(sm as u16))),
        _ => None,
    };
    Ok(Some(Fact::Triton(Part::Metadata {
        kernel: names.intern(metadata.name.as_bytes()),
        target,
        shared_memory: metadata.shared,
    })))
}

pub fn link(inventory: &mut Inventory, facts: &[(NodeId, Fact)], places: &Places) {
    let mut entries = BTreeMap::<(Place, String), CacheEntry>::new();
    let mut pointed_at = BTreeMap::new();
    for &(node, ref fact) in facts {
        let Fact::Triton(part) = fact else { continue };
        let place = places.of(inventory.nodes[node].file);
        // Another process is still writing there.
        if place.folder().name().starts_with("tmp.pid_") {
            continue;
        }
        let stem = place
            .name()
            .trim_start_matches("__grp__")
            .rsplit_once('.')
            .unwrap_or_default()
            .0
            .to_owned();
        let empty = CacheEntry {
            node,
            kernel: None,
            target: None,
            shared_memory: 0,
            missing: None,
        };
        let entry = entries
            .entry((place.folder(), stem.clone()))
            .or_insert(empty);
        let is_gone = |name: &&String| !places.exists(&place.beside(name));
        match part {
            Part::Pointer(path) => {
                pointed_at.insert(place.beside(path), place.folder().folder());
                entry.missing = Some(path)
                    .filter(|path| path.is_empty() || is_gone(path))
                    .cloned();
                entry.node = node;
            }
            // Without its metadata the entry is a miss, which is harmless.
            Part::Group(names) if places.exists(&place.beside(format!("{stem}.json"))) => {
                let is_code = |name: &&String| {
                    [".hsaco", ".cubin", ".hsaco_path", ".spv", ".zebin"]
                        .iter()
                        .any(|ending| name.ends_with(ending))
                };
                entry.missing = entry.missing.take().or(names
                    .iter()
                    .filter(is_code)
                    .find(is_gone)
                    .cloned());
            }
            Part::Group(_) => {}
            Part::Metadata {
                kernel,
                target,
                shared_memory,
            } => {
                (entry.kernel, entry.target, entry.shared_memory) =
                    (Some(*kernel), target.clone(), *shared_memory);
            }
        }
    }
    let folders: std::collections::BTreeSet<&Place> =
        entries.keys().map(|(folder, _)| folder).collect();
    let mut firsts = BTreeMap::new();
    for file in inventory.files_with_code().collect::<Vec<_>>() {
        let folder = places.of(file).folder();
        let cache = folders
            .contains(&folder)
            .then(|| folder.folder())
            .or_else(|| pointed_at.get(places.of(file)).cloned());
        if let Some(cache) = cache {
            inventory.files[file].family = *firsts.entry(cache).or_insert(file);
        }
    }
    inventory.cache_entries = entries.into_values().collect();
}
