//! An executable or a DLL for Windows.

use foldhash::HashMap;
use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64};
use goblin::pe::section_table::IMAGE_SCN_MEM_EXECUTE;
use object::SymbolIndex;

use super::{Constructors, HostFile, NOT_LINKED, Pointer, Symbol};
use crate::base::bytes::{Allowance, Layout, Parsed, unsupported};
use crate::base::names::Interner;
use crate::base::pe::{Image, Pe};
use crate::formats::host::convention::{AAPCS64, Convention, MICROSOFT};
use crate::model::Linkage;

const WORD: u64 = size_of::<u64>() as u64;

pub struct PeFile<'a> {
    data: &'a [u8],
    pe: Pe<'a>,
    image: Image,
    /// The name of each imported function, by the address of the slot that gets its address. That
    /// address also serves as the index of its symbol.
    imports: HashMap<u64, &'a str>,
}

impl<'a> PeFile<'a> {
    pub fn parse(data: &'a [u8]) -> Parsed<Self> {
        let pe = Pe::parse(data)?;
        let Some(image) = pe.image else {
            return unsupported(NOT_LINKED);
        };

        let mut imports = HashMap::default();
        let mut allowance = Allowance::for_size(data.len());
        for import in pe.imports() {
            for (slot, name) in pe.imported_functions(&import) {
                allowance.spend(name.len() + 16 * size_of_val(&slot))?;
                imports.insert(slot, name);
            }
        }
        Ok(Self {
            data,
            pe,
            image,
            imports,
        })
    }

    fn word(&self, address: u64) -> Option<u64> {
        u64::peek(self.bytes(address)?)
    }

    fn is_code(&self, address: u64) -> bool {
        let section = self.pe.section_at(address.wrapping_sub(self.image.base));
        section.is_some_and(|section| section.flags & IMAGE_SCN_MEM_EXECUTE != 0)
    }
}

impl HostFile for PeFile<'_> {
    fn data(&self) -> &[u8] {
        self.data
    }

    fn convention(&self) -> Option<&'static Convention> {
        match self.image.machine {
            COFF_MACHINE_X86_64 => Some(&MICROSOFT),
            COFF_MACHINE_ARM64 => Some(&AAPCS64),
            _ => None,
        }
    }

    fn linkage(&self, _: &Interner) -> Parsed<Linkage> {
        let imports = self.pe.imports();
        let mut functions = self.imports.values();
        let is_registering = functions.any(|name| name.ends_with("RegisterFatBinary"));
        Ok(Linkage {
            machine: self.image.machine,
            soname: self.pe.own_name().map(|name| name.as_bytes().into()),
            needed: imports.iter().map(|import| import.library.into()).collect(),
            is_executable: !self.image.is_library,
            is_library: self.image.is_library && is_registering,
            is_python_module: self
                .pe
                .exported_names()
                .any(|name| name.starts_with("PyInit_")),
            ..Linkage::default()
        })
    }

    fn section(&self, name: &str) -> Parsed<Option<(u64, &[u8])>> {
        Ok(self.pe.section(name).map(|section| {
            let address = self.image.base.wrapping_add(section.address);
            (address, self.pe.bytes(section))
        }))
    }

    /// A linker merges the list into other data, and only the C runtime's code knows where it is.
    /// But it is a run of pointers to code that follows no other pointer, as a vtable does.
    fn constructors(&self) -> Parsed<Constructors> {
        let mut addresses = Vec::new();
        let slots = self.pe.relocated_addresses();
        for run in slots.chunk_by(|slot, next| slot.wrapping_add(WORD) == *next) {
            let targets = run.iter().map_while(|&slot| self.word(slot));
            let mut functions = Vec::from_iter(targets.take_while(|&target| self.is_code(target)));
            // MinGW's list starts with -1, and is run from its end.
            if self.word(run[0].wrapping_sub(WORD)) == Some(u64::MAX) {
                functions.reverse();
            }
            addresses.extend(functions);
        }
        Ok(Constructors {
            addresses,
            include_others: true,
        })
    }

    fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.image.base) < self.image.size
    }

    fn file_offset(&self, address: u64) -> Option<usize> {
        self.pe.file_offset(address)
    }

    fn pointer(&self, address: u64) -> Option<Pointer> {
        if self.imports.contains_key(&address) {
            return Some(Pointer::Symbol(SymbolIndex(address as usize)));
        }
        match self.bytes(address) {
            Some(bytes) => u64::peek(bytes).map(Pointer::Address),
            // The loader fills the rest of a section with zeros.
            None => self.contains(address).then_some(Pointer::Address(0)),
        }
    }

    /// A DLL always binds to its own definitions, so its exports are of no interest.
    fn symbol(&self, pointer: Pointer) -> Option<Symbol<'_>> {
        let Pointer::Symbol(SymbolIndex(slot)) = pointer else {
            return None;
        };
        Some(Symbol {
            name: self.imports.get(&(slot as u64))?.as_bytes(),
            address: 0,
        })
    }
}
