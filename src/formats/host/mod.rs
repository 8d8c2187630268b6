//! Recovers what a host binary registers with the GPU runtime, without running it.
//!
//! `tracer` interprets the file's constructors on an abstract `machine`. What differs between
//! systems is in three places: `decoder` for the CPU, `convention` for calls, and `file` for ELF
//! and PE.

mod convention;
mod decoder;
mod entry_table;
mod file;
mod linkage;
mod machine;
mod registrations;
mod runtime_call;
mod tracer;
mod wrappers;

use foldhash::HashSet;

pub use self::wrappers::BundlePlace;
use crate::base::bytes::mapping::Mapping;
use crate::base::bytes::{Fault, Parsed, unsupported};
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
    pub doubt: Option<String>,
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
        recovered.doubt = Some(fault.cause);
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
    let file = &*file::open(data)?;
    let wrappers = wrappers::read(file)?;
    recovered.lost_bundles = wrappers::count_lost(file)?;
    recovered.linkage = file.linkage(names)?;
    let Some(convention) = file.convention() else {
        return unsupported(file::OTHER_CPU);
    };
    if wrappers.is_empty() {
        return unsupported("the host code has no table of its bundles");
    }

    let trace = tracer::trace(file, convention, &wrappers, mapping)?;
    let mut unreached: HashSet<_> = wrappers.values().map(|wrapper| wrapper.bundle).collect();
    for address in &trace.registered_wrappers {
        unreached.remove(&wrappers[address].bundle);
    }
    recovered.registrations = registrations::resolve(&trace.calls, &wrappers, file, names)?;
    recovered.unreached = unreached.into_iter().collect();
    recovered.doubt = trace.doubt.map(String::from);
    Ok(())
}
