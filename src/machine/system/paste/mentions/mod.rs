//! Finds GPUs, targets and versions in any text: a log, a report, or the output of any tool.
//!
//! Each line gives its sightings of GPUs. Those are then joined into devices, since a text names
//! one GPU many times and in several ways.

mod devices;
mod sightings;
mod targets;
mod versions;

use std::fmt;

use self::sightings::Sightings;
use self::versions::Versions;
use crate::base::target::{Gpu, Vendor};
use crate::base::wording::list;
use crate::model::{Device, Runtime};

/// A longer line is read in pieces.
const MAX_LINE_BYTES: usize = 16 << 10;
/// The most targets that a message offers for one name.
const MAX_CANDIDATES: usize = 4;

#[derive(Debug, Default)]
pub struct Mentions {
    /// The GPUs of the machine that the text is about.
    pub devices: Vec<Device>,
    /// The text lists them as a tool would, and does not just speak of them.
    pub are_listed: bool,
    /// GPUs of that machine whose target kcheck cannot tell.
    pub unplaced: Vec<Unplaced>,
    /// GPUs that a person speaks of, beside a list of the machine's own.
    pub asides: Vec<Device>,
    /// The GPUs that it says some code is built for, or that a tool supports.
    pub built_for: Vec<Gpu>,
    /// At most one for each platform. CUDA's is the driver's version, and never a toolkit's.
    pub runtimes: Vec<Runtime>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Unplaced {
    pub name: String,
    pub vendor: Vendor,
    /// What it may be, if kcheck knows several products of that name.
    pub candidates: Vec<Gpu>,
}

impl fmt::Display for Unplaced {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.name;
        if self.candidates.is_empty() {
            return write!(out, "kcheck does not know the chip of '{name}'");
        }
        write!(
            out,
            "'{name}' may be any of {}",
            list(&self.candidates, MAX_CANDIDATES)
        )
    }
}

/// Reads a text that has no colour codes. `source` is given to each device and runtime.
pub fn find(text: &str, source: &str) -> Mentions {
    let mut sightings = Sightings::default();
    let mut versions = Versions::default();
    for line in text.lines().flat_map(pieces) {
        sightings.read(line);
        versions.read(line);
    }

    let mut mentions = devices::join(sightings.all, source);
    mentions.built_for = sightings.built_for.into_iter().collect();
    mentions.runtimes = versions.runtimes(source);
    mentions
}

fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut end = line.len().min(MAX_LINE_BYTES);
        while !line.is_char_boundary(end) {
            end -= 1;
        }
        if end < line.len() {
            end = line[..end]
                .rfind([',', ';', '|'])
                .map_or(end, |mark| mark + 1);
        }
        let (piece, rest) = line.split_at(end);
        line = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The runs of letters and digits in a line, each with its offset.
fn words(line: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    let runs = line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    runs.filter_map(move |run| {
        let at = start;
        start += run.len() + 1;
        (!run.is_empty()).then(|| (at, &line[at..at + run.len()]))
    })
}

/// The digits and dots that `text` starts with, without a full stop after them.
fn leading_number(text: &str) -> &str {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    text[..text.len() - rest.len()].trim_end_matches('.')
}
