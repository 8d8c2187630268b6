//! The records that tell the GPU how to start a kernel.

use std::num::NonZeroU16;

use scroll::{Pread, SizeWith};

use crate::base::facts::amd::Processor;
use crate::model::Resources;

/// Bits of `kernel_code_properties`.
const ENABLE_WAVEFRONT_SIZE32: u16 = 1 << 10;
const USES_DYNAMIC_STACK: u16 = 1 << 11;

/// Fields of `compute_pgm_rsrc1`.
const GRANULATED_WORKITEM_VGPR_COUNT: u32 = 0x3f;
const WGP_MODE: u32 = 1 << 29;

/// The contents of a `.kd` symbol, from version 3 on.
#[derive(Pread, SizeWith)]
pub struct KernelDescriptor {
    group_segment_fixed_size: u32,
    private_segment_fixed_size: u32,
    pub kernarg_size: u32,
    _reserved0: u32,
    /// The distance from the descriptor to the code.
    pub kernel_code_entry_byte_offset: i64,
    _reserved1: u128,
    _reserved2: u32,
    _compute_pgm_rsrc3: u32,
    compute_pgm_rsrc1: u32,
    _compute_pgm_rsrc2: u32,
    kernel_code_properties: u16,
    _kernarg_preload: u16,
    _reserved3: u32,
}

/// `amd_kernel_code_t`, which precedes a kernel's code in version 2.
#[derive(Pread, SizeWith)]
pub struct KernelCodeHeader {
    _amd_kernel_code_version: [u32; 2],
    _amd_machine_kind_and_version: [u16; 4],
    _kernel_code_entry_byte_offset: i64,
    _kernel_code_prefetch_byte_offset: i64,
    _kernel_code_prefetch_byte_size: u64,
    _max_scratch_backing_memory_byte_size: u64,
    compute_pgm_rsrc1: u32,
    _compute_pgm_rsrc2: u32,
    _code_properties: u32,
    workitem_private_segment_byte_size: u32,
    workgroup_group_segment_byte_size: u32,
    _gds_segment_byte_size: u32,
    pub kernarg_segment_byte_size: u64,
    _workgroup_fbarrier_count: u32,
    _register_counts: [u16; 8],
    _segment_alignments: [u8; 3],
    /// Its logarithm to the base 2.
    wavefront_size: u8,
    _call_convention: i32,
    _reserved3: [u32; 3],
    _runtime_loader_kernel_symbol: u64,
    _control_directives: [u64; 16],
}

impl KernelDescriptor {
    pub fn resources(&self, processor: Option<&Processor>) -> Resources {
        Resources {
            shared_memory: self.group_segment_fixed_size,
            scratch: self.private_segment_fixed_size,
            has_dynamic_stack: self.has(USES_DYNAMIC_STACK),
            ..program_resources(self.compute_pgm_rsrc1, self.wave_size(), processor)
        }
    }

    pub fn wave_size(&self) -> u8 {
        if self.has(ENABLE_WAVEFRONT_SIZE32) {
            32
        } else {
            64
        }
    }

    fn has(&self, property: u16) -> bool {
        self.kernel_code_properties & property != 0
    }
}

impl KernelCodeHeader {
    pub fn resources(&self, processor: Option<&Processor>) -> Resources {
        Resources {
            shared_memory: self.workgroup_group_segment_byte_size,
            scratch: self.workitem_private_segment_byte_size,
            ..program_resources(self.compute_pgm_rsrc1, self.wave_size(), processor)
        }
    }

    pub fn wave_size(&self) -> u8 {
        if self.wavefront_size == 5 { 32 } else { 64 }
    }
}

/// What `compute_pgm_rsrc1` says, which depends on the processor.
fn program_resources(rsrc1: u32, wave_size: u8, processor: Option<&Processor>) -> Resources {
    let Some(processor) = processor else {
        return Resources::default();
    };

    let granule = processor.simd.descriptor_granule / processor.passes_per_wave(wave_size);
    let registers = ((rsrc1 & GRANULATED_WORKITEM_VGPR_COUNT) + 1) * granule;
    Resources {
        allocated_registers: NonZeroU16::new(registers as u16),
        uses_workgroup_processor: rsrc1 & WGP_MODE != 0,
        ..Resources::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::bytes::Layout;

    #[test]
    fn the_records_have_the_sizes_that_llvm_states() {
        assert_eq!(KernelDescriptor::stored_size(), 64);
        assert_eq!(KernelCodeHeader::stored_size(), 256);
    }
}
