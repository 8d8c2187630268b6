//! Device code that a host file keeps as plain data, such as a byte array or an `.incbin`.
//!
//! No table points at it, so it is searched for by its magic numbers. What is listed here is only
//! a candidate: one that its reader refuses was no code, and vanishes.

mod length;
mod ptx;
mod symbols;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Child, Children, Role, bundle, fatbin};
use crate::base::bytes::Parsed;
use crate::base::bytes::codec::Extent;
use crate::base::bytes::mapping::HUGE_PAGE;

/// A format that is searched for.
struct Signature {
    magic: &'static [u8],
    /// Where the item is that has its magic number at this offset. `None` if there is no item.
    locate: fn(&[u8], usize) -> Option<Extent>,
    /// Compilers write constructors that register this format with a runtime.
    can_be_registered: bool,
}

const SIGNATURES: &[Signature] = &[
    Signature::of(&spirv::MAGIC_NUMBER.to_le_bytes(), length::spirv),
    Signature::of(&spirv::MAGIC_NUMBER.to_be_bytes(), length::spirv),
    Signature::of(b"\x7fELF", length::elf),
    Signature::of(ptx::DIRECTIVE, ptx::locate),
    Signature::of(b"\x1f\x8b\x08", length::gzip),
    Signature::registrable(bundle::MAGIC, length::bundle),
    Signature::registrable(bundle::COMPRESSED_MAGIC, length::bundle),
    Signature::registrable(fatbin::MAGIC, length::fatbin),
];

/// No magic number is longer.
const MAX_MAGIC_SIZE: usize = bundle::MAGIC.len();

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // This kind of match lets the library use vector instructions.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(SIGNATURES.iter().map(|signature| signature.magic))
        .expect("a few short patterns always fit")
});

/// The parts of a host file that its program can read as data.
pub struct HostData {
    pub regions: Vec<Range<usize>>,
    /// The file registers bundles, and has no section that sets them apart from plain data.
    pub holds_registered_code: bool,
}

impl Signature {
    const fn of(magic: &'static [u8], locate: fn(&[u8], usize) -> Option<Extent>) -> Self {
        Self {
            magic,
            locate,
            can_be_registered: false,
        }
    }

    const fn registrable(magic: &'static [u8], locate: fn(&[u8], usize) -> Option<Extent>) -> Self {
        Self {
            can_be_registered: true,
            ..Self::of(magic, locate)
        }
    }
}

/// Lists the candidates in those parts of a file's data that no child has claimed yet.
pub fn add(data: &[u8], host: HostData, children: &mut Children) -> Parsed<()> {
    let claimed = children.list.iter().map(|child| child.extent.range.clone());
    let regions = subtract(host.regions, claimed.collect());

    let first = children.list.len();
    for region in regions {
        if region.end <= data.len() {
            search(data, region, host.holds_registered_code, children)?;
        }
    }
    symbols::name(data, &mut children.list[first..]);
    Ok(())
}

fn search(
    data: &[u8],
    region: Range<usize>,
    holds_registered_code: bool,
    children: &mut Children,
) -> Parsed<()> {
    // Items do not overlap, so none starts before the end of the last.
    let mut floor = region.start;
    let mut position = region.start;
    while let Some(hit) = next_magic(&data[..region.end], position, children)? {
        let signature = &SIGNATURES[hit.pattern()];
        let unclaimed = &data[floor..region.end];
        let Some(mut extent) = (signature.locate)(unclaimed, hit.start() - floor) else {
            position = hit.start() + 1;
            continue;
        };

        extent.range = floor + extent.range.start..floor + extent.range.end;
        floor = extent.range.end;
        position = floor;
        children.add(Child {
            label: format!("offset {:#x}", extent.range.start),
            role: Role::Payload,
            is_data: !(holds_registered_code && signature.can_be_registered),
            extent,
            ..Child::default()
        })?;
    }
    Ok(())
}

/// Searches piece by piece, so that the pages of a large file are handed back on the way.
fn next_magic(
    data: &[u8],
    mut position: usize,
    children: &Children,
) -> Parsed<Option<aho_corasick::Match>> {
    loop {
        let end = data.len().min(position + HUGE_PAGE + MAX_MAGIC_SIZE);
        let hit = SEARCHER.find(aho_corasick::Input::new(data).range(position..end));
        let searched = hit.map_or(end, |hit| hit.start());
        if searched / HUGE_PAGE > position / HUGE_PAGE {
            children.note_searched(HUGE_PAGE)?;
        }

        if hit.is_some() || end == data.len() {
            return Ok(hit);
        }
        position += HUGE_PAGE;
    }
}

/// The parts of `regions` that are in none of `claimed`, in order and each only once.
fn subtract(mut regions: Vec<Range<usize>>, mut claimed: Vec<Range<usize>>) -> Vec<Range<usize>> {
    regions.sort_by_key(|region| region.start);
    claimed.sort_by_key(|claim| claim.start);

    let mut free = Vec::new();
    let mut claimed = claimed.into_iter().peekable();
    let mut position = 0;
    for region in regions {
        position = position.max(region.start);
        while let Some(claim) = claimed.next_if(|claim| claim.start < region.end) {
            free.push(position..claim.start);
            position = position.max(claim.end);
        }
        free.push(position..region.end);
        position = position.max(region.end);
    }

    free.retain(|range| !range.is_empty());
    free
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found_in(data: &[u8]) -> Vec<Range<usize>> {
        let mut children = Children::new(&|_| Ok(()));
        search(data, 0..data.len(), false, &mut children).unwrap();
        let list = children.list.into_iter();
        list.map(|child| child.extent.range).collect()
    }

    #[test]
    fn each_format_is_measured_exactly_whatever_surrounds_it() {
        for name in [
            "spirv/shader.spv",
            "spirv/big-endian.spv",
            "spirv/vars.spv",
            "spirv/dg2.zebin",
            "amd/undefined.hsaco",
            "amd/amdgcnspirv.hipfb",
            "nvidia/sm80-ptx.fatbin",
        ] {
            let item = std::fs::read(format!("fixtures/{name}")).unwrap();
            for filler in [&[0][..], &[0xff], b"text\n", &[1, 0, 1, 0]] {
                let filler = filler.repeat(33);
                let data = [&filler, &item, &item, &filler].map(Vec::as_slice).concat();

                let second = filler.len() + item.len();
                let expected = [filler.len()..second, second..second + item.len()];
                assert_eq!(found_in(&data), expected, "{name}");
            }
        }
    }

    #[test]
    fn a_magic_number_across_two_pieces_is_found() {
        let item = std::fs::read("fixtures/amd/amdgcnspirv.hipfb").unwrap();
        for start in [HUGE_PAGE - 2, HUGE_PAGE + MAX_MAGIC_SIZE - 2] {
            let data = [vec![0; start], item.clone()].concat();
            assert_eq!(found_in(&data), vec![start..data.len(); 1]);
        }
    }

    #[test]
    fn a_bare_magic_number_is_no_candidate() {
        for signature in SIGNATURES {
            for filler in [0, 1, b' ', 0xff] {
                let data = [signature.magic, &[filler; 200]].concat();
                assert!(found_in(&data).is_empty());
            }
        }
    }

    #[test]
    fn claimed_bytes_are_left_out() {
        let free = subtract(vec![50..80, 0..30, 0..10], vec![5..10, 25..60]);
        assert_eq!(free, [0..5, 10..25, 60..80]);
    }
}
