//! The files that describe an entry of Triton's cache, which has one folder for each kernel.

use serde::Deserialize;
use serde_json::Value;

use super::{Manifest, SideFile};
use crate::base::bytes::{Parsed, contains, to_text};
use crate::base::facts::Version;
use crate::base::facts::libraries::TRITON_THAT_RECOMPILES;
use crate::base::names::{Interner, NameId};
use crate::base::target::{Target, nvidia};

/// What the name of an entry's list of files starts with.
pub const GROUP_PREFIX: &str = "__grp__";

pub const POINTER: SideFile = SideFile {
    name: "Triton pointer",
    matches: |name, _| name.ends_with(".hsaco_path"),
    read: read_pointer,
};

pub const GROUP: SideFile = SideFile {
    name: "Triton group",
    matches: |name, _| name.starts_with(GROUP_PREFIX) && name.ends_with(".json"),
    read: read_group,
};

pub const METADATA: SideFile = SideFile {
    name: "Triton metadata",
    matches: |name, head| name.ends_with(".json") && contains(head, b"\"num_warps\""),
    read: read_metadata,
};

/// What one file of a cache entry says.
pub enum Part {
    /// The path of a code object in the temporary folder, which is all that Triton 2 kept.
    Pointer(String),
    /// The names of the entry's files.
    Group(Vec<String>),
    Metadata(Metadata),
}

pub struct Metadata {
    pub kernel: NameId,
    pub target: Option<Target>,
    pub shared_memory: u32,
    /// In columns.
    pub tensor_memory: Option<u32>,
    pub warps: Option<u32>,
    /// The Triton that wrote it compiles the kernel again if a file of the entry is gone.
    pub is_recompiled: bool,
}

#[derive(Deserialize)]
struct WrittenMetadata {
    name: String,
    shared: u32,
    tmem_size: Option<u32>,
    num_warps: Option<u32>,
    #[serde(default)]
    target: Value,
    triton_version: Option<String>,
}

fn read_pointer(data: &[u8], _: &Interner) -> Parsed<Option<Manifest>> {
    let path = to_text(data).trim().into();
    Ok(Some(Manifest::Triton(Part::Pointer(path))))
}

/// Triton itself treats a group that it cannot read as a miss, and compiles again.
fn read_group(data: &[u8], _: &Interner) -> Parsed<Option<Manifest>> {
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
    Ok(Some(Manifest::Triton(Part::Group(names))))
}

fn read_metadata(data: &[u8], names: &Interner) -> Parsed<Option<Manifest>> {
    let Ok(written) = serde_json::from_str::<WrittenMetadata>(&to_text(data)) else {
        return Ok(None);
    };

    let version = Version::parse_release(&written.triton_version.unwrap_or_default());
    let metadata = Metadata {
        kernel: names.intern(written.name.as_bytes()),
        target: target(&written.target),
        shared_memory: written.shared,
        tensor_memory: written.tmem_size,
        warps: written.num_warps,
        is_recompiled: version >= Some(TRITON_THAT_RECOMPILES),
    };
    Ok(Some(Manifest::Triton(Part::Metadata(metadata))))
}

/// Triton 3 writes the target as an object, and Triton 2 as a pair.
fn target(written: &Value) -> Option<Target> {
    match written.get("arch").or(written.get(1))? {
        Value::String(processor) => Some(Target::amd(processor)),
        Value::Number(sm) => {
            let sm = u16::try_from(sm.as_u64()?).ok()?;
            Some(Target::Nvidia(nvidia::Isa::cubin(sm)))
        }
        _ => None,
    }
}
