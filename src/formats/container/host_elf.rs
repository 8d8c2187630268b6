//! Host executables, libraries and objects in ELF, for any CPU.

use object::Endianness;
use object::elf::{ET_REL, FileHeader32, FileHeader64, SHF_ALLOC, SHF_EXECINSTR, SHT_PROGBITS};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};

use super::embedded::{self, HostData};
use super::sections::{self, Section};
use super::{Children, Container, Tag, bundle, closed, sycl};
use crate::base::bytes::{Fields, Length, Parsed, Reading, contains, malformed, unsupported};
use crate::base::elf::{Header, Kind, LE, Prefix};
use crate::model::OpenMp;

pub const CONTAINER: Container = Container {
    name: "ELF",
    sniff: |head| Kind::of(head) == Some(Kind::Host),
    children,
};

/// How far into a file with no section headers the names of imported functions are looked for.
const MAX_SEARCHED_BYTES: usize = 16 << 20;
const GCC_REGISTRATION: &[u8] = b"\0GOMP_offload_register";

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let sections = if Prefix::of(data).is_some_and(|prefix| prefix.is_32_bit()) {
        sections_of::<FileHeader32<Endianness>>(data)?
    } else {
        sections_of::<FileHeader64<Endianness>>(data)?
    };

    if !sections.is_empty() && sections.iter().all(|section| section.name.is_empty()) {
        return malformed("the ELF section headers are zeroed");
    }
    sections::add(data, &sections, children)?;
    if sections.iter().any(|section| section.is(sycl::TABLE)) {
        sycl::add_from_elf(data, children)?;
    }

    if sections.iter().any(|section| is_from_hcc(data, section)) {
        return unsupported(
            "code from the HCC compiler; its runtime does not see a library that is opened after the GPU has started",
        );
    }

    if sections.is_empty() {
        search_whole_file(data, children)?;
        return closed::expect_no_payload(data, data.len());
    }
    if sections.iter().any(Section::is_blank) {
        return search_behind_blanks(data, &sections, children);
    }
    let plain_data = HostData {
        regions: sections::plain_data(&sections),
        holds_registered_code: false,
    };
    embedded::add(data, plain_data, children)?;
    if is_linked(data) {
        read_as_linked(data, &sections, children)?;
    }
    closed::expect_no_payload(data, data.len())
}

fn is_linked(data: &[u8]) -> bool {
    Header::parse(data).is_ok_and(|header| header.e_type(LE) != ET_REL)
}

/// Adds what only a file that no linker will see again says about its `children`.
fn read_as_linked(data: &[u8], sections: &[Section], children: &mut Children) -> Parsed<()> {
    let bytes_of = |name: &str| {
        let section = sections
            .iter()
            .find(|section| section.name == name.as_bytes())?;
        data.bytes_at(section.offset, section.size, name).ok()
    };
    if children.list.is_empty() {
        return sycl::expect_no_kernels(bytes_of(sycl::SYMBOLS).unwrap_or_default());
    }

    // GCC has no section for its images, and registers them from among the constants.
    let is_from_gcc = bytes_of(".dynstr").is_some_and(|names| contains(names, GCC_REGISTRATION));
    for child in &mut children.list {
        if child.label == sections::OFFLOAD_BINARIES {
            child.tag = Tag::OpenMp(OpenMp::Clang);
        } else if child.is_data && is_from_gcc {
            child.tag = Tag::OpenMp(OpenMp::Gcc);
        }
    }
    Ok(())
}

/// A file still runs with some of its section headers zeroed, and its code may be in those sections.
fn search_behind_blanks(data: &[u8], sections: &[Section], children: &mut Children) -> Parsed<()> {
    let holds_registered_code = mentions_registration(data);
    let whole = HostData {
        regions: vec![0..data.len(); 1],
        holds_registered_code,
    };
    embedded::add(data, whole, children)?;

    let has_code = holds_registered_code || !children.list.is_empty();
    let blanks = sections.iter().filter(|section| section.is_blank()).count();
    if has_code {
        return malformed(format!("{blanks} of the ELF section headers are zeroed"));
    }
    Ok(())
}

/// Without section headers, nothing tells data from instructions or from registered bundles.
fn search_whole_file(data: &[u8], children: &mut Children) -> Parsed<()> {
    let holds_registered_code = mentions_registration(data);
    let whole = HostData {
        regions: vec![0..data.len(); 1],
        holds_registered_code,
    };
    embedded::add(data, whole, children)?;

    if holds_registered_code && children.list.iter().all(|child| child.is_data) {
        return unsupported(
            "a file that registers device code and has no section headers to find it by",
        );
    }
    Ok(())
}

fn sections_of<Any: FileHeader<Endian = Endianness>>(data: &[u8]) -> Parsed<Vec<Section<'_>>> {
    let header = Any::parse(data).reading("the ELF header")?;
    let endian = header.endian().reading("the ELF header")?;
    data.tail(header.e_shoff(endian).into(), "the ELF section headers")?;
    let table = header.sections(endian, data).reading("the ELF sections")?;

    // Without sections, only the segments show that the file is cut short.
    if table.is_empty() {
        let segments = header.program_headers(endian, data);
        for segment in segments.reading("the ELF segments")? {
            let (offset, size) = segment.file_range(endian);
            data.range_at(offset, size, "an ELF segment")?;
        }
    }

    let mut sections = Vec::new();
    for section in table.iter().skip(1) {
        let name = table.section_name(endian, section);
        let (offset, size) = section.file_range(endian).unwrap_or_default();
        let flags = section.sh_flags(endian);
        if section.sh_name(endian) != 0 && name.is_ok_and(<[u8]>::is_empty) {
            return malformed("the names of the ELF sections are zeroed");
        }
        sections.push(Section {
            name: name.reading("a section's name")?,
            offset: offset.to_usize(),
            size: size.to_usize(),
            is_data: section.sh_type(endian) == SHT_PROGBITS
                && flags.contains(SHF_ALLOC)
                && !flags.contains(SHF_EXECINSTR),
        });
    }
    Ok(sections)
}

fn mentions_registration(data: &[u8]) -> bool {
    let start = &data[..data.len().min(MAX_SEARCHED_BYTES)];
    contains(start, b"RegisterFatBinary\0")
}

fn is_from_hcc(data: &[u8], section: &Section) -> bool {
    let bytes = data.get(section.offset..).unwrap_or_default();
    section.name == b".kernel" && bytes.starts_with(bundle::MAGIC)
}

impl Section<'_> {
    fn is_blank(&self) -> bool {
        self.name.is_empty() && self.offset == 0 && self.size == 0
    }
}
