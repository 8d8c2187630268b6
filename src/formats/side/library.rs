//! Host libraries that get their kernels from elsewhere: a Tensile folder, or a compiler.

use super::Manifest;
use super::tensile::{MAPPING_ENDING, SHARED_MAPPING};
use crate::base::bytes::contains;
use crate::base::elf::Elf;
use crate::base::facts::libraries::{
    COMPILER_USERS, COMPILERS, Compiler, TENSILE_USERS, TensileUser, is_soname_of,
};
use crate::base::facts::{Platform, runtime_files};
use crate::base::linker::Binary;
use crate::base::pe::Pe;
use crate::formats::container::DEVICE_SECTIONS;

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

/// A library that links a run-time compiler, or opens one by its name.
pub struct CompilerUser {
    pub platform: Platform,
    /// Its name, if it is known to get its main kernels that way.
    pub known_as: Option<&'static str>,
}

/// `None` for any other file. Faults of the file are left to the reader of its sections.
pub fn read(data: &[u8], binary: &Binary) -> Option<Manifest> {
    let soname = binary.soname.as_deref().unwrap_or_default();
    match tensile_library(data, soname) {
        Some(library) => Some(Manifest::TensileLibrary(library)),
        None => compiler_user(soname, &binary.needed)
            .or_else(|| compiler_opener(data, soname))
            .map(Manifest::CompilerUser),
    }
}

/// Which files a build opens is told by the names among its constants.
fn tensile_library(data: &[u8], soname: &str) -> Option<TensileLibrary> {
    let mut users = TENSILE_USERS.iter();
    let facts = users.find(|user| is_soname_of(soname, user.name))?;
    let constants = constants(data)?;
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

fn constants(data: &[u8]) -> Option<&[u8]> {
    if let Ok(elf) = Elf::parse(data) {
        return elf.bytes(elf.section(".rodata")?).ok();
    }
    let pe = Pe::parse(data).ok()?;
    Some(pe.bytes(pe.section(".rdata")?))
}

fn compiler_user(soname: &str, needed: &[String]) -> Option<CompilerUser> {
    for user in COMPILER_USERS {
        if is_soname_of(soname, user.name) {
            return Some(CompilerUser {
                platform: user.platform,
                known_as: Some(user.name),
            });
        }
    }

    for compiler in COMPILERS {
        if needed.iter().any(|name| is_soname_of(name, compiler.name)) {
            return Some(CompilerUser {
                platform: compiler.platform,
                known_as: None,
            });
        }
    }
    None
}

/// A library that looks up a compiler's functions has their names among its constants. That
/// matters only where it has no code of its own.
fn compiler_opener(data: &[u8], soname: &str) -> Option<CompilerUser> {
    let elf = Elf::parse(data).ok()?;
    if runtime_files::is_runtime_part(soname)
        || DEVICE_SECTIONS
            .iter()
            .any(|name| elf.section(name).is_some())
    {
        return None;
    }

    let constants = elf.bytes(elf.section(".rodata")?).ok()?;
    let function =
        |compiler: &Compiler| format!("{}CompileProgram", compiler.name.to_ascii_lowercase());
    let mut compilers = COMPILERS.iter();
    let compiler = compilers.find(|compiler| contains(constants, function(compiler).as_bytes()))?;
    Some(CompilerUser {
        platform: compiler.platform,
        known_as: None,
    })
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
