//! A cubin's target, and the toolkit that built it. The constants are named as in LLVM's `ELF.h`.

use object::elf::SHT_NOTE;
use object::read::elf::FileHeader;
use scroll::{Pread, SizeWith};

use super::attributes;
use crate::base::bytes::{Layout, Parsed, to_text};
use crate::base::elf::{Elf, LE};
use crate::base::target::nvidia::{Isa, Scope};

/// The first `EI_ABIVERSION` in which the header has its present form.
const ELFABIVERSION_CUDA_V2: u8 = 8;

const EF_CUDA_SM: u32 = 0xff;
const EF_CUDA_ACCELERATORS_V1: u32 = 0x800;
const EF_CUDA_ACCELERATORS: u32 = 0x8;
const EF_CUDA_SM_OFFSET: u32 = 8;

const NOTE_OWNER: &[u8] = b"NVIDIA Corp";
const NT_CUINFO: u32 = 1000;
const NT_TKINFO: u32 = 2000;

/// The note in `.note.nv.cuinfo`.
#[derive(Pread, SizeWith)]
struct CudaInfo {
    _note_version: u16,
    _virtual_sm: u16,
    toolkit_version: u32,
}

pub fn isa(elf: &Elf) -> Parsed<Isa> {
    let flags = elf.header.e_flags(LE).0;
    let (sm, is_for_one_gpu) = if has_old_header(elf) {
        (flags & EF_CUDA_SM, flags & EF_CUDA_ACCELERATORS_V1 != 0)
    } else {
        let sm = (flags >> EF_CUDA_SM_OFFSET) & EF_CUDA_SM;
        // Toolkits up to 12.9 set the flag, and later ones an attribute.
        let has_flag = flags & EF_CUDA_ACCELERATORS != 0;
        (sm, has_flag || attributes::is_for_one_gpu(elf)?)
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

/// The major version of the toolkit, which each form of cubin states in another place.
pub fn toolkit_major(elf: &Elf) -> Option<u32> {
    let version = if has_old_header(elf) {
        elf.header.e_version(LE)
    } else if let Some(note) = note(elf, b".note.nv.cuinfo", NT_CUINFO) {
        CudaInfo::peek(note)?.toolkit_version
    } else {
        u32::peek(note(elf, b".note.nv.tkinfo", NT_TKINFO)?)?
    };

    // 129 stands for 12.9.
    Some(version / 10).filter(|&major| major > 0)
}

fn note<'a>(elf: &Elf<'a>, section_name: &[u8], kind: u32) -> Option<&'a [u8]> {
    let mut sections = elf.sections_of(SHT_NOTE);
    let section = sections.find(|section| elf.name_starts_with(section, section_name))?;
    elf.notes(section, NOTE_OWNER, kind).ok()?.pop()
}

pub fn compiler(elf: &Elf) -> Option<String> {
    let notes = elf.bytes(elf.sections_of(SHT_NOTE).next()?).ok()?;
    let mut lines = notes.split(|&byte| byte == 0);
    let line = lines.find(|line| line.starts_with(b"Cuda compilation tools"))?;
    Some(to_text(line).into())
}
