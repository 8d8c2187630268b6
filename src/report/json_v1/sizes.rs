//! The document of `size`.

use serde::Serialize;

use super::SCHEMA;
use crate::queries::size::{self, Breakdown, Way};

/// From size.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sizes<'a> {
    schema: u32,
    /// The files on disk that hold device code.
    total: SizeRow<'a>,
    /// The largest first, and then one for all other bytes. They add up to the total.
    rows: Vec<SizeRow<'a>>,
    /// The steps of a plan. Each saves what the earlier ones have left, so they add up.
    savings: Vec<Saving>,
    /// How many steps bring the files within --limit. It is null if all of them do not.
    steps_to_limit: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct SizeRow<'a> {
    name: &'a str,
    /// Images for a target or a file, ELF files for a section, and kernels for a family.
    count: usize,
    /// Bytes on disk.
    stored: u64,
    /// Bytes once everything that holds device code is unpacked.
    unpacked: u64,
    /// `stored` is a share of a compressed stream.
    estimated: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Saving {
    /// keep, identical-files, debug-information, relocatable-code, compression or repeats.
    kind: &'static str,
    /// An estimate, in bytes on disk.
    stored: u64,
    /// The bytes on disk after this step.
    left: u64,
}

impl<'a> From<&'a size::Row> for SizeRow<'a> {
    fn from(row: &'a size::Row) -> Self {
        Self {
            name: &row.name,
            count: row.count,
            stored: row.stored,
            unpacked: row.unpacked,
            estimated: row.is_estimate,
        }
    }
}

impl From<&size::Saving> for Saving {
    fn from(saving: &size::Saving) -> Self {
        let kind = match saving.way {
            Way::FewerTargets(_) => "keep",
            Way::NoDebugInformation => "debug-information",
            Way::NoIdenticalFiles(_) => "identical-files",
            Way::NoRelocatableCode => "relocatable-code",
            Way::Compression(_) => "compression",
            Way::NoRepeats => "repeats",
        };
        Self {
            kind,
            stored: saving.stored,
            left: saving.left,
        }
    }
}

pub fn sizes(breakdown: &Breakdown) -> Sizes<'_> {
    let rows = breakdown.rows.iter().chain([&breakdown.rest]);
    Sizes {
        schema: SCHEMA,
        total: (&breakdown.total).into(),
        rows: rows.map(Into::into).collect(),
        savings: breakdown.savings.iter().map(Into::into).collect(),
        steps_to_limit: breakdown.steps_to_limit(),
    }
}
