//! A cubin's target, and the toolkit that built it. The constants are named as in LLVM's `ELF.h`.

use object::elf::SHT_NOTE;
use object::read::elf::FileHeader;

use super::attributes;
use crate::bytes::{Parsed, to_text};
use crate::elf::{Elf, LE};
use crate::target::nvidia::{Isa, Scope};

/// The `EI_ABIVERSION` from which on the header has its present form.
const ELFABIVERSION_CUDA_V2: u8 = 8;

const EF_CUDA_SM: u32 = 0xff;
const EF_CUDA_ACCELERATORS_V1: u32 = 0x800;
const EF_CUDA_SM_OFFSET: u32 = 8;

pub fn isa(elf: &Elf) -> Parsed<Isa> {
    let flags = elf.header.e_flags(LE).0;
    let (sm, is_for_one_gpu) = if has_old_header(elf) {
        (flags & EF_CUDA_SM, flags & EF_CUDA_ACCELERATORS_V1 != 0)
    } else {
        let sm = (flags >> EF_CUDA_SM_OFFSET) & EF_CUDA_SM;
        (sm, attributes::is_for_one_gpu(elf)?)
    };

    let mut isa = Isa::cubin(sm as u16);
    if is_for_one_gpu {
        isa.scope = Scope::Exact;
    }
    Ok(isa)
}

fn has_old_header(elf: &Elf) -> bool {
    elf.header.e_ident.abi_version < ELFABIVERSION_CUDA_V2
}

pub fn compiler(elf: &Elf) -> Option<String> {
    let notes = elf.bytes(elf.sections_of(SHT_NOTE).next()?).ok()?;
    let mut lines = notes.split(|&byte| byte == 0);
    let line = lines.find(|line| line.starts_with(b"Cuda compilation tools"))?;
    Some(to_text(line).into())
}
