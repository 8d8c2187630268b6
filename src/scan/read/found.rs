//! The tree that reading one input gives.

use std::sync::Arc;

use thin_vec::{ThinVec, thin_vec};

use crate::base::bytes::{Fault, FaultKind};
use crate::base::linker::Binary;
use crate::formats::container::{Child, Entry, Grouping, Role};
use crate::formats::host::Recovered;
use crate::formats::side::Manifest;
use crate::model::{Contents, Origin, Runtime};

/// A node with all that is below it. A scan may hold millions, so what few of them have is boxed
/// or thin.
#[derive(Default)]
pub struct Found {
    /// What its container says about it.
    pub child: Child,
    /// Where it is on disk, if it is an input.
    pub origin: Option<Box<Origin>>,
    /// The name of its format, which is empty if none was recognised.
    pub format: &'static str,
    /// Its unpacked size.
    pub size: usize,
    pub grouping: Grouping,

    pub image: Option<Box<Contents>>,
    pub host: Option<Box<Recovered>>,
    pub manifest: Option<Box<Manifest>>,
    pub faults: ThinVec<Fault>,
    /// Only the children that are relevant.
    pub children: Vec<Found>,
    /// Every path in a package, with or without device code.
    pub listing: ThinVec<Entry>,
    /// What it tells the dynamic linker, if it is a program or a library.
    pub binary: Option<Arc<Binary>>,
    /// The runtime that it gets from its own folder, package or image.
    pub runtime: Option<Box<Runtime>>,
}

impl Found {
    /// A node that is about to be read.
    pub(super) fn of(mut child: Child) -> Self {
        Self {
            size: child.extent.range.len(),
            faults: ThinVec::from_iter(child.fault.take().map(|fault| *fault)),
            child,
            ..Self::default()
        }
    }

    /// An input of which nothing is known but why it was not read.
    pub(super) fn unread(label: String, fault: Fault) -> Self {
        Self {
            child: Child::new(Role::File, label, 0..0),
            faults: thin_vec![fault],
            ..Self::default()
        }
    }

    /// Two readers of the same bytes may meet the same fault.
    pub(super) fn add_fault(&mut self, fault: Fault) {
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    /// A guess that proves wrong is no fault of the input. What stopped the reading still counts.
    pub(super) fn forget_what_did_not_parse(&mut self) {
        if !self.faults.is_empty() {
            self.image = None;
            self.children.clear();
            self.faults
                .retain(|fault| fault.kind == FaultKind::Unreadable);
        }

        for child in &mut self.children {
            child.forget_what_did_not_parse();
        }
        self.children.retain(Self::is_relevant);
    }

    /// The number of nodes, with itself, for which `counts` holds.
    pub fn count(&self, counts: fn(&Self) -> bool) -> usize {
        let below = self.children.iter().map(|child| child.count(counts));
        usize::from(counts(self)) + below.sum::<usize>()
    }

    /// Whether it is relevant, or may turn out to bear on what is.
    pub(super) fn is_worth_keeping(&self) -> bool {
        self.is_relevant() || !self.listing.is_empty() || self.binary.is_some()
    }

    /// Whether it holds device code, tells of some, or has a fault.
    pub fn is_relevant(&self) -> bool {
        self.image.is_some()
            || self.manifest.is_some()
            || !self.faults.is_empty()
            || !self.children.is_empty()
    }
}
