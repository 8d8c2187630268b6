//! Recovers what a host binary registers with the GPU runtime, without running it.

mod constructors;
mod entry_table;
mod linkage;
mod machine;
mod registrations;
mod runtime_call;
mod wrappers;

use foldhash::HashSet;

pub use self::wrappers::BundlePlace;
use crate::bytes::mapping::Mapping;
use crate::bytes::{Parsed, unsupported};
use crate::elf::{AddressSpace, Elf, Prefix};
use crate::model::{Linkage, Registration};
use crate::names::Interner;

#[derive(Default)]
pub struct Recovered {
    pub linkage: Linkage,
    pub registrations: Vec<Registration<BundlePlace>>,
    /// The bundles that no constructor was seen to register.
    pub unreached: Vec<BundlePlace>,
    /// Why there may be more registrations.
    pub gap: Option<String>,
}

/// `mapping` is the one that holds `data`, if any.
pub fn read(data: &[u8], mapping: Option<&Mapping>, names: &Interner) -> Recovered {
    recover(data, mapping, names).unwrap_or_else(|fault| Recovered {
        gap: Some(fault.cause),
        ..Recovered::default()
    })
}

fn recover(data: &[u8], mapping: Option<&Mapping>, names: &Interner) -> Parsed<Recovered> {
    if !Prefix::of(data).is_some_and(|prefix| prefix.is_x86_64()) {
        return unsupported("the host code is not x86-64 ELF");
    }
    let elf = Elf::parse(data)?;
    if elf.is_relocatable() {
        return unsupported("the host code is not linked yet");
    }

    let memory = AddressSpace::new(&elf)?;
    let wrappers = wrappers::read(&elf, &memory)?;
    if wrappers.is_empty() {
        return unsupported("the host code has no table of its bundles");
    }
    let trace = constructors::trace(&elf, &memory, &wrappers, mapping)?;

    let mut unreached: HashSet<_> = wrappers.values().map(|wrapper| wrapper.bundle).collect();
    for address in &trace.registered_wrappers {
        unreached.remove(&wrappers[address].bundle);
    }
    Ok(Recovered {
        linkage: linkage::read(&elf, &memory.symbols)?,
        registrations: registrations::resolve(&trace.calls, &wrappers, &memory, names)?,
        unreached: unreached.into_iter().collect(),
        gap: trace.gap.map(String::from),
    })
}
