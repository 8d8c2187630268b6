//! Where a kernel's machine code is in its ELF file.

use object::elf::{SHF_EXECINSTR, SHT_DYNSYM, SHT_SYMTAB};
use object::read::elf::SectionHeader;

use crate::base::elf::{Definition, Elf, LE, Symbols};

pub struct Function<'a> {
    pub name: &'a [u8],
    pub symbol_index: usize,
    /// As [`address_of`] gives it.
    pub address: u64,
    pub size: u64,
}

/// Every symbol in a section of code.
pub fn functions<'a>(elf: &Elf<'a>) -> Vec<Function<'a>> {
    let mut functions = Vec::new();
    for kind in [SHT_SYMTAB, SHT_DYNSYM] {
        let Ok(symbols) = Symbols::of(elf, kind) else {
            continue;
        };
        for (index, symbol) in symbols.enumerate() {
            if let Ok(Some(definition)) = symbols.definition(index, symbol)
                && let Ok(name) = symbols.name(symbol)
                && is_code(&definition)
            {
                functions.push(Function {
                    name,
                    symbol_index: index.0,
                    address: address_of(&definition),
                    size: definition.size(),
                });
            }
        }
    }
    functions
}

pub fn is_code(definition: &Definition) -> bool {
    definition.section.sh_flags(LE).contains(SHF_EXECINSTR)
}

/// In a cubin or an object file all sections start at zero, so each gets addresses of its own.
pub fn address_of(definition: &Definition) -> u64 {
    let is_placed = definition.section.sh_addr(LE) != 0;
    if is_placed || !is_code(definition) {
        return definition.address();
    }
    ((definition.section_index as u64) << 32).wrapping_add(definition.address())
}
