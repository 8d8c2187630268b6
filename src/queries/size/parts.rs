//! Names the bytes of one node that belong to none of its children.

use std::collections::BTreeMap;
use std::ops::Range;

use object::read::elf::SectionHeader;

use crate::base::elf::{Elf, LE};
use crate::base::pe::{self, Pe};

/// Sections that exist once for each kernel or function are counted together.
const PER_FUNCTION: [&str; 9] = [
    ".text",
    ".nv.info",
    ".nv.constant",
    ".nv.capmerc",
    ".nv.merc",
    ".rela",
    ".rel",
    ".rodata",
    ".data",
];
const DEBUG: [&str; 3] = [".debug_", ".zdebug_", ".nv_debug_"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Debug,
    Section(String),
    /// Headers, padding, and the whole of anything that has no sections.
    Rest,
}

/// Stretches of one node's bytes, none of which overlap.
pub struct Layout {
    /// For each child, what no earlier child has claimed.
    pub children: Vec<Range<usize>>,
    pub parts: BTreeMap<Part, Vec<Range<usize>>>,
}

impl Part {
    pub fn is_code(&self) -> bool {
        matches!(self, Self::Section(name) if name == ".text")
    }

    fn of_section(name: &str) -> Self {
        if DEBUG.iter().any(|mark| name.contains(mark)) {
            return Self::Debug;
        }
        let kind = PER_FUNCTION.into_iter().find(|kind| name.starts_with(kind));
        Self::Section(kind.unwrap_or(name).into())
    }
}

impl Layout {
    pub fn of(bytes: &[u8], children: &[Range<usize>]) -> Self {
        let (children, gaps) = claim(children, bytes.len());
        let mut sections = sections(bytes);
        sections.sort_by_key(|(range, _)| range.start);

        let mut parts = BTreeMap::<Part, Vec<Range<usize>>>::new();
        let mut sections = sections.into_iter().peekable();
        for gap in gaps {
            let mut position = gap.start;
            while position < gap.end {
                let is_behind = |(range, _): &(Range<usize>, Part)| range.end <= position;
                while sections.next_if(is_behind).is_some() {}

                let (end, part) = match sections.peek() {
                    Some((range, part)) if range.start <= position => (range.end, part.clone()),
                    Some((range, _)) => (range.start, Part::Rest),
                    None => (gap.end, Part::Rest),
                };
                let end = end.min(gap.end);
                parts.entry(part).or_default().push(position..end);
                position = end;
            }
        }
        Self { children, parts }
    }
}

/// Cuts `wanted` so that none overlaps another or goes past `length`. Also returns the gaps.
fn claim(wanted: &[Range<usize>], length: usize) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let mut order: Vec<usize> = (0..wanted.len()).collect();
    order.sort_by_key(|&index| wanted[index].start);

    let mut claimed = wanted.to_vec();
    let mut gaps = Vec::new();
    let mut position = 0;
    for index in order {
        let start = wanted[index].start.clamp(position, length);
        let end = wanted[index].end.clamp(start, length);
        gaps.push(position..start);
        claimed[index] = start..end;
        position = end;
    }
    gaps.push(position..length);
    (claimed, gaps)
}

fn sections(bytes: &[u8]) -> Vec<(Range<usize>, Part)> {
    if let Some(Ok(pe)) = pe::sniff(bytes).then(|| Pe::parse(bytes)) {
        let sections = pe.sections.into_iter();
        return sections
            .map(|it| (it.range, Part::of_section(&it.name)))
            .collect();
    }
    let Ok(elf) = Elf::parse(bytes) else {
        return Vec::new();
    };
    let mut sections = Vec::new();
    for section in elf.sections.iter() {
        if let Some((offset, size)) = section.file_range(LE)
            && size > 0
        {
            let range = offset as usize..offset.saturating_add(size) as usize;
            let name = String::from_utf8_lossy(elf.name(section));
            sections.push((range, Part::of_section(&name)));
        }
    }
    sections
}
