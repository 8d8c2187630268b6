//! What a host binary tells the runtime when it starts.

use foldhash::HashMap;

use super::{BundleId, NodeId, Platform, VariableKind};
use crate::names::NameId;

pub struct Host {
    pub node: NodeId,
    pub linkage: Linkage,
    /// In the order that they run. Each one is certain.
    pub registrations: Vec<(Registration, BundleId)>,
    /// Why there may be more of them.
    pub gap: Option<String>,
}

/// What decides whether two binaries can end up sharing a symbol.
#[derive(Debug, Clone, Default)]
pub struct Linkage {
    pub soname: Option<Box<[u8]>>,
    /// Its file's name, if that names a runtime's version, without the version: `libdemo_rocm.so`.
    pub variant_of: Option<String>,
    pub is_executable: bool,
    /// A shared library that registers with a runtime outside itself, where others can ask about it.
    pub is_library: bool,
    /// Python opens its modules with `RTLD_LOCAL`.
    pub is_python_module: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Registration {
    pub platform: Platform,
    /// The name in the device image.
    pub name: NameId,
    /// `None` for a kernel.
    pub variable: Option<VariableKind>,
    pub address: HostAddress,
}

/// A runtime keys its tables by this, never by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HostAddress {
    /// In the file's own address space; 0 if another file defines it.
    pub offset: u64,
    /// The dynamic symbol at that address.
    pub symbol: Option<NameId>,
    /// Reached through the symbol, so another binary's definition may take its place.
    pub is_preemptible: bool,
}

/// One registration of a handle.
#[derive(Clone, Copy)]
pub struct Registered<'a> {
    pub host: &'a Host,
    pub name: NameId,
    pub bundle: BundleId,
}

/// The registrations of each address that has several, within a host or across hosts that can meet.
pub fn shared_handles(
    hosts: &[Host],
    is_wanted: impl Fn(&Registration) -> bool,
) -> Vec<Vec<Registered<'_>>> {
    let mut handles: Vec<Vec<Registered>> = Vec::new();
    let mut exported = HashMap::<NameId, Vec<usize>>::default();
    for host in hosts {
        let mut own = HashMap::<HostAddress, usize>::default();
        for &(Registration { name, address, .. }, bundle) in host
            .registrations
            .iter()
            .filter(|entry| is_wanted(&entry.0))
        {
            let index = *own.entry(address).or_insert_with(|| {
                let sharers = address
                    .symbol
                    .filter(|_| address.is_preemptible)
                    .map(|symbol| exported.entry(symbol).or_default());
                let can_join = |&index: &usize| {
                    handles[index]
                        .iter()
                        .all(|other| other.host.linkage.can_meet(&host.linkage))
                };
                let joined = sharers
                    .iter()
                    .flat_map(|sharers| sharers.iter().copied())
                    .find(can_join);
                joined.unwrap_or_else(|| {
                    sharers
                        .into_iter()
                        .for_each(|sharers| sharers.push(handles.len()));
                    handles.len()
                })
            });
            if index == handles.len() {
                handles.push(Vec::new());
            }
            handles[index].push(Registered { host, name, bundle });
        }
    }
    handles.retain(|handle| handle.len() > 1);
    handles
}

impl Linkage {
    /// Whether both could be in the same symbol scope of one process.
    pub fn can_meet(&self, other: &Self) -> bool {
        let is_alone = |linkage: &Self| linkage.is_executable || linkage.is_python_module;
        let same_library = self.soname.is_some() && self.soname == other.soname
            || self.variant_of.is_some() && self.variant_of == other.variant_of;
        !(same_library || is_alone(self) && is_alone(other))
    }
}
