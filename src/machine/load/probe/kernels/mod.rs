//! An empty kernel for each API. `scripts/probe-kernels` makes the binary ones.

use crate::base::facts::amd::Processor;
use crate::base::target::Gpu;
use crate::model::ProbeStep;
use crate::model::api::{self, Api};

const AMD: &[u8] = include_bytes!("amd.hsaco");
const SPIRV_KERNEL: &[u8] = include_bytes!("kernel.spv");
const SPIRV_SHADER: &[u8] = include_bytes!("shader.spv");
const PTX: &str =
    ".version 6.0\n.target sm_30\n.address_size 64\n.visible .entry probe()\n{\nret;\n}\n";
/// The call of `sin` needs the compiler's headers and its device library.
const OPENCL: &str = "kernel void probe(global float *x) { *x = sin(*x); }\n";

/// Where `e_flags` is in an ELF header, and its values for code that runs with a feature on or off.
const FLAGS_OFFSET: usize = 48;
const XNACK_ANY: u32 = 0x100;
const SRAMECC_ANY: u32 = 0x400;

/// The module that tries `api` on `gpu`, and what that shows. `None` for a chip that is not known.
pub fn module_for(api: &Api, gpu: &Gpu) -> Option<(ProbeStep, Vec<u8>)> {
    let is = |other: &Api| api.name == other.name;
    Some(match gpu {
        _ if is(&api::vulkan::API) => (ProbeStep::Load, SPIRV_SHADER.into()),
        _ if is(&api::opencl::API) => (ProbeStep::Compile, OPENCL.into()),
        Gpu::Amd(isa) => (ProbeStep::Load, relabelled(isa.facts()?)),
        Gpu::Nvidia(_) => (ProbeStep::Load, PTX.into()),
        Gpu::Intel(_) | Gpu::Other(_) => (ProbeStep::Load, SPIRV_KERNEL.into()),
    })
}

/// A runtime takes a code object by its header, and the kernel is never launched. So one serves
/// for every processor.
fn relabelled(processor: &Processor) -> Vec<u8> {
    let mut flags = u32::from(processor.elf_machine);
    if processor.has_xnack {
        flags |= XNACK_ANY;
    }
    if processor.has_sramecc {
        flags |= SRAMECC_ANY;
    }

    let mut module = AMD.to_vec();
    module[FLAGS_OFFSET..][..size_of::<u32>()].copy_from_slice(&flags.to_le_bytes());
    module
}
