//! What the dynamic loader is told about a host binary.

use object::elf::{DT_SONAME, ET_EXEC, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader, Sym};

use crate::bytes::{Allowance, Parsed, Reading};
use crate::elf::{Elf, LE, Symbols};
use crate::model::Linkage;

/// `symbols` are the dynamic ones.
pub fn read(elf: &Elf, symbols: &Symbols) -> Parsed<Linkage> {
    let mut linkage = Linkage {
        soname: soname(elf)?.map(Into::into),
        ..Linkage::default()
    };

    // A library may have an interpreter too, as glibc does.
    let mut segments = elf.segments()?.iter();
    let has_interpreter = segments.any(|segment| segment.p_type(LE) == PT_INTERP);
    linkage.is_executable =
        elf.header.e_type(LE) == ET_EXEC || has_interpreter && linkage.soname.is_none();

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

fn soname<'a>(elf: &Elf<'a>) -> Parsed<Option<&'a [u8]>> {
    let dynamic = elf.sections.dynamic_table(LE, elf.data);
    let dynamic = dynamic.reading("the dynamic section")?;
    let entry = dynamic.iter().find(|entry| entry.tag == DT_SONAME);
    Ok(entry.and_then(|entry| dynamic.string(entry).ok()))
}
