//! Finds the host addresses that are registered more than once.

use foldhash::{HashMap, HashSet};

use crate::base::names::NameId;
use crate::model::{BundleId, GroupId, Host, HostAddress, Registration};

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
    /// By the CPU of their hosts, and their symbol.
    exported: HashMap<(u16, NameId), Namesakes<'a>>,
}

/// The handles that one dynamic symbol names. There are several if their hosts cannot all meet.
#[derive(Default)]
struct Namesakes<'a> {
    scopes: Vec<Scope<'a>>,
    /// How many of the scopes have refused each kind of host. A cache can hold thousands of copies
    /// of a library, and asking every scope about each would take quadratic time.
    refusals: HashMap<HostKind<'a>, usize>,
}

/// What decides whether a host can be in the same symbol scope of a process as another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct HostKind<'a> {
    soname: Option<&'a [u8]>,
    toolkit_group: Option<GroupId>,
    installation: Option<usize>,
    has_own_scope: bool,
}

/// Hosts that can all meet, and so share one handle.
#[derive(Default)]
struct Scope<'a> {
    handle: usize,
    sonames: HashSet<&'a [u8]>,
    toolkit_groups: HashSet<GroupId>,
    installation: Option<usize>,
    /// A program or a Python module is among them.
    has_owner: bool,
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

impl<'a> Handles<'a> {
    /// The handle of an earlier host that takes the place of this address, or else a new one.
    fn index_for(&mut self, host: &'a Host, address: HostAddress) -> usize {
        let new_index = self.list.len();
        let index = match address.shared_symbol() {
            Some(symbol) => {
                let namesakes = self
                    .exported
                    .entry((host.linkage.machine, symbol))
                    .or_default();
                namesakes.join(HostKind::of(host), new_index)
            }
            None => new_index,
        };

        if index == new_index {
            self.list.push(Vec::new());
        }
        index
    }
}

impl<'a> Namesakes<'a> {
    /// Adds the host to the first scope that admits it, or to a new one. Returns the scope's handle.
    fn join(&mut self, host: HostKind<'a>, new_handle: usize) -> usize {
        let index = self.refusals.entry(host).or_default();
        while *index < self.scopes.len() && !self.scopes[*index].admits(host) {
            *index += 1;
        }
        if *index == self.scopes.len() {
            self.scopes.push(Scope {
                handle: new_handle,
                ..Scope::default()
            });
        }

        let scope = &mut self.scopes[*index];
        scope.add(host);
        scope.handle
    }
}

impl<'a> HostKind<'a> {
    fn of(host: &'a Host) -> Self {
        let linkage = &host.linkage;
        Self {
            soname: linkage.soname.as_deref(),
            toolkit_group: linkage.toolkit_group,
            installation: linkage.installation,
            has_own_scope: linkage.has_own_scope(),
        }
    }
}

impl<'a> Scope<'a> {
    fn admits(&self, host: HostKind) -> bool {
        let has_its_soname = host.soname.is_some_and(|name| self.sonames.contains(name));
        let has_another_build = host
            .toolkit_group
            .is_some_and(|id| self.toolkit_groups.contains(&id));
        let is_rival = match (self.installation, host.installation) {
            (Some(own), Some(other)) => own != other,
            _ => false,
        };
        !(has_its_soname || has_another_build || is_rival || self.has_owner && host.has_own_scope)
    }

    fn add(&mut self, host: HostKind<'a>) {
        self.sonames.extend(host.soname);
        self.toolkit_groups.extend(host.toolkit_group);
        self.installation = self.installation.or(host.installation);
        self.has_owner |= host.has_own_scope;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn library(soname: &str) -> HostKind<'_> {
        HostKind {
            soname: Some(soname.as_bytes()),
            toolkit_group: None,
            installation: None,
            has_own_scope: false,
        }
    }

    #[test]
    fn two_builds_of_a_library_never_meet_however_many_others_lie_between() {
        let sonames = Vec::from_iter((0..200).map(|number| format!("lib{number}.so")));
        let mut namesakes = Namesakes::default();
        for (new_handle, soname) in sonames.iter().enumerate() {
            assert_eq!(namesakes.join(library(soname), new_handle), 0);
        }
        assert_eq!(namesakes.join(library("lib0.so"), 200), 200);
    }

    #[test]
    fn a_library_meets_the_first_of_many_copies_of_another() {
        let mut namesakes = Namesakes::default();
        for new_handle in 0..200 {
            assert_eq!(namesakes.join(library("a.so"), new_handle), new_handle);
        }
        assert_eq!(namesakes.join(library("b.so"), 200), 0);
    }
}
