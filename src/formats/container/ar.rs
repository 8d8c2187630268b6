//! `ar` archives: static libraries, Debian packages and ocloc's fat binaries.

use object::read::archive::ArchiveFile;

use super::{Child, Children, Container, Grouping, Role, Tag};
use crate::base::bytes::{Fields, Parsed, Reading, malformed, unsupported};
use crate::base::elf;
use crate::base::target::intel;

pub const CONTAINER: Container = Container {
    name: "ar archive",
    sniff: |head| head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n"),
    children,
};

/// ocloc names a member of native code after the size of a pointer and a GPU.
const INTEL_GPU_PREFIX: &str = "64.";
/// The name that ocloc gives to the member that holds SPIR-V.
const INTEL_SPIRV_MEMBER: &str = "generic_ir";

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let archive = ArchiveFile::parse(data).reading("the archive")?;
    if archive.is_thin() {
        return unsupported("a thin archive; give its object files instead");
    }

    for member in archive.members() {
        let member = member.reading("an archive member")?;
        let name = String::from_utf8_lossy(member.name());
        let (offset, size) = member.file_range();
        let range = data.range_at(offset, size, "an archive member")?;

        let mut child = Child::new(Role::Member, name, range.clone());
        if is_intel_program(&child.label, &data[range]) {
            children.grouping = Grouping::Bundle;
            if let Some(gpu) = child.label.strip_prefix(INTEL_GPU_PREFIX) {
                child.tag = Tag::ForGpu(intel::Isa::of_member(gpu));
            }
        }
        children.add(child)?;
    }

    expect_debian_data(&children.list)?;
    expect_indexed_members(&archive, data)
}

fn is_intel_program(name: &str, data: &[u8]) -> bool {
    let has_its_name = name.starts_with(INTEL_GPU_PREFIX) || name == INTEL_SPIRV_MEMBER;
    has_its_name && elf::Kind::of(data).is_some_and(elf::Kind::is_from_intel)
}

fn expect_debian_data(members: &[Child]) -> Parsed<()> {
    let has = |name| members.iter().any(|member| member.label.starts_with(name));
    if has("debian-binary") && !has("data.tar") {
        return malformed("cut short: the Debian package has no data");
    }
    Ok(())
}

/// In a library, a cut between two members shows only in the index, which points past it.
fn expect_indexed_members(archive: &ArchiveFile, data: &[u8]) -> Parsed<()> {
    const INDEX: &str = "the archive's index";
    for symbol in archive.symbols().reading(INDEX)?.into_iter().flatten() {
        let offset = symbol.reading(INDEX)?.offset().0;
        data.range_at(offset, 1, "a member that the index lists")?;
    }
    Ok(())
}
