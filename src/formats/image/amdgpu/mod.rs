//! AMDGPU code objects, versions 2 to 6. The names of fields are those of LLVM's AMDGPUUsage.

mod descriptor;
mod header;
mod kernels;
mod metadata;
mod note;
mod shell;
mod symbols;

use super::{Format, Sink};
use crate::base::bytes::Parsed;
use crate::base::elf::{Elf, Kind};
use crate::base::facts::Feature;
use crate::base::target::Target;
use crate::model::Stage;

pub const FORMAT: Format = Format {
    name: "AMDGPU code object",
    extension: "hsaco",
    sniff: |head| Kind::of(head) == Some(Kind::AmdCodeObject),
    read,
};

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    elf.expect_whole()?;
    let version = header::code_object_version(&elf)?;
    let isa = header::isa(&elf, version)?;

    let symbols = symbols::read(&elf, sink)?;
    kernels::read(&elf, &symbols, &isa, sink)?;
    if sink.wanted.checks || sink.wanted.details {
        metadata::apply(&elf, version, &symbols.descriptors, sink)?;
    }

    let contents = &mut sink.contents;
    contents.version = format!("v{version}");
    contents.has_forced_features = version < header::FIRST_WITH_OPEN_FEATURES;
    contents.compiler = compiler(&elf);
    contents.features.push(if isa.is_generic() {
        Feature::GenericTarget
    } else {
        Feature::CodeObject(version)
    });
    if elf.is_relocatable() {
        contents.stage = Stage::Unlinked;
    }
    contents.target = Some(Target::Amd(isa));
    Ok(())
}

fn compiler(elf: &Elf) -> Option<String> {
    let comment = elf.bytes(elf.section(".comment")?).ok()?;
    let mut lines = comment.split(|&byte| byte == 0);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with(b"Linker:"))?;
    Some(String::from_utf8_lossy(line).into())
}
