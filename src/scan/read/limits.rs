//! What one input file may cost, so that a bomb is refused quickly.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::bytes::{Fault, Parsed};
use crate::wording::{number, size};

const UNPACKED_FLOOR: u64 = 1 << 30;
/// The JAX plugin's bundles unpack to 100 times their size.
const UNPACKED_RATIO: u64 = 256;
/// What an entry counts as at least, since even an empty one takes time.
const ENTRY_COST: u64 = 4096;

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

pub struct Meter {
    limits: Limits,
    most_bytes: u64,
    bytes: AtomicU64,
    entries: AtomicU64,
    refusal: OnceLock<Fault>,
}

impl Meter {
    pub fn new(limits: Limits, input_size: usize) -> Self {
        let most_bytes = limits
            .unpacked
            .unwrap_or(UNPACKED_FLOOR + input_size as u64 * UNPACKED_RATIO);
        Self {
            limits,
            most_bytes,
            bytes: AtomicU64::new(0),
            entries: AtomicU64::new(0),
            refusal: OnceLock::new(),
        }
    }

    pub fn add_bytes(&self, bytes: usize) -> Parsed<()> {
        let add = |sum: u64| sum.saturating_add(bytes as u64);
        let sum = self
            .bytes
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |sum| Some(add(sum)))
            .map_or(0, add);
        self.refuse_if(sum > self.most_bytes, || {
            (
                format!("it unpacks to more than {}", size(self.most_bytes)),
                "--max-unpacked",
            )
        })
    }

    pub fn add_entry(&self) -> Parsed<()> {
        let is_over = self.entries.fetch_add(1, Ordering::Relaxed) >= self.limits.entries;
        self.refuse_if(is_over, || {
            (
                format!("it has more than {} entries", number(self.limits.entries)),
                "--max-entries",
            )
        })?;
        self.add_bytes(ENTRY_COST as usize)
    }

    pub fn reach_depth(&self, depth: usize) -> Parsed<()> {
        self.refuse_if(depth > self.limits.depth, || {
            (
                format!("it is nested more than {} deep", self.limits.depth),
                "--max-depth",
            )
        })
    }

    pub fn refusal(&self) -> Option<&Fault> {
        self.refusal.get()
    }

    fn refuse_if(
        &self,
        is_over: bool,
        explain: impl FnOnce() -> (String, &'static str),
    ) -> Parsed<()> {
        if is_over {
            let (why, flag) = explain();
            let _ = self.refusal.set(Fault::unreadable(format!(
                "{why}; if it is meant to, raise {flag}"
            )));
        }
        self.refusal().cloned().map_or(Ok(()), Err)
    }
}
