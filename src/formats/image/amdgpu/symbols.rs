//! Sorts the symbols of a code object by what they are.

use foldhash::{HashMap, HashSet};
use object::elf::{SHF_WRITE, SHT_DYNSYM, SHT_SYMTAB, STT_FUNC, STT_OBJECT, SymbolType};
use object::read::elf::{Rela, SectionHeader, Sym};

use crate::base::bytes::Parsed;
use crate::base::elf::{Definition, Elf, LE, Symbols};
use crate::formats::image::Sink;
use crate::formats::image::managed::{self, ManagedStorage};
use crate::formats::image::sink::NewVariable;
use crate::model::VariableKind;

/// The type of a kernel's symbol in version 2.
const STT_AMDGPU_HSA_KERNEL: SymbolType = SymbolType(10);
/// What a descriptor's name has after that of its kernel.
pub const DESCRIPTOR_SUFFIX: &str = ".kd";

/// The symbols that kernels are made of.
pub struct KernelSymbols<'a> {
    pub table: Symbols<'a>,
    pub descriptors: Vec<KernelSymbol<'a>>,
    pub v2_kernels: Vec<KernelSymbol<'a>>,
    /// The code of kernels, and that of other functions.
    pub functions: Vec<Definition<'a>>,
    /// The constants that only the object's own code can name, by address.
    pub private_tables: HashMap<u64, Definition<'a>>,
}

pub struct KernelSymbol<'a> {
    /// The name of the kernel, with no suffix.
    pub name: &'a [u8],
    pub definition: Definition<'a>,
}

/// Adds the variables and imports to `sink`, and returns the rest.
pub fn read<'a>(elf: &Elf<'a>, sink: &mut Sink) -> Parsed<KernelSymbols<'a>> {
    let mut table = Symbols::of(elf, SHT_SYMTAB)?;
    if table.is_empty() {
        table = Symbols::of(elf, SHT_DYNSYM)?;
        sink.contents.is_stripped = true;
    }
    table.expect_whole()?;
    let mut sorted = KernelSymbols {
        table,
        descriptors: Vec::new(),
        v2_kernels: Vec::new(),
        functions: Vec::new(),
        private_tables: HashMap::default(),
    };

    let used_imports = used_imports(elf, sink)?;
    let mut managed = ManagedStorage::default();
    for (index, symbol) in sorted.table.enumerate() {
        if let Some(definition) = sorted.table.definition(index, symbol)? {
            sorted.add(definition, &mut managed, sink)?;
        } else if symbol.is_undefined(LE) {
            let name = sorted.table.name(symbol)?;
            sink.add_import(name, used_imports.contains(name))?;
        }
    }

    managed.fold_into(sink);
    Ok(sorted)
}

impl<'a> KernelSymbols<'a> {
    fn add(
        &mut self,
        definition: Definition<'a>,
        managed: &mut ManagedStorage,
        sink: &mut Sink,
    ) -> Parsed<()> {
        // Names are most of a large library, so those of functions are not read here.
        let kind = definition.symbol.st_type();
        if kind == STT_FUNC {
            self.functions.push(definition);
        }
        if kind != STT_OBJECT && kind != STT_AMDGPU_HSA_KERNEL {
            return Ok(());
        }

        let name = self.table.name(definition.symbol)?;
        sink.allowance.spend(name.len())?;
        if kind == STT_AMDGPU_HSA_KERNEL {
            self.v2_kernels.push(KernelSymbol { name, definition });
        } else if let Some(name) = name.strip_suffix(DESCRIPTOR_SUFFIX.as_bytes()) {
            self.descriptors.push(KernelSymbol { name, definition });
        } else if let Some(pointer) = managed::pointer_name(name) {
            managed.add(pointer, Some(definition.size()), sink)?;
        } else {
            self.add_variable(name, definition, sink)?;
        }
        Ok(())
    }

    fn add_variable(
        &mut self,
        name: &[u8],
        definition: Definition<'a>,
        sink: &mut Sink,
    ) -> Parsed<()> {
        let is_local = definition.symbol.is_local();
        let kind = if definition.section.sh_flags(LE).contains(SHF_WRITE) {
            VariableKind::Global
        } else {
            VariableKind::Constant
        };

        // Strings are left out, since those of assertions hold paths.
        if is_local && kind == VariableKind::Constant && !name.starts_with(b".str") {
            self.private_tables.insert(definition.address(), definition);
        }
        sink.add_variable(NewVariable {
            name,
            size: Some(definition.size()),
            kind,
            is_visible: !is_local,
        })
    }
}

/// The undefined symbols that dynamic relocations use. The loader needs just these, weak or not.
fn used_imports<'a>(elf: &Elf<'a>, sink: &mut Sink) -> Parsed<HashSet<&'a [u8]>> {
    let relocations = elf.dynamic_relocations()?.into_iter();
    let indexes: HashSet<_> = relocations
        .filter_map(|relocation| relocation.symbol(LE, false))
        .collect();

    let symbols = Symbols::of(elf, SHT_DYNSYM)?;
    let mut names = HashSet::default();
    for index in indexes {
        let symbol = symbols.get(index)?;
        if symbol.is_undefined(LE) {
            let name = symbols.name(symbol)?;
            sink.allowance.spend(name.len())?;
            names.insert(name);
        }
    }
    Ok(names)
}
