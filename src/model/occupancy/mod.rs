//! How many waves of a kernel a GPU can hold at once, and what keeps it from holding more.

mod advice;
mod amd;
mod nvidia;

use std::fmt;

pub use self::advice::Advice;
use crate::base::target::{Gpu, Target};
use crate::model::Kernel;

/// What is only decided when a kernel is launched.
#[derive(Debug, Clone, Copy, Default)]
pub struct Launch {
    /// The threads in a block, for kernels that allow so many.
    pub block_size: Option<u32>,
    /// Bytes for each block, for kernels whose cache entry does not state them.
    pub dynamic_shared_memory: u32,
}

/// How full one kernel can make a GPU.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Occupancy {
    /// Waves on one SIMD of an AMD GPU, or warps on one SM of an NVIDIA GPU.
    pub waves: u32,
    pub max_waves: u32,
    /// `None` if the GPU is full.
    pub limit: Option<Limit>,
    /// The threads in a block for which this holds.
    pub block_size: u32,
}

/// The resource that runs out first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    SharedMemory,
    Registers,
    ScalarRegisters,
    /// Blocks of this size are too few or too large to fill the GPU.
    BlockSize,
    Barriers,
}

/// The waves that one resource leaves room for.
struct Room {
    limit: Limit,
    waves: u32,
}

/// The occupancy on the GPU that the code was built for. `None` for code that is not machine code
/// of a known AMD or NVIDIA GPU, and if the kernel's details were not read.
pub fn of(target: &Target, kernel: &Kernel, launch: Launch) -> Option<Occupancy> {
    match target {
        Target::Amd(isa) => amd::occupancy(isa.facts()?, kernel, launch),
        Target::Nvidia(isa) => nvidia::occupancy(isa.sm?, kernel, launch),
        _ => None,
    }
}

/// The occupancy on a GPU that runs the code, which may be a later one than it was built for.
pub fn on(gpu: &Gpu, kernel: &Kernel, launch: Launch) -> Option<Occupancy> {
    match gpu {
        Gpu::Amd(isa) => amd::occupancy(isa.facts()?, kernel, launch),
        Gpu::Nvidia(sm) => nvidia::occupancy(*sm, kernel, launch),
        _ => None,
    }
}

impl Launch {
    pub fn new(block_size: Option<u32>, dynamic_shared_memory: Option<u64>) -> Self {
        let bytes = dynamic_shared_memory.unwrap_or(0);
        Self {
            block_size,
            dynamic_shared_memory: bytes.try_into().unwrap_or(u32::MAX),
        }
    }

    /// The size of the kernel's blocks, unless it is free to have any size up to `largest`.
    fn block_size_of(self, kernel: &Kernel, largest: u32) -> Option<u32> {
        let detail = kernel.detail();
        let bound = detail.workgroup_size.unwrap_or(largest).clamp(1, largest);
        if detail.has_fixed_workgroup_size {
            return Some(bound);
        }

        match self.block_size {
            Some(size) => Some(size.clamp(1, bound)),
            None => (bound < largest).then_some(bound),
        }
    }

    fn dynamic_shared_memory_of(self, kernel: &Kernel) -> u32 {
        let stated = kernel.dynamic_shared_memory();
        stated.unwrap_or(self.dynamic_shared_memory)
    }
}

impl Occupancy {
    /// Of several resources that leave the least room, the first is the limit.
    fn within(rooms: &[Room], max_waves: u32, block_size: u32) -> Self {
        let mut occupancy = Self {
            waves: max_waves,
            max_waves,
            limit: None,
            block_size,
        };
        for room in rooms {
            if room.waves < occupancy.waves {
                occupancy.waves = room.waves;
                occupancy.limit = Some(room.limit);
            }
        }
        occupancy
    }

    /// How full the GPU is, rounded down.
    pub fn percent(self) -> u32 {
        100 * self.waves / self.max_waves
    }
}

impl fmt::Display for Occupancy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.waves, self.max_waves)
    }
}

impl Limit {
    pub fn id(self) -> &'static str {
        match self {
            Self::SharedMemory => "shared-memory",
            Self::Registers => "registers",
            Self::ScalarRegisters => "scalar-registers",
            Self::BlockSize => "block-size",
            Self::Barriers => "barriers",
        }
    }

    fn allows(self, waves: u32) -> Room {
        Room { limit: self, waves }
    }
}
