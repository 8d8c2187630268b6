//! Host libraries that get their kernels from elsewhere: a Tensile folder, or a compiler.

use object::elf::{DT_NEEDED, DT_SONAME};

use super::Manifest;
use super::tensile::{MAPPING_ENDING, SHARED_MAPPING};
use crate::base::bytes::contains;
use crate::base::elf::{Elf, Kind, LE};
use crate::base::facts::Platform;
use crate::base::facts::libraries::{
    COMPILER_USERS, COMPILERS, TENSILE_USERS, TensileUser, is_soname_of,
};

/// A library that opens a Tensile folder.
pub struct TensileLibrary {
    pub facts: &'static TensileUser,
    /// The major version in its soname, after which Debian names the folder.
    pub major_version: String,
    pub mapping: Option<Mapping>,
}

/// The file that tells which catalogue holds each kernel. Only hipBLASLt's fork of Tensile has one.
#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    Shared,
    ForEachGpu,
}

/// A library that links a run-time compiler.
pub struct CompilerUser {
    pub platform: Platform,
    /// Its name, if it is known to get its main kernels that way.
    pub known_as: Option<&'static str>,
}

/// The names in a dynamic section.
#[derive(Default)]
struct Names<'a> {
    soname: &'a str,
    needed: Vec<&'a str>,
}

/// `None` for any other file. Faults of the file are left to the reader of its sections.
pub fn read(data: &[u8]) -> Option<Manifest> {
    if Kind::of(data) != Some(Kind::Host) {
        return None;
    }
    let elf = Elf::parse(data).ok()?;
    let names = names(&elf)?;

    if let Some(library) = tensile_library(&elf, names.soname) {
        return Some(Manifest::TensileLibrary(library));
    }
    compiler_user(&names).map(Manifest::CompilerUser)
}

fn names<'a>(elf: &Elf<'a>) -> Option<Names<'a>> {
    let dynamic = elf.sections.dynamic_table(LE, elf.data).ok()?;

    let mut names = Names::default();
    for entry in dynamic.iter() {
        if entry.tag == DT_SONAME {
            names.soname = str::from_utf8(dynamic.string(entry).ok()?).ok()?;
        } else if entry.tag == DT_NEEDED {
            let name = dynamic.string(entry).ok()?;
            names.needed.extend(str::from_utf8(name));
        }
    }
    Some(names)
}

/// Which files a build opens is told by the names among its constants.
fn tensile_library(elf: &Elf, soname: &str) -> Option<TensileLibrary> {
    let mut users = TENSILE_USERS.iter();
    let facts = users.find(|user| is_soname_of(soname, user.name))?;
    let constants = elf.bytes(elf.section(".rodata")?).ok()?;
    if !contains(constants, facts.variable.as_bytes()) {
        return None;
    }

    let mapping = if contains(constants, SHARED_MAPPING.as_bytes()) {
        Some(Mapping::Shared)
    } else if contains(constants, MAPPING_ENDING.as_bytes()) {
        Some(Mapping::ForEachGpu)
    } else {
        None
    };
    let (_, major_version) = soname.split_once(".so.").unwrap_or_default();
    Some(TensileLibrary {
        facts,
        major_version: major_version.into(),
        mapping,
    })
}

fn compiler_user(names: &Names) -> Option<CompilerUser> {
    for user in COMPILER_USERS {
        if is_soname_of(names.soname, user.name) {
            return Some(CompilerUser {
                platform: user.platform,
                known_as: Some(user.name),
            });
        }
    }

    for compiler in COMPILERS {
        let mut needed = names.needed.iter();
        if needed.any(|soname| is_soname_of(soname, compiler.name)) {
            return Some(CompilerUser {
                platform: compiler.platform,
                known_as: None,
            });
        }
    }
    None
}

impl TensileLibrary {
    /// The name of the folder that holds its `library` folder.
    pub fn folder_name(&self) -> String {
        self.facts.name.to_ascii_lowercase()
    }

    /// Where it looks for its Tensile folder, from its own folder. The usual place comes first.
    pub fn folders(&self) -> [String; 6] {
        let name = self.folder_name();
        [
            format!("{name}/library"),
            format!("{name}/{}/library", self.major_version),
            format!("../{name}/library"),
            "library".into(),
            "../Tensile/library".into(),
            "../../Tensile/library".into(),
        ]
    }
}
