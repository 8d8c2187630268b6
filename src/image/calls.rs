//! A compiler fits a function to all its callers in a source file, so one source can give a kernel different code in
//! different company.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::model::Kernel;

/// Makes the kernels that call functions, given by index, a part of each other's surroundings.
pub fn introduce_callers(kernels: &mut [Kernel], mut callers: Vec<usize>) {
    callers.sort_unstable();
    callers.dedup();
    let company = callers.iter().fold(0, |all, &index| {
        all ^ FixedState::default().hash_one(kernels[index].name)
    });
    callers
        .into_iter()
        .for_each(|index| kernels[index].fingerprint.unit_hash ^= company as u32);
}
