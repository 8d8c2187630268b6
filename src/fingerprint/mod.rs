//! Tells whether two copies of a kernel have the same code.

use std::num::NonZeroU64;

/// A hash of a kernel's code, without what depends on where the code is placed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    /// `None` if the code was not hashed.
    pub code_hash: Option<NonZeroU64>,
    /// A hash of what else in the kernel's source file can change its code.
    pub unit_hash: u32,
    /// A hash of the part of the code that is open to such change.
    pub callee_hash: u32,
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
pub struct Identity(NonZeroU64);

impl Fingerprint {
    /// Mixes more of what decides the kernel's result into its hash.
    pub fn extend(&mut self, bytes: &[u8]) {
        if let Some(hash) = self.code_hash {
            self.code_hash =
                NonZeroU64::new(twox_hash::XxHash3_64::oneshot_with_seed(hash.get(), bytes));
        }
    }

    /// `None` if the code was not hashed.
    pub fn identity(&self) -> Option<Identity> {
        self.code_hash.map(Identity)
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
}
