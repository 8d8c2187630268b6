//! Files that belong together: libraries and their archives, caches, and one-per-target siblings.
//!
//! The files here hold no code. They are known by the names under which their runtimes open them.

mod kpack;
mod places;
mod siblings;
mod tensile;
mod triton;

use std::path::{Path, PathBuf};

pub use self::places::Places;
pub use self::siblings::without_runtime_version;
use crate::bytes::Parsed;
use crate::model::{Inventory, NodeId};
use crate::names::Interner;

pub const ALL: &[SideFile] = &[
    kpack::REFERENCE,
    tensile::CATALOGUE,
    triton::POINTER,
    triton::GROUP,
    triton::METADATA,
];

pub struct SideFile {
    pub name: &'static str,
    /// Sees the file's name without its folder, and its first 4 KiB.
    pub claims: fn(&str, &[u8]) -> bool,
    /// `None` if the bytes turn out to be something else.
    pub read: fn(&[u8], &Interner) -> Parsed<Option<Fact>>,
}

pub enum Fact {
    KpackReference(kpack::Reference),
    KpackEntry(String),
    /// The file names, without extension, that it loads on demand.
    TensileCatalogue(Vec<String>),
    Triton(triton::Part),
}

/// A further file on disk that an input depends on.
pub struct Lead {
    pub path: PathBuf,
    /// Of an archive, only the entries whose key starts with this are wanted.
    pub key_prefix: Option<String>,
}

impl Fact {
    /// Where the fact leads, given the path of the file that it came from.
    pub fn leads(&self, origin: &Path) -> Vec<Lead> {
        match self {
            Self::KpackReference(reference) => reference.leads(origin),
            Self::Triton(part) => part.leads(origin),
            Self::KpackEntry(_) | Self::TensileCatalogue(_) => Vec::new(),
        }
    }
}

/// Joins up the files of a finished scan. Returns the bundle for each library's kpack index.
pub fn link(
    inventory: &mut Inventory,
    facts: &[(NodeId, Fact)],
    places: &Places,
) -> kpack::BundlesByIndex {
    let bundles = kpack::link(inventory, facts, places);
    siblings::link(inventory, places);
    tensile::link(inventory, facts, places);
    triton::link(inventory, facts, places);
    bundles
}
