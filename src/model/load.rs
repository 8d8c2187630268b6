//! What real runtimes did with the images.

use super::{Device, NodeId};
use crate::base::names::NameId;

#[derive(Default)]
pub struct LoadResults {
    pub runtimes: Vec<LoadedRuntime>,
    pub attempts: Vec<Attempt>,
    pub not_tried: Vec<NotTried>,
    pub unfinished: Vec<Unfinished>,
}

pub struct LoadedRuntime {
    pub backend: &'static str,
    pub library: String,
    pub version: String,
}

/// One bundle, or one host library, handed to one GPU.
pub struct Attempt {
    pub node: NodeId,
    pub device: Device,
    pub backend: &'static str,
    pub kernels: Tally,
    pub variables: Tally,
    pub failures: Vec<LoadFailure>,
    /// Kernels that the driver lists and the image does not declare.
    pub undeclared: Vec<String>,
    /// The build log and whatever else the runtime printed.
    pub log: String,
}

/// How many symbols were looked up, by outcome.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub resolved: usize,
    pub failed: usize,
}

pub struct LoadFailure {
    pub kind: FailureKind,
    /// The runtime's error, or how the worker ended.
    pub cause: String,
    pub symbols: Vec<NameId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureKind {
    /// The runtime refused the module, or died loading it.
    Module,
    /// The module loaded, and a lookup returned an error.
    Lookup,
    /// The module loaded, and a lookup crashed or hung.
    Crash,
    /// The module loaded, and a validation layer says that it breaks the rules.
    Validation,
}

/// A test-load that proves nothing, as when the runtime was still working at the end of its time.
pub struct Unfinished {
    /// `None` stands for all inputs.
    pub node: Option<NodeId>,
    pub device: Device,
    pub reason: String,
}

/// Things of one kind that were left out for one reason.
pub struct NotTried {
    pub amount: usize,
    pub noun: &'static str,
    pub reason: String,
}

impl LoadResults {
    /// The sum of the tallies that `of` picks from the attempts.
    pub fn total(&self, of: impl Fn(&Attempt) -> Option<Tally>) -> Tally {
        let mut total = Tally::default();
        for tally in self.attempts.iter().filter_map(of) {
            total.resolved += tally.resolved;
            total.failed += tally.failed;
        }
        total
    }

    /// Adds the results of later work.
    pub fn append(&mut self, later: Self) {
        self.runtimes.extend(later.runtimes);
        self.attempts.extend(later.attempts);
        self.unfinished.extend(later.unfinished);
        for entry in later.not_tried {
            self.record_skipped(entry.amount, entry.noun, &entry.reason);
        }
    }

    /// Counts things that were not tried, together with any earlier ones of that kind and reason.
    pub fn record_skipped(&mut self, amount: usize, noun: &'static str, reason: &str) {
        let is_same = |entry: &&mut NotTried| entry.noun == noun && entry.reason == reason;
        if let Some(entry) = self.not_tried.iter_mut().find(is_same) {
            entry.amount += amount;
        } else if amount > 0 {
            self.not_tried.push(NotTried {
                amount,
                noun,
                reason: reason.into(),
            });
        }
    }
}
