//! A bound on the work that the tables of one file can ask for.

use super::{Parsed, malformed};

/// How often a sound file may have each of its bytes looked at.
const MAX_VISITS: usize = 16;
const SPARE_BYTES: usize = 1 << 20;

/// Many symbols can point at the same bytes, which would make the work grow with the square of a
/// file's size.
pub struct Allowance {
    bytes_left: usize,
}

impl Allowance {
    pub fn for_size(size: usize) -> Self {
        Self {
            bytes_left: size.saturating_mul(MAX_VISITS).saturating_add(SPARE_BYTES),
        }
    }

    /// Counts `bytes` as looked at.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Parsed<()> {
        let Some(rest) = self.bytes_left.checked_sub(bytes) else {
            return malformed("its symbols overlap one another many times over");
        };
        self.bytes_left = rest;
        Ok(())
    }
}
