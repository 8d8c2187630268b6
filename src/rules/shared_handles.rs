//! Finds the host addresses that are registered more than once.

use foldhash::HashMap;

use crate::model::{BundleId, Host, HostAddress, Registration};
use crate::names::NameId;

/// Far more hosts than share a symbol in one process. A cache can hold thousands of copies of a
/// library, and comparing each with all others would take quadratic time.
const MAX_COMPARED: usize = 64;

/// One registration of a handle.
#[derive(Clone, Copy)]
pub struct Registered<'a> {
    pub host: &'a Host,
    pub name: NameId,
    pub bundle: BundleId,
}

/// All registrations of one address, in order.
pub type Handle<'a> = Vec<Registered<'a>>;

#[derive(Default)]
struct Handles<'a> {
    list: Vec<Handle<'a>>,
    /// The indexes of the handles that each dynamic symbol names.
    exported: HashMap<NameId, Vec<usize>>,
}

/// The handles with several registrations, within a host or across hosts that can meet.
pub fn shared_handles(
    hosts: &[Host],
    is_wanted: impl Fn(&Registration<BundleId>) -> bool,
) -> Vec<Handle<'_>> {
    let mut handles = Handles::default();
    for host in hosts {
        let mut own = HashMap::<HostAddress, usize>::default();
        for registration in &host.registrations {
            if is_wanted(registration) {
                let Registration {
                    address,
                    name,
                    bundle,
                    ..
                } = *registration;
                let index = *own
                    .entry(address)
                    .or_insert_with(|| handles.index_for(host, address));
                handles.list[index].push(Registered { host, name, bundle });
            }
        }
    }

    handles.list.retain(|handle| handle.len() > 1);
    handles.list
}

impl Handles<'_> {
    /// The handle of an earlier host that takes the place of this address, or else a new one.
    fn index_for(&mut self, host: &Host, address: HostAddress) -> usize {
        let new_index = self.list.len();
        if let Some(symbol) = address.shared_symbol() {
            let namesakes = self.exported.entry(symbol).or_default();
            for &index in namesakes.iter().rev().take(MAX_COMPARED).rev() {
                let mut others = self.list[index].iter().rev().take(MAX_COMPARED);
                if others.all(|other| other.host.linkage.can_meet(&host.linkage)) {
                    return index;
                }
            }
            namesakes.push(new_index);
        }

        self.list.push(Vec::new());
        new_index
    }
}
