//! The kernels, variables and imports of an image.

use std::num::{NonZeroU16, NonZeroU32};
use std::sync::Arc;

use spirv::ExecutionModel;

use crate::base::fingerprint::Fingerprint;
use crate::base::names::NameId;

/// A library has up to a million kernels, so what few commands need is kept in `detail`.
#[derive(Debug, Clone)]
pub struct Kernel {
    pub name: NameId,
    pub code_size: Option<NonZeroU32>,
    pub fingerprint: Fingerprint,
    /// The size of its arguments, with those that the runtime adds.
    pub argument_bytes: Option<u32>,
    /// `None` until machine code is made, and in formats that do not state them.
    pub resources: Option<Resources>,
    /// The work-items that run in step: a wavefront, a warp or a subgroup.
    pub wave_size: Option<u8>,
    /// A shader's execution model. Shaders of different stages may share a name.
    pub shader_stage: Option<u16>,
    /// Its code does no work: it only returns, traps or prints a message. `None` if that cannot be
    /// told, or if no rule will ask.
    pub is_empty_shell: Option<bool>,
    /// It is such a shell in PTX, and one that ends the launch with a failure.
    pub only_fails: bool,
    /// It asks AMD's runtime for a buffer through which to call the host, as `printf` does.
    pub needs_hostcall: bool,
    /// `None` unless a command asked for it.
    pub detail: Option<Box<KernelDetail>>,
}

/// What a kernel needs before it can start.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Resources {
    /// Bytes for each workgroup. AMD calls it LDS.
    pub shared_memory: u32,
    /// The bytes that each workgroup gets at launch besides, if a cache entry states them.
    pub dynamic_shared_memory: Option<u32>,
    /// Bytes for each work-item.
    pub scratch: u32,
    /// Recursion or indirect calls leave the size of its stack open.
    pub has_dynamic_stack: bool,
    /// The vector registers that an AMD GPU sets aside for each work-item. It may use fewer.
    pub allocated_registers: Option<NonZeroU16>,
    /// The most threads of a block that an NVIDIA GPU has the registers for.
    pub max_threads: Option<NonZeroU16>,
    /// On an AMD GPU that pairs its compute units, a workgroup may spread over both.
    pub uses_workgroup_processor: bool,
}

/// A field is `None` where the format does not state it.
#[derive(Debug, Clone, Default)]
pub struct KernelDetail {
    /// The arguments that the source declares, without those that the runtime adds.
    pub arguments: Option<Arc<[Argument]>>,
    pub registers: Option<u32>,
    /// AMD's AGPRs, which `registers` takes into account.
    pub accumulation_registers: Option<u16>,
    pub scalar_registers: Option<u32>,
    /// The vector registers that it stores in memory for want of room.
    pub spills: Option<u32>,
    /// These go to lanes of vector registers, and so cost much less.
    pub scalar_spills: Option<u32>,
    /// The most work-items in a workgroup.
    pub workgroup_size: Option<u32>,
    /// It cannot be launched with fewer either.
    pub has_fixed_workgroup_size: bool,
    /// The named barriers of an NVIDIA kernel.
    pub barriers: Option<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Argument {
    pub size: u32,
    pub kind: ArgumentKind,
    /// Where it is among the kernel's arguments, in machine code that states it.
    pub offset: Option<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// A runtime can look it up by name.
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
    /// The image uses it, and SYCL's runtime links it in from its own device libraries.
    pub is_from_sycl: bool,
}

impl Kernel {
    /// The stage of a shader, in the words of the SPIR-V specification.
    pub fn stage_name(&self) -> Option<String> {
        let number = self.shader_stage?;
        Some(match ExecutionModel::from_u32(number.into()) {
            Some(model) => format!("{model:?}"),
            None => number.to_string(),
        })
    }

    /// Whether it is a shader of another stage than compute, which runs only beside others.
    pub fn is_graphics_shader(&self) -> bool {
        let compute = ExecutionModel::GLCompute as u16;
        self.shader_stage.is_some_and(|stage| stage != compute)
    }

    /// A kernel of which only the name is known.
    pub fn named(name: NameId) -> Self {
        Self {
            name,
            code_size: None,
            fingerprint: Fingerprint::default(),
            argument_bytes: None,
            resources: None,
            wave_size: None,
            shader_stage: None,
            is_empty_shell: None,
            only_fails: false,
            needs_hostcall: false,
            detail: None,
        }
    }

    /// Its details, all of which are unknown if they were not read.
    pub fn detail(&self) -> &KernelDetail {
        self.detail.as_deref().unwrap_or(&KernelDetail::UNKNOWN)
    }

    /// All that it is known to get, at launch or before.
    pub fn shared_memory(&self) -> Option<u32> {
        let dynamic = self.dynamic_shared_memory().unwrap_or(0);
        Some(self.resources?.shared_memory.saturating_add(dynamic))
    }

    pub fn dynamic_shared_memory(&self) -> Option<u32> {
        self.resources?.dynamic_shared_memory
    }

    pub fn scratch(&self) -> Option<u32> {
        Some(self.resources?.scratch)
    }

    pub fn has_dynamic_stack(&self) -> bool {
        self.resources
            .is_some_and(|resources| resources.has_dynamic_stack)
    }
}

impl KernelDetail {
    const UNKNOWN: Self = Self {
        arguments: None,
        registers: None,
        accumulation_registers: None,
        scalar_registers: None,
        spills: None,
        scalar_spills: None,
        workgroup_size: None,
        has_fixed_workgroup_size: false,
        barriers: None,
    };
}

/// Describes a list of arguments, as in `(pointer, 4 B)`.
pub fn signature(arguments: &[Argument]) -> String {
    let mut words = Vec::new();
    for argument in arguments {
        words.push(match argument.kind {
            ArgumentKind::Pointer | ArgumentKind::Handle => argument.kind.name().into(),
            ArgumentKind::Value | ArgumentKind::Unknown => format!("{} B", argument.size),
        });
    }
    format!("({})", words.join(", "))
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
