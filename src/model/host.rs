//! What a host binary tells the runtime when it starts.

use super::{BundleId, GroupId, NodeId, VariableKind};
use crate::base::facts::Platform;
use crate::base::names::NameId;

/// An executable or library for the CPU that carries device code.
pub struct Host {
    pub node: NodeId,
    pub linkage: Linkage,
    /// The registrations that it certainly makes, in the order that they run.
    pub registrations: Vec<Registration<BundleId>>,
    /// Why there may be more of them.
    pub doubt: Option<String>,
}

/// What decides whether two binaries can end up sharing a symbol.
#[derive(Debug, Clone, Default)]
pub struct Linkage {
    /// The CPU that it is for, as its file's header numbers it.
    pub machine: u16,
    pub soname: Option<Box<[u8]>>,
    /// The libraries that it links, in order.
    pub needed: Vec<String>,
    /// The kernels that it launches through a stub that another file has to define.
    pub imported_kernels: Vec<NameId>,
    /// It finds the runtime that it links in its own package, or through its own search path.
    pub brings_runtime: bool,
    /// The group of its file, if that has one build of a library for each toolkit.
    pub toolkit_group: Option<GroupId>,
    /// Of packages that cannot be installed together, the installation that it is in.
    pub installation: Option<usize>,
    pub is_executable: bool,
    /// It is a shared library that registers with a runtime outside itself, where others can ask
    /// about it.
    pub is_library: bool,
    /// Python opens its modules with `RTLD_LOCAL`.
    pub is_python_module: bool,
}

/// A call that ties an address in the host to a kernel or variable in a bundle. `B` names the bundle.
#[derive(Debug, Clone, Copy)]
pub struct Registration<B> {
    pub platform: Platform,
    /// The name in the device image.
    pub name: NameId,
    /// `None` for a kernel.
    pub variable: Option<VariableKind>,
    pub address: HostAddress,
    pub bundle: B,
}

/// The handle of a kernel or variable. A runtime keys its tables by this, never by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct HostAddress {
    /// The address in the file's own address space, which is 0 if another file defines it.
    pub offset: u64,
    /// The dynamic symbol at that address.
    pub symbol: Option<NameId>,
    /// It is reached through the symbol, so another binary's definition may take its place.
    pub is_preemptible: bool,
}

impl Host {
    /// The first registration of each handle. A runtime ignores the others.
    pub fn effective_registrations(&self) -> impl Iterator<Item = &Registration<BundleId>> {
        let mut handles = foldhash::HashSet::default();
        self.registrations
            .iter()
            .filter(move |registration| handles.insert(registration.address))
    }
}

impl<B> Registration<B> {
    pub fn with_bundle(&self, bundle: BundleId) -> Registration<BundleId> {
        let Self {
            platform,
            name,
            variable,
            address,
            ..
        } = *self;
        Registration {
            platform,
            name,
            variable,
            address,
            bundle,
        }
    }
}

impl HostAddress {
    /// The symbol through which another binary can share this handle.
    pub fn shared_symbol(&self) -> Option<NameId> {
        if self.is_preemptible {
            self.symbol
        } else {
            None
        }
    }
}

impl Linkage {
    /// Whether its symbols are in a scope that no other program or Python module shares.
    pub fn has_own_scope(&self) -> bool {
        self.is_executable || self.is_python_module
    }
}
