//! What one input file may cost, so that a bomb is refused quickly.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::bytes::{Fault, Parsed};
use crate::base::wording::{number, size};

/// Any input may unpack to this much, and to `UNPACKED_RATIO` times its size on top.
const UNPACKED_FLOOR: u64 = 1 << 30;
/// The JAX plugin's bundles unpack to 100 times their size.
const UNPACKED_RATIO: u64 = 256;
/// The bytes that an entry counts as at least, since even an empty one takes time.
const ENTRY_COST: usize = 4096;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// `None` scales with the input.
    pub unpacked: Option<u64>,
    pub depth: usize,
    pub entries: u64,
}

impl Limits {
    pub const DEPTH: usize = 24;
    pub const ENTRIES: u64 = 1_000_000;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            unpacked: None,
            depth: Self::DEPTH,
            entries: Self::ENTRIES,
        }
    }
}

/// Counts what all threads spend on one input. Once a limit is passed, every count fails.
pub struct Meter {
    max_depth: usize,
    bytes: Counter,
    entries: Counter,
    refusal: OnceLock<Fault>,
}

struct Counter {
    limit: u64,
    total: AtomicU64,
}

impl Counter {
    fn up_to(limit: u64) -> Self {
        Self {
            limit,
            total: AtomicU64::new(0),
        }
    }

    /// Returns whether the total is still within the limit.
    fn add(&self, amount: usize) -> bool {
        let amount = amount as u64;
        // If the total wraps around, the refusal that this call causes stays.
        let before = self.total.fetch_add(amount, Ordering::Relaxed);
        before.saturating_add(amount) <= self.limit
    }
}

impl Meter {
    pub fn new(limits: Limits, input_size: usize) -> Self {
        let scaled_bytes = UNPACKED_FLOOR + input_size as u64 * UNPACKED_RATIO;
        Self {
            max_depth: limits.depth,
            bytes: Counter::up_to(limits.unpacked.unwrap_or(scaled_bytes)),
            entries: Counter::up_to(limits.entries),
            refusal: OnceLock::new(),
        }
    }

    pub fn add_bytes(&self, bytes: usize) -> Parsed<()> {
        if !self.bytes.add(bytes) {
            let limit = size(self.bytes.limit);
            self.refuse(format!("it unpacks to more than {limit}"), "--max-unpacked");
        }
        self.result()
    }

    pub fn add_entry(&self) -> Parsed<()> {
        if !self.entries.add(1) {
            let limit = number(self.entries.limit);
            self.refuse(format!("it has more than {limit} entries"), "--max-entries");
        }
        self.add_bytes(ENTRY_COST)
    }

    pub fn reach_depth(&self, depth: usize) -> Parsed<()> {
        let limit = self.max_depth;
        if depth > limit {
            self.refuse(
                format!("it is nested more than {limit} deep"),
                "--max-depth",
            );
        }
        self.result()
    }

    pub fn refusal(&self) -> Option<&Fault> {
        self.refusal.get()
    }

    /// Keeps the first reason.
    fn refuse(&self, why: String, flag: &str) {
        let advice = format!("{why}; if it is meant to, raise {flag}");
        self.refusal.get_or_init(|| Fault::unreadable(advice));
    }

    fn result(&self) -> Parsed<()> {
        match self.refusal() {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(()),
        }
    }
}
