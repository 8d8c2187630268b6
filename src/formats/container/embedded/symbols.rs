//! Names the items in a host file after the symbols that hold them.

use std::borrow::Cow;

use object::read::{ExportTarget, File, Section};
use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::base::bytes::Length;
use crate::base::names;
use crate::formats::container::Child;

/// The prefixes of names that a compiler or a linker made up.
const GENERATED_PREFIXES: &[&[u8]] = &[b".", b"$", b"??_C@", b"anon."];
/// What marks the end of one item, and so may have the address of the next.
const END_SUFFIXES: &[&[u8]] = &[b"_end", b"_size", b"_stop"];

struct Symbol<'a> {
    name: Cow<'a, [u8]>,
    /// Where it is in the file.
    offset: usize,
    /// It is 0 if the file does not say.
    size: usize,
}

/// `items` are in the order of their offsets. Those in no symbol keep their labels.
pub fn name(data: &[u8], items: &mut [Child]) {
    if items.is_empty() {
        return;
    }
    let Ok(file) = File::parse(data) else {
        return;
    };

    let mut symbols = symbols_of(&file);
    if file.format() == BinaryFormat::Pe {
        symbols.extend(exports_of(&file));
    }
    symbols.retain(Symbol::is_meaningful);
    symbols.sort_by_key(|symbol| (symbol.offset, symbol.size));

    for item in items {
        let start = item.extent.range.start;
        let earlier = &symbols[..symbols.partition_point(|symbol| symbol.offset <= start)];
        if let Some(label) = earlier.last().and_then(|symbol| symbol.label_at(start)) {
            item.label = label;
        }
    }
}

impl Symbol<'_> {
    fn is_meaningful(&self) -> bool {
        let name = &self.name;
        let mut prefixes = GENERATED_PREFIXES.iter();
        let is_generated = prefixes.any(|prefix| name.starts_with(prefix));
        let is_end = self.size == 0 && END_SUFFIXES.iter().any(|end| name.ends_with(end));
        !name.is_empty() && !is_generated && !is_end
    }

    /// `None` if the symbol ends before `offset`.
    fn label_at(&self, offset: usize) -> Option<String> {
        let name = String::from_utf8_lossy(&self.name);
        let name = names::demangle(&name).unwrap_or_else(|| name.into());
        match offset - self.offset {
            0 => Some(name),
            distance if distance < self.size => Some(format!("{name}+{distance:#x}")),
            _ => None,
        }
    }
}

fn symbols_of<'a>(file: &File<'a>) -> Vec<Symbol<'a>> {
    let mut symbols = Vec::new();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        if matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Unknown)
            && let Some(index) = symbol.section_index()
            && let Ok(section) = file.section_by_index(index)
            && let Some(offset) = file_offset(&section, symbol.address())
            && let Ok(name) = symbol.name_bytes()
        {
            symbols.push(Symbol {
                name: name.into(),
                offset,
                size: symbol.size().to_usize(),
            });
        }
    }
    symbols
}

/// A linked Windows file has no symbols but these.
fn exports_of<'a>(file: &File<'a>) -> Vec<Symbol<'a>> {
    let mut symbols = Vec::new();
    for export in file.exports().into_iter().flatten().flatten() {
        if let ExportTarget::Address { address } = export.target()
            && let Some(offset) = file
                .sections()
                .find_map(|section| file_offset(&section, address))
            && let Some(name) = export.into_name().into_name()
        {
            symbols.push(Symbol {
                name,
                offset,
                size: 0,
            });
        }
    }
    symbols
}

/// `None` if the section does not hold the byte at `address`.
fn file_offset(section: &Section, address: u64) -> Option<usize> {
    let (start, size) = section.file_range()?;
    let distance = address.checked_sub(section.address())?;
    (distance < size).then(|| start.saturating_add(distance).to_usize())
}
