//! Device code that a library keeps outside itself, and opens by name as it runs.

use super::{FileId, NodeId};
use crate::names::NameId;
use crate::target::{Target, Vendor};

/// What stands for the GPU in the pattern of a side file's name.
pub const GPU_PLACEHOLDER: &str = "@GFXARCH@";

/// A set of files, one or more for each GPU, of which a library opens those that it needs.
pub struct ExternalCode {
    pub kind: ExternalKind,
    /// The library that refers to the files, or one of them.
    pub node: NodeId,
    pub files: Vec<FileId>,
    /// Where the runtime looks, with [`GPU_PLACEHOLDER`] for the GPU.
    pub pattern: String,
    /// The targets that have a catalogue. `None` if none is needed or one serves all.
    pub catalogued: Option<Vec<Target>>,
    pub absent: Vec<AbsentFile>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExternalKind {
    Kpack,
    Tensile,
}

/// A file that a catalogue names and that is not there.
pub struct AbsentFile {
    pub name: String,
    /// The target of the catalogue, unless that serves all.
    pub target: Option<Target>,
}

/// One compiled kernel in a Triton cache.
pub struct CacheEntry {
    pub node: NodeId,
    pub kernel: Option<NameId>,
    pub target: Option<Target>,
    /// Triton passes it at launch, so the code object does not show it.
    pub shared_memory: Option<u32>,
    /// The code object that the entry points at, if that is gone.
    pub missing: Option<String>,
}

impl ExternalCode {
    /// The vendor whose libraries keep their code in this way.
    pub fn vendor(&self) -> Vendor {
        match self.kind {
            ExternalKind::Kpack | ExternalKind::Tensile => Vendor::Amd,
        }
    }
}
