//! Turns the addresses that a host passes to its runtime into names.

use super::file::{HostFile, Pointer};
use super::wrappers::{BundlePlace, Wrappers};
use crate::base::bytes::{Allowance, Fields, Parsed, malformed};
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
    file: &'a dyn HostFile,
    names: &'a Interner,
    allowance: Allowance,
}

pub fn resolve(
    calls: &[Call],
    wrappers: &Wrappers,
    file: &dyn HostFile,
    names: &Interner,
) -> Parsed<Vec<Registration<BundlePlace>>> {
    let mut resolver = Resolver {
        file,
        names,
        allowance: Allowance::for_size(file.data().len()),
    };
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

impl Resolver<'_> {
    fn host_address(&mut self, handle: Pointer) -> Parsed<HostAddress> {
        let symbol = self.file.symbol(handle);
        let offset = match (handle, &symbol) {
            (Pointer::Address(offset), _) => offset,
            (Pointer::Symbol(_), Some(symbol)) => symbol.address,
            (Pointer::Symbol(_), None) => return malformed("a registered symbol does not exist"),
        };

        let symbol = symbol.map(|symbol| self.intern(symbol.name)).transpose()?;
        Ok(HostAddress {
            offset,
            symbol,
            is_preemptible: matches!(handle, Pointer::Symbol(_)),
        })
    }

    fn string_at(&mut self, address: u64) -> Parsed<NameId> {
        let bytes = self.file.bytes(address).unwrap_or_default();
        self.intern(bytes.c_string_at(0, "a registered name")?)
    }

    fn intern(&mut self, name: &[u8]) -> Parsed<NameId> {
        self.allowance.spend(name.len())?;
        Ok(self.names.intern(name))
    }
}
