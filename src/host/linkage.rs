//! What the dynamic loader is told about a host binary.

use object::read::elf::Sym;

use crate::bytes::{Allowance, Parsed};
use crate::elf::{Elf, LE, Symbols};
use crate::linker::Binary;
use crate::model::Linkage;

/// `symbols` are the dynamic ones.
pub fn read(elf: &Elf, symbols: &Symbols) -> Parsed<Linkage> {
    let binary = Binary::parse(elf.data).unwrap_or_default();
    let mut linkage = Linkage {
        soname: binary.soname.map(|soname| soname.into_bytes().into()),
        needed: binary.needed,
        is_executable: binary.is_executable,
        ..Linkage::default()
    };

    let mut allowance = Allowance::for_size(elf.data.len());
    for symbol in symbols.iter().filter(|symbol| !symbol.is_local()) {
        let name = symbols.name(symbol)?;
        allowance.spend(name.len())?;
        if !symbol.is_undefined(LE) {
            linkage.is_python_module |= name.starts_with(b"PyInit_");
        } else if name.ends_with(b"RegisterFatBinary") {
            linkage.is_library = !linkage.is_executable;
        }
    }
    Ok(linkage)
}
