//! A code object's version and target.

use object::read::elf::FileHeader;
use scroll::{Pread, SizeWith};

use super::note;
use crate::base::bytes::{Fields, Parsed, unsupported};
use crate::base::elf::{Elf, LE};
use crate::base::target::amd::Isa;

/// From this version on, code can run with a feature either on or off.
pub const FIRST_WITH_OPEN_FEATURES: u8 = 4;
/// The version whose `EI_ABIVERSION` is 0.
const OLDEST_VERSION: u8 = 2;
const NEWEST_VERSION: u8 = 6;

const ELFOSABI_AMDGPU_HSA: u8 = 64;

const EF_AMDGPU_MACH: u32 = 0xff;
const EF_AMDGPU_FEATURE_XNACK_V2: u32 = 0x01;
const EF_AMDGPU_FEATURE_XNACK_V3: u32 = 0x100;
const EF_AMDGPU_FEATURE_SRAMECC_V3: u32 = 0x200;
const EF_AMDGPU_FEATURE_XNACK_V4: u32 = 0x300;
const EF_AMDGPU_FEATURE_SRAMECC_V4: u32 = 0xc00;

/// The start of an `NT_AMD_HSA_ISA_VERSION` note.
#[derive(Pread, SizeWith)]
struct IsaVersionNote {
    _vendor_name_size: u16,
    _architecture_name_size: u16,
    major: u32,
    minor: u32,
    stepping: u32,
}

pub fn code_object_version(elf: &Elf) -> Parsed<u8> {
    let ident = &elf.header.e_ident;
    if ident.os_abi.0 != ELFOSABI_AMDGPU_HSA {
        return unsupported("an AMDGPU object for a graphics driver, not for HSA");
    }

    let version = u32::from(ident.abi_version) + u32::from(OLDEST_VERSION);
    if version > NEWEST_VERSION.into() {
        return unsupported(format!("a code object of version {version}"));
    }
    Ok(version as u8)
}

pub fn isa(elf: &Elf, version: u8) -> Parsed<Isa> {
    let flags = elf.header.e_flags(LE).0;
    let mut isa = processor(elf, (flags & EF_AMDGPU_MACH) as u8)?;

    if version >= FIRST_WITH_OPEN_FEATURES {
        isa.xnack = feature_setting(flags, EF_AMDGPU_FEATURE_XNACK_V4);
        isa.sramecc = feature_setting(flags, EF_AMDGPU_FEATURE_SRAMECC_V4);
    } else if version == OLDEST_VERSION {
        // LLVM has written either bit for this version.
        let is_on = flags & (EF_AMDGPU_FEATURE_XNACK_V2 | EF_AMDGPU_FEATURE_XNACK_V3) != 0;
        isa.xnack = isa.has_xnack().then_some(is_on);
    } else {
        let is_xnack_on = flags & EF_AMDGPU_FEATURE_XNACK_V3 != 0;
        let is_sramecc_on = flags & EF_AMDGPU_FEATURE_SRAMECC_V3 != 0;
        isa.xnack = isa.has_xnack().then_some(is_xnack_on);
        isa.sramecc = isa.has_sramecc().then_some(is_sramecc_on);
    }
    Ok(isa)
}

/// The field at `mask` holds 0 for "unsupported", 1 for "any", 2 for "off" and 3 for "on".
fn feature_setting(flags: u32, mask: u32) -> Option<bool> {
    match (flags & mask) >> mask.trailing_zeros() {
        2 => Some(false),
        3 => Some(true),
        _ => None,
    }
}

fn processor(elf: &Elf, machine: u8) -> Parsed<Isa> {
    if let Some(known) = Isa::from_machine(machine) {
        return Ok(known);
    }

    // The notes spell out a processor that is newer or older than the table.
    if let Some(note) = note::isa_versions(elf)?.first() {
        let note: IsaVersionNote = note.read_at(0, "the note that names the processor")?;
        return Ok(Isa::from_version(note.major, note.minor, note.stepping));
    }
    let target_id = note::target(elf)?.and_then(without_triple);
    match target_id.map(Isa::from_label) {
        // A known processor under an unknown number is a contradiction, and the loader goes by
        // the number.
        Some(stated) if !stated.is_known() => Ok(stated),
        _ => Ok(Isa::from_label(&format!("unknown-{machine:#x}"))),
    }
}

/// The target ID in a text such as `amdgcn-amd-amdhsa--gfx90a`. The triple has four parts, and LLVM
/// has changed the first and the last.
fn without_triple(target: &str) -> Option<&str> {
    target.splitn(5, '-').nth(4)
}
