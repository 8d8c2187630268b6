//! A symbol table, with the names and the bytes of its symbols.

use object::SymbolIndex;
use object::elf::{SectionType, Sym64};
use object::read::elf::{SectionHeader, SectionTable, Sym, SymbolTable};

use super::{Elf, Header, LE, Section};
use crate::base::bytes::{Fields, Parsed, Reading, is_zeros, malformed};

pub type Symbol = Sym64<LE>;

pub struct Symbols<'a> {
    table: SymbolTable<'a, Header>,
    names: &'a [u8],
    sections: SectionTable<'a, Header>,
}

/// A symbol together with the section that holds it.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub symbol: &'a Symbol,
    pub section: &'a Section,
    pub section_index: usize,
}

impl<'a> Symbols<'a> {
    /// The table of this type, which is empty if the file has none.
    pub fn of(elf: &Elf<'a>, kind: SectionType) -> Parsed<Self> {
        let sections = elf.sections;
        let table = sections.symbols(LE, elf.data, kind);
        let table = table.reading("the ELF symbols")?;
        let names = match sections.section(table.string_section()) {
            Ok(section) => elf.bytes(section)?,
            Err(_) => &[],
        };
        Ok(Self {
            table,
            names,
            sections,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    /// Fails if a symbol is zeroed, as only the first may be.
    pub fn expect_whole(&self) -> Parsed<()> {
        if self.iter().any(|symbol| is_zeros(object::bytes_of(symbol))) {
            return malformed("a part of the ELF symbols is zeroed");
        }
        Ok(())
    }

    /// Leaves out the null symbol that starts every table.
    pub fn enumerate(&self) -> impl Iterator<Item = (SymbolIndex, &'a Symbol)> + use<'a> {
        self.table.enumerate().skip(1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a Symbol> + use<'a> {
        self.enumerate().map(|(_, symbol)| symbol)
    }

    /// The symbol that a relocation refers to.
    pub fn get(&self, index: SymbolIndex) -> Parsed<&'a Symbol> {
        self.table.symbol(index).reading("a relocation's symbol")
    }

    #[inline]
    pub fn name(&self, symbol: &Symbol) -> Parsed<&'a [u8]> {
        self.names
            .c_string_at(symbol.st_name(LE), "the name of a symbol")
    }

    /// `None` for a symbol that is undefined or absolute.
    #[inline]
    pub fn definition(
        &self,
        index: SymbolIndex,
        symbol: &'a Symbol,
    ) -> Parsed<Option<Definition<'a>>> {
        const WHAT: &str = "a symbol's section";
        let section_index = self.table.symbol_section(LE, symbol, index);
        let Some(section_index) = section_index.reading(WHAT)? else {
            return Ok(None);
        };

        Ok(Some(Definition {
            symbol,
            section: self.sections.section(section_index).reading(WHAT)?,
            section_index: section_index.0,
        }))
    }
}

impl<'a> Definition<'a> {
    pub fn address(&self) -> u64 {
        self.symbol.st_value(LE)
    }

    pub fn size(&self) -> u64 {
        self.symbol.st_size(LE)
    }

    /// The bytes that the symbol names.
    pub fn contents(&self, elf: &Elf<'a>) -> Parsed<&'a [u8]> {
        self.first_bytes(elf, self.size())
    }

    /// So many bytes from the symbol's address on, whatever size the symbol has.
    pub fn first_bytes(&self, elf: &Elf<'a>, size: u64) -> Parsed<&'a [u8]> {
        let offset = self.address().wrapping_sub(self.section.sh_addr(LE));
        let section = elf.bytes(self.section)?;
        section.bytes_at(offset, size, "the contents of a symbol")
    }
}
