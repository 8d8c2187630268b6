//! NVIDIA cubins.

mod attributes;
mod header;
mod shell;
mod spills;
mod unlinked;

use foldhash::{HashMap, HashSet};
use object::elf::{SHT_SYMTAB, STT_FUNC, STT_OBJECT, SymbolType};
use object::read::elf::{FileHeader, SectionHeader, Sym};

use self::attributes::{Attributes, KernelKey};
use super::sink::NewVariable;
use super::{Format, Sink};
use crate::base::bytes::{Fields, Parsed};
use crate::base::elf::{Definition, Elf, Kind, LE, Section, Symbols};
use crate::base::facts::{Feature, cuda, nvidia};
use crate::base::fingerprint::nvidia::Hasher;
use crate::base::target::Target;
use crate::model::{Kernel, Stage, VariableKind};

pub const FORMAT: Format = Format {
    name: "cubin",
    extension: "cubin",
    sniff: |head| Kind::of(head) == Some(Kind::Cubin),
    read,
};

/// Bits of `st_other`.
const STO_CUDA_ENTRY: u8 = 0x10;
const STO_CUDA_MANAGED: u8 = 0x04;
/// The type of a variable that is not linked yet.
const STT_CUDA_OBJECT: SymbolType = SymbolType(13);

/// Sections that belong to a kernel, by the index of its code section.
type SectionsByKernel<'a> = HashMap<usize, &'a Section>;

struct Reader<'a> {
    elf: &'a Elf<'a>,
    sm: Option<u16>,
    attributes: Attributes,
    shared_memory: SectionsByKernel<'a>,
    literals: SectionsByKernel<'a>,
    /// `None` if no fingerprints are wanted, or none can be made.
    hasher: Option<Hasher>,
    /// The position of each kernel in the sink, by the index of its code section.
    kernels: HashMap<usize, usize>,
    /// The code sections that hold functions besides their kernel.
    calling_sections: Vec<usize>,
    /// The names of the local variables so far.
    local_names: HashSet<Vec<u8>>,
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    elf.expect_section_headers()?;
    expect_program_headers(&elf)?;
    let isa = header::isa(&elf)?;
    let symbols = Symbols::of(&elf, SHT_SYMTAB)?;
    symbols.expect_whole()?;

    let mut reader = Reader {
        elf: &elf,
        sm: isa.sm,
        attributes: Attributes::read(&elf, sink)?,
        shared_memory: sections_by_kernel(&elf, b".nv.shared."),
        literals: sections_by_kernel(&elf, b".nv.constant2."),
        hasher: None,
        kernels: HashMap::default(),
        calling_sections: Vec::new(),
        local_names: HashSet::default(),
    };
    if sink.wanted.checks
        && let Some(sm) = isa.sm
    {
        reader.hasher = Hasher::new(sm, &symbols, is_debug_build(&elf));
    }
    reader.read_symbols(&symbols, sink)?;
    sink.mark_callers(reader.callers());

    if elf.is_relocatable() {
        sink.contents.stage = Stage::Unlinked;
        sink.contents.loads_unlinked = unlinked::needs_no_linker(&elf);
    }
    let toolkit = header::toolkit_major(&elf).map(Feature::CubinToolkit);
    sink.contents.features.extend(toolkit);
    sink.contents.compiler = header::compiler(&elf);
    sink.contents.target = Some(Target::Nvidia(isa));
    Ok(())
}

/// The program headers come last in a cubin, so a cut shows there first.
fn expect_program_headers(elf: &Elf) -> Parsed<()> {
    let header = elf.header;
    let size = usize::from(header.e_phnum(LE)) * usize::from(header.e_phentsize(LE));
    let offset = header.e_phoff(LE);
    elf.data.range_at(offset, size, "the ELF segments")?;
    Ok(())
}

fn sections_by_kernel<'a>(elf: &Elf<'a>, prefix: &[u8]) -> SectionsByKernel<'a> {
    let mut sections = HashMap::default();
    for section in elf.sections.iter() {
        if elf.name_starts_with(section, prefix) {
            sections.insert(section.sh_info(LE) as usize, section);
        }
    }
    sections
}

fn is_debug_build(elf: &Elf) -> bool {
    let mut sections = elf.sections.iter();
    sections.any(|section| elf.name_starts_with(section, b".debug_info"))
}

impl Reader<'_> {
    fn read_symbols(&mut self, symbols: &Symbols, sink: &mut Sink) -> Parsed<()> {
        for (index, symbol) in symbols.enumerate() {
            if !matches!(symbol.st_type(), STT_FUNC | STT_OBJECT | STT_CUDA_OBJECT) {
                continue;
            }
            let name = symbols.name(symbol)?;
            sink.allowance.spend(name.len())?;

            let Some(definition) = symbols.definition(index, symbol)? else {
                if symbol.is_undefined(LE) && !name.starts_with(b".nv.") {
                    sink.add_import(name, !symbol.is_weak() && !cuda::driver_defines(name))?;
                }
                continue;
            };

            if symbol.st_type() != STT_FUNC {
                self.add_variable(name, definition, sink)?;
            } else if symbol.st_other().0 & STO_CUDA_ENTRY != 0 {
                let key = KernelKey {
                    symbol_index: index.0,
                    section_index: definition.section_index,
                };
                self.add_kernel(name, key, self.elf.bytes(definition.section)?, sink)?;
            } else if !symbol.is_local() {
                sink.add_export(name)?;
            } else if !name.starts_with(b"$__internal_") {
                // A kernel holds its own copy of each function that it calls. Those that ptxas
                // adds never vary.
                self.calling_sections.push(definition.section_index);
            }
        }
        Ok(())
    }

    fn add_kernel(
        &mut self,
        name: &[u8],
        key: KernelKey,
        code: &[u8],
        sink: &mut Sink,
    ) -> Parsed<()> {
        let shared_memory = self.shared_memory.get(&key.section_index);
        let shared_memory = shared_memory.map_or(0, |section| section.sh_size(LE) as u32);
        sink.expect_dense(code)?;
        let mut kernel = Kernel {
            argument_bytes: Some(self.attributes.argument_bytes(key)),
            resources: Some(self.attributes.resources(key, shared_memory)),
            wave_size: Some(nvidia::WARP_SIZE),
            ..sink.new_kernel(name, code)?
        };

        if let Some(hasher) = &self.hasher {
            let literals = match self.literals.get(&key.section_index) {
                Some(section) => self.elf.bytes(section)?,
                None => &[],
            };
            sink.allowance.spend(literals.len())?;
            kernel.fingerprint = hasher.hash(code, literals);
        }
        if sink.wanted.checks {
            kernel.is_empty_shell = shell::is_empty_shell(code, self.sm);
        }
        if sink.wanted.details {
            let sm = self.sm.unwrap_or_default();
            kernel.detail = Some(Box::new(self.attributes.detail(key, sm, code)));
        }

        let position = sink.add_kernel(kernel);
        self.kernels.insert(key.section_index, position);
        Ok(())
    }

    fn add_variable(&mut self, name: &[u8], definition: Definition, sink: &mut Sink) -> Parsed<()> {
        let is_managed = definition.symbol.st_other().0 & STO_CUDA_MANAGED != 0;
        let kind = match self.elf.name(definition.section) {
            _ if is_managed => VariableKind::Managed,
            b".nv.global" | b".nv.global.init" => VariableKind::Global,
            b".nv.constant3" => VariableKind::Constant,
            _ => return Ok(()),
        };

        // A link keeps each source file's private variables apart, even where they share a name.
        let is_visible = !definition.symbol.is_local() || self.local_names.insert(name.to_vec());
        sink.add_variable(NewVariable {
            name,
            size: Some(definition.size()),
            kind,
            is_visible,
        })
    }

    /// The positions of the kernels that call functions.
    fn callers(&self) -> Vec<usize> {
        let sections = self.calling_sections.iter();
        let positions = sections.filter_map(|section| self.kernels.get(section));
        positions.copied().collect()
    }
}
