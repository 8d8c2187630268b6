//! Waves on one SIMD, counted as clang's `-Rpass-analysis=kernel-resource-usage` counts them.

use super::{Launch, Limit, Occupancy};
use crate::base::facts::amd::{BARRIERS_PER_UNIT, MAX_WORKGROUP_SIZE, Processor, SIMDS_PER_UNIT};
use crate::model::Kernel;

/// The part of a GPU that holds whole workgroups: a compute unit or a workgroup processor.
struct Unit {
    simds: u32,
    lds_bytes: u32,
    barriers: u32,
}

/// What one kernel needs of one processor.
struct Demand {
    processor: &'static Processor,
    unit: Unit,
    wave_size: u8,
    lds_bytes: u32,
    vector_registers: u32,
    scalar_registers: u32,
}

pub fn occupancy(
    processor: &'static Processor,
    kernel: &Kernel,
    launch: Launch,
) -> Option<Occupancy> {
    let demand = Demand::of(processor, kernel, launch)?;
    if let Some(size) = launch.block_size_of(kernel, MAX_WORKGROUP_SIZE) {
        return Some(demand.occupancy(size));
    }

    // Without launch bounds, clang reports the better of the two extremes.
    let sizes = [demand.wave_size.into(), MAX_WORKGROUP_SIZE];
    let extremes = sizes.map(|size| demand.occupancy(size));
    extremes.into_iter().max_by_key(|extreme| extreme.waves)
}

/// Whether one unit has the registers for a whole workgroup of that size.
pub fn has_registers_for(
    processor: &'static Processor,
    kernel: &Kernel,
    threads: u32,
) -> Option<bool> {
    let demand = Demand::of(processor, kernel, Launch::default())?;
    let waves = demand.waves_by_vector_registers() * demand.unit.simds;
    Some(threads.div_ceil(demand.wave_size.into()) <= waves)
}

impl Unit {
    fn of(processor: &Processor, uses_workgroup_processor: bool) -> Self {
        // Where compute units are paired, the pair has the SIMDs that one unit has elsewhere.
        let (simds, compute_units) = if !processor.simd.has_workgroup_processor {
            (SIMDS_PER_UNIT, 1)
        } else if uses_workgroup_processor {
            (SIMDS_PER_UNIT, 2)
        } else {
            (SIMDS_PER_UNIT / 2, 1)
        };
        Self {
            simds,
            lds_bytes: processor.unit_lds_bytes.unwrap_or(processor.lds_bytes) * compute_units,
            barriers: BARRIERS_PER_UNIT * compute_units,
        }
    }
}

impl Demand {
    fn of(processor: &'static Processor, kernel: &Kernel, launch: Launch) -> Option<Self> {
        let resources = kernel.resources?;
        let dynamic = launch.dynamic_shared_memory_of(kernel);
        Some(Self {
            processor,
            unit: Unit::of(processor, resources.uses_workgroup_processor),
            wave_size: kernel.wave_size?,
            lds_bytes: resources.shared_memory.saturating_add(dynamic),
            vector_registers: resources.allocated_registers?.get().into(),
            scalar_registers: kernel.detail().scalar_registers?,
        })
    }

    fn occupancy(&self, block_size: u32) -> Occupancy {
        let group_waves = block_size.div_ceil(self.wave_size.into());
        let on_each_simd = |groups: u32| {
            let waves = groups.saturating_mul(group_waves);
            waves.div_ceil(self.unit.simds)
        };

        // Registers come last, since clang allocates as many as the other limits leave room for.
        let rooms = [
            Limit::SharedMemory.allows(on_each_simd(self.groups_by_lds())),
            Limit::BlockSize.allows(on_each_simd(self.groups_by_size(group_waves))),
            Limit::ScalarRegisters.allows(self.waves_by_scalar_registers()),
            Limit::Registers.allows(self.waves_by_vector_registers()),
        ];
        Occupancy::within(&rooms, self.processor.simd.max_waves, block_size)
    }

    fn groups_by_lds(&self) -> u32 {
        if self.lds_bytes > self.processor.lds_bytes {
            return 0;
        }
        (self.unit.lds_bytes / self.lds_bytes.max(1)).max(1)
    }

    fn groups_by_size(&self, group_waves: u32) -> u32 {
        let groups = self.processor.simd.max_waves * self.unit.simds / group_waves;
        // A workgroup of one wave needs no barrier.
        if group_waves == 1 {
            groups
        } else {
            groups.min(self.unit.barriers)
        }
    }

    fn waves_by_vector_registers(&self) -> u32 {
        let simd = self.processor.simd;
        let passes = self.processor.passes_per_wave(self.wave_size);
        let needed = self.vector_registers * passes;
        simd.vector_registers / needed.next_multiple_of(simd.register_granule)
    }

    fn waves_by_scalar_registers(&self) -> u32 {
        let simd = self.processor.simd;
        let steps = simd.scalar_register_steps.iter();
        let passed = steps.filter(|&&most| self.scalar_registers > most);
        simd.max_waves - passed.count() as u32
    }
}
