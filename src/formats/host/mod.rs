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
use crate::base::bytes::mapping::Mapping;
use crate::base::bytes::{Fault, Parsed, unsupported};
use crate::base::elf::{AddressSpace, Elf, Prefix};
use crate::base::names::Interner;
use crate::base::wording::{agree, count};
use crate::model::{Linkage, Registration};

/// What was learnt about one host binary.
#[derive(Default)]
pub struct Recovered {
    pub linkage: Linkage,
    pub registrations: Vec<Registration<BundlePlace>>,
    /// The bundles that no constructor was seen to register.
    pub unreached: Vec<BundlePlace>,
    /// Why there may be more registrations.
    pub gap: Option<String>,
    /// How many of the bundles that it names are not there.
    lost_bundles: usize,
}

impl Recovered {
    /// The damage that only the host code shows.
    pub fn fault(&self) -> Option<Fault> {
        (self.lost_bundles > 0).then(|| {
            Fault::malformed(format!(
                "{} that the host code registers {} removed or zeroed",
                count(self.lost_bundles, "bundle"),
                agree(self.lost_bundles, "is", "are")
            ))
        })
    }
}

/// `mapping` is the one that holds `data`, if any.
pub fn read(data: &[u8], mapping: Option<&Mapping>, names: &Interner) -> Recovered {
    let mut recovered = Recovered::default();
    if let Err(fault) = recover(data, mapping, names, &mut recovered) {
        recovered.gap = Some(fault.cause);
    }
    recovered
}

/// What was learnt before an error stays in `recovered`.
fn recover(
    data: &[u8],
    mapping: Option<&Mapping>,
    names: &Interner,
    recovered: &mut Recovered,
) -> Parsed<()> {
    const OTHER_HOST: &str = "the host code is not x86-64 ELF";

    let Some(prefix) = Prefix::of(data).filter(|prefix| !prefix.is_32_bit()) else {
        return unsupported(OTHER_HOST);
    };
    let elf = Elf::parse(data)?;
    if elf.is_relocatable() {
        return unsupported("the host code is not linked yet");
    }

    let memory = AddressSpace::new(&elf)?;
    let wrappers = wrappers::read(&elf, &memory)?;
    recovered.lost_bundles = wrappers::count_lost(&elf, &memory)?;
    recovered.linkage = linkage::read(&elf, &memory.symbols, names)?;
    if !prefix.is_x86_64() {
        return unsupported(OTHER_HOST);
    }
    if wrappers.is_empty() {
        return unsupported("the host code has no table of its bundles");
    }

    let trace = constructors::trace(&elf, &memory, &wrappers, mapping)?;
    let mut unreached: HashSet<_> = wrappers.values().map(|wrapper| wrapper.bundle).collect();
    for address in &trace.registered_wrappers {
        unreached.remove(&wrappers[address].bundle);
    }
    recovered.registrations = registrations::resolve(&trace.calls, &wrappers, &memory, names)?;
    recovered.unreached = unreached.into_iter().collect();
    recovered.gap = trace.gap.map(String::from);
    Ok(())
}
