//! Tells whether two copies of a kernel have the same code.
//!
//! Two compilations of one source differ in ways that do not matter, such as the offsets of what
//! the kernel refers to. `amd` and `nvidia` leave those out of the hash, for the processors in the
//! table of facts. The code of any other processor is not hashed, and compares as unknown.

pub mod amd;
mod amd_code;
pub mod nvidia;

use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU64;

use foldhash::quality::FixedState;
use twox_hash::XxHash3_64;

use crate::base::names::NameId;

/// A hash of a kernel's code. The default is that of code that was not hashed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    code_hash: Option<NonZeroU64>,
    /// A hash of what else in the kernel's source file can change its code.
    unit_hash: u32,
    /// A hash of the part of the code that is open to such change.
    callee_hash: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Comparison {
    Same,
    Different,
    Unknown(Doubt),
}

/// Why a comparison has no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The rest of the two source files may explain how the copies differ.
    SourceFilesDiffer,
    /// A copy is in a form that is not hashed.
    NotComparable,
}

/// A value that is equal for copies whose code is the same, to look them up by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeHash(NonZeroU64);

/// The kernels of one source file that call functions. A compiler fits a function to all of its
/// callers, so the same source can give a kernel different code beside different kernels.
#[derive(Clone, Copy)]
pub struct CallerSet(u32);

impl Fingerprint {
    /// The fingerprint of code that is compared byte for byte.
    pub fn of_bytes(code: &[u8]) -> Self {
        Self {
            code_hash: NonZeroU64::new(XxHash3_64::oneshot(code)),
            ..Self::default()
        }
    }

    /// Records that the kernel is one of `callers`.
    pub fn join(&mut self, callers: CallerSet) {
        self.unit_hash ^= callers.0;
    }

    /// `None` if the code was not hashed.
    pub fn code_hash(&self) -> Option<CodeHash> {
        self.code_hash.map(CodeHash)
    }

    pub fn compare(&self, other: &Self) -> Comparison {
        if self.code_hash.is_none() || other.code_hash.is_none() {
            Comparison::Unknown(Doubt::NotComparable)
        } else if self.callee_hash != other.callee_hash && self.unit_hash != other.unit_hash {
            Comparison::Unknown(Doubt::SourceFilesDiffer)
        } else if self.code_hash == other.code_hash {
            Comparison::Same
        } else {
            Comparison::Different
        }
    }

    /// Mixes more of what decides the kernel's result into its hash.
    fn extend(&mut self, bytes: &[u8]) {
        if let Some(hash) = self.code_hash {
            self.code_hash = NonZeroU64::new(XxHash3_64::oneshot_with_seed(hash.get(), bytes));
        }
    }
}

impl CallerSet {
    /// The order of the names does not matter.
    pub fn of(names: impl Iterator<Item = NameId>) -> Self {
        Self(names.fold(0, |all, name| all ^ short_hash(name)))
    }
}

fn short_hash(value: impl Hash) -> u32 {
    FixedState::default().hash_one(value) as u32
}
