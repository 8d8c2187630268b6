//! One device payload and its symbols.

use std::sync::LazyLock;

use super::{NodeId, Requirement};
use crate::names::NameId;
use crate::target::Target;

pub struct Image {
    pub node: NodeId,
    /// What a runtime chooses by: the container's label, or else the image's own header.
    pub target: Target,
    pub size: u64,
    /// No runtime picks it: it is the SPIR-V inside one GPU's member of an archive.
    pub is_spare: bool,
    /// Of the image and of the containers around it.
    pub requirements: Vec<Requirement>,
    pub contents: Contents,
}

/// What a reader finds in an image.
#[derive(Default)]
pub struct Contents {
    pub target: Option<Target>,
    pub stage: Stage,
    /// Such as `code object v5`.
    pub version: String,
    pub compiler: Option<String>,
    pub kernels: Vec<Kernel>,
    /// One for each kernel, or none if they were not asked for.
    pub details: Vec<KernelDetail>,
    pub variables: Vec<Variable>,
    pub imports: Vec<Import>,
    /// Functions and variables that other modules can link against.
    pub exports: Vec<NameId>,
    pub capabilities: Vec<String>,
    /// Kernels that a driver lists under another name, or not at all.
    pub misnamed: Vec<NameId>,
    /// The header cannot say "either sign" of a feature, so it has signs that the label lacks.
    pub has_forced_features: bool,
    /// It lacks the symbol table that its loader reads.
    pub is_stripped: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Loadable,
    /// Machine code that a linker has yet to finish.
    Unlinked,
    /// A compiler's intermediate form, which is only ever input to a linker.
    Intermediate,
}

/// Small, since a library has up to a million of them.
#[derive(Debug, Clone, Copy)]
pub struct Kernel {
    pub name: NameId,
    pub code_size: u32,
    /// Equal for copies whose code is the same wherever it is placed. 0 if unknown.
    pub fingerprint: u64,
    /// A hash of what else in its source file can change its code. 0 if nothing can.
    pub surroundings: u32,
    /// A hash of the part of it that is open to such change.
    pub open_part: u32,
    pub argument_bytes: u32,
    pub shared_memory: u32,
    pub scratch: u32,
    /// 0 if the image does not fix it.
    pub wavefront_size: u8,
    pub has_dynamic_stack: bool,
    /// Shaders of different stages may share a name.
    pub shader_stage: u16,
}

impl Kernel {
    pub fn named(name: NameId) -> Self {
        Self {
            name,
            code_size: 0,
            fingerprint: 0,
            surroundings: 0,
            open_part: 0,
            argument_bytes: 0,
            shared_memory: 0,
            scratch: 0,
            wavefront_size: 0,
            has_dynamic_stack: false,
            shader_stage: 0,
        }
    }
}

/// `None` where the format does not say.
#[derive(Debug, Clone, Default)]
pub struct KernelDetail {
    /// Those that the source declares, not those that the runtime adds.
    pub arguments: Option<Box<[Argument]>>,
    pub registers: Option<u32>,
    pub scalar_registers: Option<u32>,
    pub spills: Option<u32>,
    pub scalar_spills: Option<u32>,
    pub workgroup_size: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Argument {
    pub size: u32,
    pub kind: ArgumentKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ArgumentKind {
    Pointer,
    Value,
    /// An image, sampler or queue.
    Handle,
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct Variable {
    pub name: NameId,
    pub size: Option<u64>,
    pub kind: VariableKind,
    /// Whether a runtime can look it up by name.
    pub is_visible: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum VariableKind {
    Global,
    Constant,
    Managed,
}

#[derive(Debug, Clone, Copy)]
pub struct Import {
    pub name: NameId,
    /// The image uses it and the runtime does not supply it.
    pub is_needed: bool,
}

/// What a command wants read beyond names and sizes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Needs {
    pub details: bool,
    /// Fingerprints, registrations and cross-checks, which only rules use.
    pub checks: bool,
}

impl Image {
    pub fn kernel_names(&self) -> impl Iterator<Item = NameId> {
        self.contents.kernels.iter().map(|kernel| kernel.name)
    }

    pub fn described_kernels(&self) -> impl Iterator<Item = (&Kernel, &KernelDetail)> {
        static UNKNOWN: LazyLock<KernelDetail> = LazyLock::new(KernelDetail::default);
        self.contents.kernels.iter().zip(
            self.contents
                .details
                .iter()
                .chain(std::iter::repeat(&*UNKNOWN)),
        )
    }

    pub fn symbol_names(&self) -> impl Iterator<Item = NameId> {
        self.kernel_names()
            .chain(self.contents.variables.iter().map(|variable| variable.name))
    }

    /// What a linker has yet to supply, or a loader would miss.
    pub fn open_imports(&self) -> impl Iterator<Item = NameId> {
        let is_unlinked = self.contents.stage != Stage::Loadable;
        self.contents
            .imports
            .iter()
            .filter(move |import| import.is_needed || is_unlinked)
            .map(|import| import.name)
    }

    /// Shared memory and scratch are settled only when machine code is made.
    pub fn states_resources(&self) -> bool {
        let is_machine_code = !self.target.is_fallback() || matches!(self.target, Target::Amd(_));
        is_machine_code && self.contents.stage != Stage::Intermediate
    }

    /// False for code that kcheck lists without looking inside.
    pub fn was_read(&self) -> bool {
        self.contents.target.is_some()
    }

    /// Known to hold nothing that a program could ask for.
    pub fn is_empty(&self) -> bool {
        self.was_read() && self.symbol_names().next().is_none()
    }
}

/// `(pointer, 4 B)`
pub fn signature(arguments: &[Argument]) -> String {
    let describe = |argument: &Argument| match argument.kind {
        ArgumentKind::Pointer | ArgumentKind::Handle => argument.kind.name().into(),
        ArgumentKind::Value | ArgumentKind::Unknown => format!("{} B", argument.size),
    };
    format!(
        "({})",
        arguments
            .iter()
            .map(describe)
            .collect::<Vec<String>>()
            .join(", ")
    )
}

impl KernelDetail {
    pub fn all_spills(&self) -> Option<u32> {
        self.spills
            .map(|spills| spills.saturating_add(self.scalar_spills.unwrap_or(0)))
    }
}

impl ArgumentKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pointer => "pointer",
            Self::Value => "value",
            Self::Handle => "handle",
            Self::Unknown => "unknown",
        }
    }
}

impl VariableKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Managed => "managed",
        }
    }
}
