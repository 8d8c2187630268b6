//! A code object's version and target.

use object::elf::SHT_NOTE;
use object::read::elf::FileHeader;

use super::metadata;
use crate::bytes::{Fields, Parsed, unsupported};
use crate::elf::{Elf, LE};
use crate::target::amd::{Isa, TRIPLE_PREFIX};

const HSA_ABI: u8 = 64;
const V2_ISA_NOTE: u32 = 3;

pub fn code_object_version(elf: &Elf) -> Parsed<u8> {
    match (elf.data[7], elf.data[8]) {
        (HSA_ABI, abi_version @ 0..=4) => Ok(abi_version + 2),
        (HSA_ABI, abi_version) => unsupported(format!(
            "a code object of version {}",
            u32::from(abi_version) + 2
        )),
        _ => unsupported("an AMDGPU object for a graphics driver, not for HSA"),
    }
}

pub fn isa(elf: &Elf, version: u8) -> Parsed<Isa> {
    let flags = elf.header.e_flags(LE).0;
    let mut isa = match Isa::from_machine(flags as u8) {
        Some(isa) => isa,
        None => stated_isa(elf)?
            .unwrap_or_else(|| Isa::from_label(&format!("unknown-{:#x}", flags as u8))),
    };
    let setting = |shift: u32| [None, None, Some(false), Some(true)][(flags >> shift & 3) as usize];
    let forced = |present: bool, bit: u32| present.then_some(flags & bit != 0);
    match version {
        2 => isa.xnack = forced(isa.has_xnack(), 0x101),
        3 => {
            isa.xnack = forced(isa.has_xnack(), 0x100);
            isa.sramecc = forced(isa.has_sramecc(), 0x200);
        }
        _ => {
            isa.xnack = setting(8);
            isa.sramecc = setting(10);
        }
    }
    Ok(isa)
}

/// The processor as the notes spell it, for one that is newer or older than the table.
fn stated_isa(elf: &Elf) -> Parsed<Option<Isa>> {
    if let Some(section) = elf.sections_of(SHT_NOTE).next()
        && let Some((_, note)) = elf
            .notes(section, b"AMD")?
            .into_iter()
            .find(|note| note.0 == V2_ISA_NOTE)
    {
        return Ok(Some(Isa::from_version(
            note.u32_at(4)?,
            note.u32_at(8)?,
            note.u32_at(12)?,
        )));
    }
    let stated = metadata::target(elf)?
        .and_then(|target| target.strip_prefix(TRIPLE_PREFIX))
        .map(Isa::from_label);
    // A known processor under an unknown number is a contradiction, and the loader goes by the number.
    Ok(stated.filter(|isa| !isa.is_known()))
}
