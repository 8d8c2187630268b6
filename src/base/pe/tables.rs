//! What a linked file tells Windows's loader: its imports, exports and relocations.
//!
//! The tables are walked as they are needed. Reading them whole would cost more than most checks,
//! and a fault in one would hide the others.

use goblin::pe::data_directories::{DataDirectories, DataDirectory};
use goblin::pe::export::ExportDirectoryTable;
use goblin::pe::import::ImportDirectoryEntry;
use goblin::pe::relocation::{IMAGE_REL_BASED_DIR64, RelocationBlock};
use scroll::{LE, Pread, SizeWith};

use super::Pe;
use crate::base::bytes::{Fields, Layout};

/// Real files import a few hundred libraries at most.
const MAX_IMPORTS: usize = 4096;
/// MSVC cuts longer names down to a hash.
const MAX_NAME_LENGTH: usize = 4096;

/// A DLL that the file imports.
pub struct Import<'a> {
    pub library: &'a str,
    /// It is opened when one of its functions is first called, and not at the start.
    pub is_delayed: bool,
    /// The relative address of the list of its functions.
    names: u32,
    /// The relative address of the words in which the loader puts their addresses.
    slots: u32,
}

/// `IMAGE_DELAYLOAD_DESCRIPTOR`, which goblin does not know.
#[derive(Pread, SizeWith)]
struct DelayLoadDescriptor {
    _attributes: u32,
    dll_name: u32,
    _module_handle: u32,
    import_address_table: u32,
    import_name_table: u32,
    _bound_import_address_table: u32,
    _unload_information_table: u32,
    _time_date_stamp: u32,
}

impl<'a> Pe<'a> {
    /// The DLLs that it imports, with the delayed ones last.
    pub fn imports(&self) -> Vec<Import<'a>> {
        let table = self.table(DataDirectories::get_import_table);
        let at_start = ImportDirectoryEntry::records(table).map_while(|entry| {
            let slots = entry.import_address_table_rva;
            Some(Import {
                library: self.name_at(entry.name_rva)?,
                is_delayed: false,
                // Until the file is loaded, the slots hold a copy of the list.
                names: match entry.import_lookup_table_rva {
                    0 => slots,
                    names => names,
                },
                slots,
            })
        });

        let table = self.table(DataDirectories::get_delay_import_descriptor);
        let delayed = DelayLoadDescriptor::records(table).map_while(|entry| {
            Some(Import {
                library: self.name_at(entry.dll_name)?,
                is_delayed: true,
                names: entry.import_name_table,
                slots: entry.import_address_table,
            })
        });
        at_start.chain(delayed).take(MAX_IMPORTS).collect()
    }

    /// The address of each slot of `import`, with the name of its function. A function that is
    /// imported by number has an empty name.
    pub fn imported_functions(&self, import: &Import) -> impl Iterator<Item = (u64, &'a str)> {
        /// Each name follows a hint at its place among the DLL's exports.
        const HINT_SIZE: u64 = 2;

        let image = self.image.filter(|image| image.is_64_bit);
        let list = image.and(self.bytes_at(import.names)).unwrap_or_default();
        let first = image.map_or(0, |image| image.base.wrapping_add(import.slots.into()));
        let entries = u64::records(list).take_while(|&entry| entry != 0);
        entries.enumerate().map(move |(index, entry)| {
            let slot = first.wrapping_add((index * size_of::<u64>()) as u64);
            let name = self.name_at(entry.saturating_add(HINT_SIZE));
            (slot, name.unwrap_or_default())
        })
    }

    /// The name under which the DLL was linked. One that exports nothing has none.
    pub fn own_name(&self) -> Option<&'a str> {
        self.name_at(self.export_table()?.name_rva)
    }

    pub fn exported_names(&self) -> impl Iterator<Item = &'a str> {
        let table = self.export_table().unwrap_or_default();
        let pointers = self.bytes_at(table.name_pointer_rva).unwrap_or_default();
        let pointers = u32::records(pointers).take(table.number_of_name_pointers as usize);
        pointers.filter_map(|pointer| self.name_at(pointer))
    }

    /// The addresses of the 64-bit pointers that the loader adjusts, in order.
    pub fn relocated_addresses(&self) -> Vec<u64> {
        let Some(image) = self.image else {
            return Vec::new();
        };
        let table = self.table(DataDirectories::get_base_relocation_table);
        let directory = image.directories.get_base_relocation_table();
        let size = directory.map_or(0, |directory| directory.size as usize);

        let mut addresses = Vec::new();
        let mut rest = table.get(..size).unwrap_or(table);
        while let Ok(block) = rest.pread_with::<RelocationBlock>(0, LE)
            && block.size > 0
        {
            let page = image.base.wrapping_add(block.rva.into());
            for word in block.words().map_while(Result::ok) {
                if u16::from(word.reloc_type()) == IMAGE_REL_BASED_DIR64 {
                    addresses.push(page.wrapping_add(word.offset().into()));
                }
            }
            rest = rest.get(block.size as usize..).unwrap_or_default();
        }
        addresses.sort_unstable();
        addresses
    }

    fn export_table(&self) -> Option<ExportDirectoryTable> {
        let table = self.table(DataDirectories::get_export_table);
        table.pread_with(0, LE).ok()
    }

    /// The bytes from the start of a table on. They are empty if the file has no such table.
    fn table(&self, of: fn(&DataDirectories) -> Option<&DataDirectory>) -> &'a [u8] {
        let directory = self.image.as_ref().and_then(|image| of(&image.directories));
        let bytes = directory.and_then(|directory| self.bytes_at(directory.virtual_address));
        bytes.unwrap_or_default()
    }

    fn name_at(&self, relative: impl Into<u64>) -> Option<&'a str> {
        let rest = self.bytes_at(relative)?;
        let window = &rest[..rest.len().min(MAX_NAME_LENGTH)];
        str::from_utf8(window.c_string_at(0, "a name").ok()?).ok()
    }
}
