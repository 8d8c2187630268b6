//! Files that tell where code is: catalogues, references, cache entries and some host libraries.
//!
//! Most are known by the names under which their runtimes open them. This module only parses them;
//! `scan` follows what they say.

pub mod claims;
pub mod kpack;
pub mod library;
mod linker;
pub mod tensile;
pub mod triton;

pub use self::library::read as of_host;
use crate::base::bytes::Parsed;
use crate::base::names::Interner;
use crate::model::Claims;

pub const ALL: &[SideFile] = &[
    kpack::REFERENCE,
    tensile::CATALOGUE,
    triton::POINTER,
    triton::GROUP,
    triton::METADATA,
    claims::DEBIAN_CONTROL,
    claims::WHEEL_METADATA,
    claims::CONDA_INDEX,
    linker::SETTING,
];

pub struct SideFile {
    pub name: &'static str,
    /// Whether a file is of this kind. It sees the name without its folder, and the first
    /// `HEAD_SIZE` bytes.
    pub matches: fn(&str, &[u8]) -> bool,
    /// Returns `None` if the bytes turn out to be something else.
    pub read: fn(&[u8], &Interner) -> Parsed<Option<Manifest>>,
}

/// What a side file says.
pub enum Manifest {
    KpackReference(kpack::Reference),
    /// The key under which a kpack archive holds an image.
    KpackEntry(String),
    TensileCatalogue(tensile::Catalogue),
    TensileLibrary(library::TensileLibrary),
    CompilerUser(library::CompilerUser),
    Triton(triton::Part),
    /// What a package says that it is for.
    Claims(Claims),
    /// The bytes of a file that bears on the search for libraries.
    Setting(Vec<u8>),
}
