//! `ar` archives: static libraries, Debian packages and ocloc's fat binaries.

use object::read::archive::ArchiveFile;

use super::{Child, Children, Container, Grouping, Role};
use crate::bytes::{Fields, Parsed, Reading, malformed, unsupported};
use crate::elf;
use crate::target::intel;

pub const CONTAINER: Container = Container {
    name: "ar archive",
    sniff: |head| head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n"),
    children,
};

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let archive = ArchiveFile::parse(data).reading("the archive")?;
    if archive.is_thin() {
        return unsupported("a thin archive; give its object files instead");
    }
    for member in archive.members() {
        let member = member.reading("an archive member")?;
        let (offset, size) = member.file_range();
        let range = data.range_at(offset as usize, size as usize)?;
        let mut child = Child::new(
            Role::Member,
            String::from_utf8_lossy(member.name()),
            range.clone(),
        );
        let gpu = child.label.strip_prefix("64.");
        if (gpu.is_some() || child.label == "generic_ir") && elf::is_intel_program(&data[range]) {
            children.grouping = Grouping::Bundle;
            child.for_gpu = gpu.map(|gpu| intel::Isa::parse(gpu).unwrap_or_default());
        }
        children.add(child)?;
    }
    let has = |name| {
        children
            .list
            .iter()
            .any(|member| member.label.starts_with(name))
    };
    if has("debian-binary") && !has("data.tar") {
        return malformed("cut short: the Debian package has no data");
    }
    // In a library, a cut between two members shows only in the index, which points past it.
    for symbol in archive
        .symbols()
        .reading("the archive's index")?
        .into_iter()
        .flatten()
    {
        data.range_at(
            symbol.reading("the archive's index")?.offset().0 as usize,
            1,
        )?;
    }
    Ok(())
}
