//! What an executable or a shared library tells the dynamic linker.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;

use object::elf::{self, Dyn64, DynamicTag};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};

use super::{versions, windows};
use crate::base::bytes::Fields;
use crate::base::bytes::mapping::Mapping;
use crate::base::elf::{Elf, Header, Kind, LE, Segment};

/// Real files link a few hundred libraries at most.
const MAX_NEEDED: usize = 4096;
/// No longer name or search path can be opened.
const MAX_STRING_BYTES: usize = 64 << 10;

/// An executable or a shared library. It is read from the program headers, as the dynamic linker
/// reads it.
#[derive(Debug, Clone, Default)]
pub struct Binary {
    pub is_windows: bool,
    /// The processor that it is for. A library for another one is passed over.
    pub machine: u16,
    pub soname: Option<String>,
    /// The libraries that it links, in order.
    pub needed: Vec<String>,
    /// How many of the last of those are DLLs that it opens only when it first calls them.
    pub delayed: usize,
    /// `None` if it has a `runpath`, which cancels it.
    pub rpath: Option<String>,
    pub runpath: Option<String>,
    /// It was linked with `-z nodefaultlib`.
    pub skips_default_folders: bool,
    pub is_executable: bool,
    /// The dynamic linker that starts it. A static program has none.
    pub interpreter: Option<String>,
    /// The versions of symbols that it defines.
    pub versions: BTreeSet<String>,
    /// The libraries of which it needs certain versions of symbols, with those versions.
    pub needed_versions: Vec<(String, Vec<String>)>,
}

impl Binary {
    /// `None` if the file is neither a linked 64-bit ELF file for a CPU nor a linked PE file.
    pub fn open(path: &Path) -> Option<Self> {
        // Opening a FIFO would wait for a writer.
        if !path.is_file() {
            return None;
        }
        Self::parse(&Mapping::new(File::open(path).ok()?).ok()?)
    }

    /// Whether it is for the processor that kcheck runs on.
    pub fn is_native(&self) -> bool {
        static OWN: LazyLock<Option<u16>> =
            LazyLock::new(|| Some(Binary::open(&std::env::current_exe().ok()?)?.machine));
        OWN.is_none_or(|own| own == self.machine)
    }

    pub fn parse(data: &[u8]) -> Option<Self> {
        let Ok(header) = Header::parse(data) else {
            return windows::binary(data);
        };
        let kind = header.e_type(LE);
        if Kind::of(data) != Some(Kind::Host) || ![elf::ET_EXEC, elf::ET_DYN].contains(&kind) {
            return None;
        }

        let segments = header.program_headers(LE, data).ok()?;
        let dynamic = Dynamic::read(segments, data);
        let soname = dynamic.strings(elf::DT_SONAME).next();
        let runpath = dynamic.strings(elf::DT_RUNPATH).next();
        let rpath = dynamic.strings(elf::DT_RPATH).next();
        let flags = dynamic.values(elf::DT_FLAGS_1).next().unwrap_or(0);

        // A library may have an interpreter too, as glibc does.
        let interpreter_of = |segment: &Segment| segment.interpreter(LE, data).ok()?;
        let interpreter = segments.iter().find_map(interpreter_of);
        let interpreter = interpreter.filter(|path| path.len() < MAX_STRING_BYTES);
        let is_executable = kind == elf::ET_EXEC
            || flags & elf::DF_1_PIE.0 != 0
            || (interpreter.is_some() && soname.is_none());
        let elf = Elf::parse(data).ok();
        Some(Self {
            is_windows: false,
            delayed: 0,
            machine: header.e_machine(LE).0,
            needed: dynamic.strings(elf::DT_NEEDED).take(MAX_NEEDED).collect(),
            rpath: if runpath.is_some() { None } else { rpath },
            runpath,
            soname,
            skips_default_folders: flags & elf::DF_1_NODEFLIB.0 != 0,
            is_executable,
            interpreter: interpreter.map(|path| String::from_utf8_lossy(path).into()),
            versions: elf.as_ref().and_then(versions::defined).unwrap_or_default(),
            needed_versions: elf.as_ref().and_then(versions::needed).unwrap_or_default(),
        })
    }
}

/// The dynamic segment, which is empty in a static program.
struct Dynamic<'a> {
    entries: &'a [Dyn64<LE>],
    string_table: &'a [u8],
}

impl<'a> Dynamic<'a> {
    fn read(segments: &[Segment], data: &'a [u8]) -> Self {
        let entries = segments
            .iter()
            .find_map(|segment| segment.dynamic(LE, data).ok()?);
        let mut dynamic = Self {
            entries: entries.unwrap_or_default(),
            string_table: &[],
        };

        let address = dynamic.values(elf::DT_STRTAB).next().unwrap_or(0);
        let size = dynamic.values(elf::DT_STRSZ).next().unwrap_or(0);
        let table = segments
            .iter()
            .filter(|segment| segment.p_type(LE) == elf::PT_LOAD)
            .find_map(|segment| segment.data_range(LE, data, address, size).ok()?);
        dynamic.string_table = table.unwrap_or_default();
        dynamic
    }

    fn values(&self, tag: DynamicTag) -> impl Iterator<Item = u64> + use<'a> {
        let entries = self.entries.iter();
        entries
            .take_while(|entry| entry.tag(LE) != elf::DT_NULL)
            .filter(move |entry| entry.tag(LE) == tag)
            .map(|entry| entry.val(LE))
    }

    fn strings(&self, tag: DynamicTag) -> impl Iterator<Item = String> {
        self.values(tag).filter_map(|offset| self.string_at(offset))
    }

    fn string_at(&self, offset: u64) -> Option<String> {
        let rest = self.string_table.tail(offset, "a name").ok()?;
        let window = &rest[..rest.len().min(MAX_STRING_BYTES)];
        let name = window.c_string_at(0usize, "a name").ok()?;
        Some(String::from_utf8_lossy(name).into_owned())
    }
}
