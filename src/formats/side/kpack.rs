//! The section by which a library refers to the kpack archives that hold its code.

use std::path::Path;

use serde::Deserialize;

use super::{Manifest, SideFile};
use crate::base::bytes::{Parsed, Reading};
use crate::base::names::Interner;
use crate::base::path::SlashPath;
use crate::model::GPU_PLACEHOLDER;

pub const REFERENCE: SideFile = SideFile {
    name: "kpack reference",
    matches: |name, _| name == ".rocm_kpack_ref" || name == ".kpackrf",
    read,
};

#[derive(Deserialize)]
pub struct Reference {
    /// The name under which the archives keep this library's code.
    #[serde(rename = "kernel_name")]
    pub library_key: String,
    /// The archives' paths from the library's folder, with a placeholder for the GPU.
    #[serde(rename = "kpack_search_paths")]
    pub search_paths: Vec<String>,
}

fn read(data: &[u8], _: &Interner) -> Parsed<Option<Manifest>> {
    let reference = rmp_serde::from_slice(data).reading("the kpack reference")?;
    Ok(Some(Manifest::KpackReference(reference)))
}

/// Whether `path` is what a search path becomes for some GPU.
pub fn is_archive_for(pattern: &Path, path: &Path) -> bool {
    let pattern = SlashPath::new(pattern).to_string();
    let path = SlashPath::new(path).to_string();
    let Some((start, end)) = pattern.split_once(GPU_PLACEHOLDER) else {
        return pattern == path;
    };

    let gpu = path
        .strip_prefix(start)
        .and_then(|rest| rest.strip_suffix(end));
    gpu.is_some_and(|gpu| gpu.starts_with("gfx"))
}
