//! Whether a cubin that was built with `-rdc` and never linked works as it is.
//!
//! Driver 580 runs such a kernel if it refers to nothing outside itself. It refuses one that uses a
//! variable, shared memory or a table. One that calls a function loads, but may fault as it runs.

use object::elf::{SHT_REL, SHT_RELA};
use object::read::elf::SectionHeader;

use crate::base::elf::{Elf, LE, Section};

/// How the names of the relocations start that only a debugger needs.
const FOR_DEBUGGER: [&[u8]; 4] = [
    b".rel.debug",
    b".rela.debug",
    b".rel.nv_debug",
    b".rela.nv_debug",
];

pub fn needs_no_linker(elf: &Elf) -> bool {
    let is_idle = |section: &Section| {
        let mut prefixes = FOR_DEBUGGER.iter();
        section.sh_size(LE) == 0 || prefixes.any(|prefix| elf.name_starts_with(section, prefix))
    };
    let mut relocations = elf.sections_of(SHT_REL).chain(elf.sections_of(SHT_RELA));
    relocations.all(is_idle)
}
