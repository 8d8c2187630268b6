//! Turns the addresses that a host passes to its runtime into names.

use foldhash::HashMap;
use object::read::elf::Sym;

use super::wrappers::{BundlePlace, Wrappers};
use crate::base::bytes::{Allowance, Fields, Parsed};
use crate::base::elf::{AddressSpace, LE, Pointer, Symbol};
use crate::base::names::{Interner, NameId};
use crate::model::{HostAddress, Registration, VariableKind};

/// One registration, as addresses.
pub struct Call {
    pub wrapper: u64,
    pub handle: Pointer,
    /// The address of the name that it has in the device image.
    pub name: u64,
    /// `None` for a kernel.
    pub variable: Option<VariableKind>,
}

struct Resolver<'a> {
    memory: &'a AddressSpace<'a>,
    /// The symbols that other binaries can see, by address.
    exports: HashMap<u64, &'a Symbol>,
    names: &'a Interner,
    allowance: Allowance,
}

pub fn resolve(
    calls: &[Call],
    wrappers: &Wrappers,
    memory: &AddressSpace,
    names: &Interner,
) -> Parsed<Vec<Registration<BundlePlace>>> {
    let mut resolver = Resolver::new(memory, names);
    let mut registrations = Vec::with_capacity(calls.len());
    for call in calls {
        let wrapper = wrappers[&call.wrapper];
        registrations.push(Registration {
            platform: wrapper.platform,
            name: resolver.string_at(call.name)?,
            variable: call.variable,
            address: resolver.host_address(call.handle)?,
            bundle: wrapper.bundle,
        });
    }
    Ok(registrations)
}

impl<'a> Resolver<'a> {
    fn new(memory: &'a AddressSpace, names: &'a Interner) -> Self {
        let mut exports = HashMap::default();
        for symbol in memory.symbols.iter() {
            if !symbol.is_undefined(LE) && !symbol.is_local() {
                exports.insert(symbol.st_value(LE), symbol);
            }
        }

        Self {
            memory,
            exports,
            names,
            allowance: Allowance::for_size(memory.file_size()),
        }
    }

    fn host_address(&mut self, handle: Pointer) -> Parsed<HostAddress> {
        let symbols = &self.memory.symbols;
        let (offset, symbol) = match handle {
            Pointer::Address(offset) => (offset, self.exports.get(&offset).copied()),
            Pointer::Symbol(index) => {
                let symbol = symbols.get(index)?;
                (symbol.st_value(LE), Some(symbol))
            }
        };

        let symbol = match symbol {
            Some(symbol) => Some(self.intern(symbols.name(symbol)?)?),
            None => None,
        };
        Ok(HostAddress {
            offset,
            symbol,
            is_preemptible: matches!(handle, Pointer::Symbol(_)),
        })
    }

    fn string_at(&mut self, address: u64) -> Parsed<NameId> {
        let bytes = self.memory.bytes(address).unwrap_or_default();
        self.intern(bytes.c_string_at(0, "a registered name")?)
    }

    fn intern(&mut self, name: &[u8]) -> Parsed<NameId> {
        self.allowance.spend(name.len())?;
        Ok(self.names.intern(name))
    }
}
