//! Whether the driver takes a cubin that was built with `-rdc` and never linked.
//!
//! On driver 580 with an sm_90, it resolves calls within the cubin. It refuses a kernel that uses a
//! variable, shared memory or a table, since only a linker places those.

use object::SymbolIndex;
use object::elf::{SHT_REL, SHT_RELA, STT_FUNC};
use object::read::elf::Sym;

use crate::base::bytes::{Fields, Parsed};
use crate::base::elf::{Elf, LE, Section, Symbols};
use crate::formats::image::Sink;

/// Where a relocation has the index of its symbol, with or without an addend.
const SYMBOL_OFFSET: usize = 12;

pub fn needs_no_linker(elf: &Elf, symbols: &Symbols, sink: &mut Sink) -> Parsed<bool> {
    for (kind, entry_size) in [(SHT_REL, 16), (SHT_RELA, 24)] {
        for section in elf.sections_of(kind) {
            if is_for_debugger(elf, section) {
                continue;
            }
            let entries = elf.bytes(section)?;
            sink.allowance.spend(entries.len())?;
            for entry in entries.chunks_exact(entry_size) {
                let index: u32 = entry.read_at(SYMBOL_OFFSET, "a relocation")?;
                let symbol = symbols.get(SymbolIndex(index as usize))?;
                if symbol.st_type() != STT_FUNC || symbol.is_undefined(LE) {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

fn is_for_debugger(elf: &Elf, section: &Section) -> bool {
    let prefixes = [
        ".rel.debug",
        ".rela.debug",
        ".rel.nv_debug",
        ".rela.nv_debug",
    ];
    let mut prefixes = prefixes.iter();
    prefixes.any(|prefix| elf.name_starts_with(section, prefix.as_bytes()))
}
