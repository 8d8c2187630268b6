//! `ar` archives: static libraries, Debian packages and ocloc's fat binaries.

use object::read::archive::ArchiveFile;

use super::{Child, Children, Container, Grouping, Role};
use crate::bytes::{Fields, Parsed, Reading, malformed, unsupported};
use crate::elf;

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
        let is_for_one_gpu = member.name().starts_with(b"64.") || member.name() == b"generic_ir";
        if is_for_one_gpu && elf::is_intel_program(&data[range.clone()]) {
            children.grouping = Grouping::Bundle;
        }
        children.add(Child::new(Role::Member, String::from_utf8_lossy(member.name()), range))?;
    }
    let has = |name| children.list.iter().any(|member| member.label.starts_with(name));
    if has("debian-binary") && !has("data.tar") {
        return malformed("cut short: the Debian package has no data");
    }
    // In a library, a cut between two members shows only in the index, which points past it.
    for symbol in archive.symbols().reading("the archive's index")?.into_iter().flatten() {
        data.range_at(symbol.reading("the archive's index")?.offset().0 as usize, 1)?;
    }
    Ok(())
}
