//! Device code that a library keeps outside itself, and opens by name as it runs.

use super::{FileId, NodeId};
use crate::base::facts::Platform;
use crate::base::names::NameId;
use crate::base::target::{Target, Vendor};

/// What stands for the GPU in the pattern of a side file's name.
pub const GPU_PLACEHOLDER: &str = "@GFXARCH@";

/// The name of the node that stands for all files of a Tensile folder. Baselines store it.
pub const TENSILE_FOLDER: &str = "TensileLibrary*";

/// A set of files, one or more for each GPU, of which a library opens those that it needs.
pub struct ExternalCode {
    pub kind: ExternalKind,
    /// The library that refers to the files, or their folder.
    pub node: NodeId,
    pub files: Vec<FileId>,
    /// Where the runtime looks, with [`GPU_PLACEHOLDER`] for the GPU.
    pub pattern: String,
    /// The targets that have a catalogue. `None` if none is needed or one serves all.
    pub catalogued: Option<Vec<Target>>,
    pub needed: Vec<NeededFile>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ExternalKind {
    Kpack,
    Tensile,
    AoTriton,
}

/// A file that a catalogue calls for, and that some or all of its GPUs will not find. For kpack, an
/// archive that a GPU opens in place of the one with the library's code.
pub struct NeededFile {
    pub name: String,
    /// The target of the catalogue, unless that serves all.
    pub target: Option<Target>,
    /// The targets for which it is there, such as the one with xnack off.
    pub present_for: Vec<Target>,
}

/// A library that can compile kernels from source as it runs.
pub struct CompilingLibrary {
    pub node: NodeId,
    pub platform: Platform,
    /// Its name, if it is known to get its main kernels that way.
    pub known_as: Option<&'static str>,
}

/// One compiled kernel in a Triton cache.
pub struct CacheEntry {
    pub node: NodeId,
    pub kernel: Option<NameId>,
    pub target: Option<Target>,
    /// Triton passes it at launch, so the code object does not show it.
    pub shared_memory: Option<u32>,
    /// The columns of tensor memory that it allocates.
    pub tensor_memory: Option<u32>,
    /// The threads that Triton launches in a block, and the most that its registers leave room for.
    pub threads: Option<u32>,
    pub max_threads: Option<u32>,
    /// The code object that the entry points at, if that is gone.
    pub missing: Option<String>,
}

impl ExternalCode {
    /// The vendor whose libraries keep their code in this way.
    pub fn vendor(&self) -> Vendor {
        match self.kind {
            ExternalKind::Kpack | ExternalKind::Tensile | ExternalKind::AoTriton => Vendor::Amd,
        }
    }
}
