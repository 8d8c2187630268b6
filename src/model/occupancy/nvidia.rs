//! Warps on one SM, counted as `cudaOccupancyMaxActiveBlocksPerMultiprocessor` counts them for a
//! kernel that opts in to the most shared memory.

use super::{Launch, Limit, Occupancy};
use crate::base::facts::nvidia::{self, Architecture, MAX_BLOCK_SIZE, REGISTER_GRANULE};
use crate::model::Kernel;

const WARP_SIZE: u32 = nvidia::WARP_SIZE as u32;
/// A block's registers have to fit an SM of this many partitions, even on a GPU with fewer.
const MAX_PARTITIONS: u32 = 4;

/// What one kernel needs of one GPU.
struct Demand {
    gpu: &'static Architecture,
    /// For each block, without what the driver reserves.
    shared_memory: u32,
    /// For each thread.
    registers: u32,
    barriers: u32,
}

pub fn occupancy(sm: u16, kernel: &Kernel, launch: Launch) -> Option<Occupancy> {
    let gpu = nvidia::by_sm(sm)?;
    let mut declared = kernel.resources?.shared_memory;
    if sm >= nvidia::FIRST_WITH_RESERVE_IN_CUBIN {
        declared = declared.saturating_sub(gpu.multiprocessor.reserved_shared_memory);
    }

    let demand = Demand {
        gpu,
        shared_memory: declared.saturating_add(launch.dynamic_shared_memory_of(kernel)),
        registers: kernel.detail().registers?,
        barriers: kernel.detail().barriers.unwrap_or(0).into(),
    };
    if let Some(size) = launch.block_size_of(kernel, MAX_BLOCK_SIZE) {
        return Some(demand.occupancy(size));
    }
    if kernel.detail().workgroup_size.is_some() {
        return Some(demand.occupancy(MAX_BLOCK_SIZE));
    }

    // Without launch bounds, take the size that `cudaOccupancyMaxPotentialBlockSize` would.
    let sizes = (WARP_SIZE..=MAX_BLOCK_SIZE).step_by(WARP_SIZE as usize);
    let choices = sizes.map(|size| demand.occupancy(size));
    choices.max_by_key(|choice| choice.waves)
}

impl Demand {
    fn occupancy(&self, block_size: u32) -> Occupancy {
        let sm = self.gpu.multiprocessor;
        let block_warps = block_size.div_ceil(WARP_SIZE);
        let warps_of = |blocks: u32| blocks.saturating_mul(block_warps);

        let rooms = [
            Limit::SharedMemory.allows(warps_of(self.blocks_by_shared_memory())),
            Limit::Registers.allows(warps_of(self.blocks_by_registers(block_warps))),
            Limit::BlockSize.allows(warps_of(sm.max_blocks.min(sm.max_warps / block_warps))),
            Limit::Barriers.allows(warps_of(self.blocks_by_barriers())),
        ];
        Occupancy::within(&rooms, sm.max_warps, block_size)
    }

    fn blocks_by_shared_memory(&self) -> u32 {
        if self.shared_memory > self.gpu.shared_memory_bytes {
            return 0;
        }

        let sm = self.gpu.multiprocessor;
        let needed = self.shared_memory + sm.reserved_shared_memory;
        sm.shared_memory / needed.next_multiple_of(sm.shared_memory_granule).max(1)
    }

    fn blocks_by_registers(&self, block_warps: u32) -> u32 {
        let sm = self.gpu.multiprocessor;
        let needed = self.registers.clamp(1, sm.registers) * WARP_SIZE;
        let warp_registers = needed.next_multiple_of(REGISTER_GRANULE);
        if warp_registers * block_warps.next_multiple_of(MAX_PARTITIONS) > sm.block_registers {
            return 0;
        }

        let partition_warps = sm.registers / sm.partitions / warp_registers;
        partition_warps * sm.partitions / block_warps
    }

    fn blocks_by_barriers(&self) -> u32 {
        match self.gpu.multiprocessor.barriers {
            Some(available) if self.barriers > 0 => available / self.barriers,
            _ => u32::MAX,
        }
    }
}
