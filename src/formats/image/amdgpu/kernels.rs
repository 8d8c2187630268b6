//! Puts each kernel together from its descriptor and its code.

use foldhash::{HashMap, HashSet};
use object::read::elf::Sym;

use super::descriptor::{KernelCodeHeader, KernelDescriptor};
use super::shell;
use super::symbols::{KernelSymbol, KernelSymbols};
use crate::base::bytes::{Fields, Layout, Parsed};
use crate::base::elf::{Definition, Elf};
use crate::base::facts::amd::{Encoding, Processor};
use crate::base::fingerprint::amd::{Dependency, Hasher, KernelCode};
use crate::base::names::NameId;
use crate::base::target::amd::Isa;
use crate::formats::image::Sink;
use crate::model::Kernel;

struct Reader<'a> {
    elf: &'a Elf<'a>,
    processor: Option<&'static Processor>,
    index: Index<'a>,
    /// These two are `None` if no rule will look at the code, or the processor is unknown.
    encoding: Option<Encoding>,
    hasher: Option<Hasher>,
    /// The indexes of the kernels that call functions.
    callers: Vec<usize>,
}

/// What kernels can refer to. A function leaves once a descriptor has claimed it as its code.
struct Index<'a> {
    elf: &'a Elf<'a>,
    symbols: &'a KernelSymbols<'a>,
    /// It is empty in an object that is not linked, which has no addresses yet.
    by_address: HashMap<u64, Definition<'a>>,
    /// The addresses of several functions. An empty one has the address of the next.
    shared_addresses: HashSet<u64>,
    /// The functions at those addresses that are not empty, by name.
    sharing: HashMap<NameId, Definition<'a>>,
    /// It is empty in a linked object with kernels, where the names would take most of the time.
    by_name: HashMap<NameId, Definition<'a>>,
}

/// Adds the kernels to `sink`, and the functions that other objects can link against.
pub fn read(elf: &Elf, symbols: &KernelSymbols, isa: &Isa, sink: &mut Sink) -> Parsed<()> {
    let encoding = isa.facts().map(|row| row.encoding);
    let encoding = encoding.filter(|_| sink.wanted.checks);
    let mut reader = Reader {
        elf,
        processor: isa.facts(),
        index: Index::of(elf, symbols, sink)?,
        encoding,
        hasher: encoding.map(Hasher::new),
        callers: Vec::new(),
    };

    sink.contents
        .kernels
        .reserve_exact(symbols.descriptors.len());
    for kernel in &symbols.v2_kernels {
        reader.read_v2_kernel(kernel, sink)?;
    }
    // All names come first, since reading code pushes the table of names out of the CPU's cache.
    let names = symbols.descriptors.iter().map(|it| sink.intern(it.name));
    let names = names.collect::<Parsed<Vec<NameId>>>()?;
    for (descriptor, name) in symbols.descriptors.iter().zip(names) {
        reader.read_kernel(descriptor, name, sink)?;
    }
    sink.mark_callers(reader.callers);

    for (name, function) in reader.index.by_name {
        if !function.symbol.is_local() {
            sink.contents.exports.push(name);
        }
    }
    Ok(())
}

impl<'a> Index<'a> {
    fn of(elf: &'a Elf, symbols: &'a KernelSymbols, sink: &mut Sink) -> Parsed<Self> {
        let mut index = Self {
            elf,
            symbols,
            by_address: HashMap::default(),
            shared_addresses: HashSet::default(),
            sharing: HashMap::default(),
            by_name: HashMap::default(),
        };
        if !elf.is_relocatable() {
            index.add_addresses(sink)?;
        }

        if elf.is_relocatable() || symbols.descriptors.is_empty() {
            for &function in &symbols.functions {
                let name = sink.intern(symbols.table.name(function.symbol)?)?;
                index.by_name.insert(name, function);
            }
        }
        Ok(index)
    }

    fn add_addresses(&mut self, sink: &mut Sink) -> Parsed<()> {
        let functions = &self.symbols.functions;
        self.by_address.reserve(functions.len());
        for &function in functions {
            if self
                .by_address
                .insert(function.address(), function)
                .is_some()
            {
                self.shared_addresses.insert(function.address());
            }
        }

        for &function in functions {
            if function.size() > 0 && self.shared_addresses.contains(&function.address()) {
                let name = sink.intern(self.symbols.table.name(function.symbol)?)?;
                self.by_address.insert(function.address(), function);
                self.sharing.insert(name, function);
            }
        }
        Ok(())
    }

    /// Takes out the function that is the code of a kernel.
    fn claim(&mut self, name: NameId, address: u64) -> Option<Definition<'a>> {
        if self.shared_addresses.contains(&address) {
            let function = self.sharing.remove(&name)?;
            self.by_address.remove(&address);
            return Some(function);
        }

        let linked = self.by_address.remove(&address);
        linked.or_else(|| self.by_name.remove(&name))
    }

    fn dependency_at(&self, address: u64) -> Option<Dependency<'a>> {
        if self.elf.is_relocatable() {
            return None;
        }
        if let Some(function) = self.by_address.get(&address) {
            return function.contents(self.elf).ok().map(Dependency::Function);
        }
        let table = self.symbols.private_tables.get(&address)?;
        table.contents(self.elf).ok().map(Dependency::Table)
    }
}

impl Reader<'_> {
    fn read_kernel(&mut self, symbol: &KernelSymbol, name: NameId, sink: &mut Sink) -> Parsed<()> {
        let contents = symbol.definition.contents(self.elf)?;
        let descriptor: KernelDescriptor = contents.read_at(0, "a kernel descriptor")?;
        let distance = descriptor.kernel_code_entry_byte_offset;
        let address = symbol.definition.address().wrapping_add_signed(distance);

        let code = match self.index.claim(name, address) {
            Some(function) => function.contents(self.elf)?,
            None => &[],
        };

        let kernel = Kernel {
            resources: Some(descriptor.resources(self.processor)),
            argument_bytes: Some(descriptor.kernarg_size),
            wave_size: Some(descriptor.wave_size()),
            ..sink.kernel_with_code(name, code)?
        };
        self.add(kernel, address, code, sink)
    }

    fn read_v2_kernel(&mut self, symbol: &KernelSymbol, sink: &mut Sink) -> Parsed<()> {
        let header_size = KernelCodeHeader::stored_size();
        let size = symbol.definition.size().max(header_size as u64);
        let contents = symbol.definition.first_bytes(self.elf, size)?;
        let header: KernelCodeHeader = contents.read_at(0, "a kernel's header")?;
        let code = &contents[header_size..];

        let kernel = Kernel {
            resources: Some(header.resources(self.processor)),
            argument_bytes: Some(header.kernarg_segment_byte_size as u32),
            wave_size: Some(header.wave_size()),
            ..sink.new_kernel(symbol.name, code)?
        };
        let address = symbol.definition.address().wrapping_add(header_size as u64);
        self.add(kernel, address, code, sink)
    }

    /// Adds the kernel, whose code is at `address`, with its fingerprint.
    fn add(
        &mut self,
        mut kernel: Kernel,
        address: u64,
        bytes: &[u8],
        sink: &mut Sink,
    ) -> Parsed<()> {
        if let Some(hasher) = &mut self.hasher {
            let code = KernelCode {
                address,
                bytes,
                shared_memory: kernel.shared_memory().unwrap_or(0),
            };
            let dependency_at = |address| self.index.dependency_at(address);
            let hashed = hasher.hash(&code, dependency_at, &mut sink.allowance)?;

            kernel.fingerprint = hashed.fingerprint;
            if hashed.calls_functions {
                self.callers.push(sink.contents.kernels.len());
            }
        }

        // Hashing has brought the code into the CPU's cache, which makes these checks cheap.
        sink.expect_dense(bytes)?;
        if let Some(encoding) = self.encoding {
            kernel.is_empty_shell = shell::is_empty_shell(bytes, encoding);
        }
        sink.add_kernel(kernel);
        Ok(())
    }
}
