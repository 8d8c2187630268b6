//! A finding's fingerprint, by which a code-scanning service follows it from run to run.

use la_arena::ArenaMap;

use crate::base::names::stable;
use crate::model::file_key::FileKey;
use crate::model::{FileId, Finding, Inventory};

const HASH_DIGITS: usize = 16;

/// What makes a finding the same one in another build. Services store its fingerprint, so the parts
/// and their order must never change.
pub struct Key {
    parts: Vec<String>,
}

impl Key {
    /// `files` are from [`crate::model::file_key::all`].
    pub fn of(inventory: &Inventory, files: &ArenaMap<FileId, FileKey>, finding: &Finding) -> Self {
        let own_files = finding
            .places
            .iter()
            .map(|&place| &files[inventory.nodes[place].file]);
        let least = own_files.min_by_key(|file| (&file.pattern, &file.versions));
        let file = least.cloned().unwrap_or_default();

        let mut parts = vec![file.pattern, finding.rule.into(), finding.case.id.into()];
        parts.extend(finding.gpu.as_ref().map(ToString::to_string));
        parts.extend(file.own_versions);
        Self { parts }
    }

    pub fn fingerprint(&self) -> String {
        stable::digest(self.parts.join("\n").as_bytes(), HASH_DIGITS)
    }
}
