//! The instructions of one kernel that differ between two builds.

use similar::TextDiff;

use super::change::Copies;
use super::{Comparison, Entry, Kind};
use crate::base::target::Target;
use crate::base::wording::count;
use crate::model::Inventory;
use crate::queries::show::Profile;

const CONTEXT_LINES: usize = 2;
/// What fills the room between one kernel and the next.
const PADDING: [&str; 3] = ["s_nop 0\n", "s_code_end\n", "NOP;\n"];

pub struct Instructions {
    pub target: Target,
    /// A unified diff, without its header.
    pub changes: String,
}

/// Compares them on the target on which the kernel has changed most. `None` if no kernel's code has
/// changed. The error says what to do instead.
pub fn of(
    comparison: &Comparison,
    builds: [&Inventory; 2],
) -> Result<Option<Instructions>, String> {
    let mut entries = Entry::all(comparison);
    entries.retain(|entry| entry.changes.iter().any(|change| change.kind == Kind::Code));
    let entry = match &entries[..] {
        [] => return Ok(None),
        [entry] => entry,
        _ => {
            let kernels = count(entries.len(), "kernel");
            return Err(format!(
                "the code of {kernels} has changed; choose one with --name"
            ));
        }
    };

    let changes = entry.changes.iter();
    let copies = Vec::from_iter(changes.flat_map(|change| &change.copies));
    let variants = entry.variants();
    let mut targets = variants.iter().flat_map(|variant| &variant.targets);
    let on = |target: &&Target| copies.iter().find(|pair| pair[0].0.target == **target);
    let Some(&&pair) = targets.find_map(on) else {
        return Ok(None);
    };

    let (old, new) = (listing(builds, pair, 0)?, listing(builds, pair, 1)?);
    let lines = TextDiff::from_lines(&old, &new);
    Ok(Some(Instructions {
        target: pair[0].0.target.clone(),
        changes: lines
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .to_string(),
    }))
}

/// One line for each instruction or label, without what changes when code merely moves.
fn listing(builds: [&Inventory; 2], pair: Copies, side: usize) -> Result<String, String> {
    let (image, name) = pair[side];
    let mut profile = Profile::new(&[image], name, None);
    profile.read_code(builds[side], true)?;
    let listing = profile.instances.swap_remove(0).disassembly;

    let symbol = builds[side].names.mangled(name);
    let mut kept = String::new();
    for line in listing.expect("it was asked for")?.lines() {
        // llvm-objdump puts the address and the encoding last, and nvdisasm the address first.
        let line = line.split("//").next().unwrap_or_default();
        let line = line.split_once("*/").map_or(line, |(_, rest)| rest).trim();
        let is_heading = line.ends_with(':') && line.contains(&*symbol);
        let is_directive = line.starts_with(['.', ';']) && !line.ends_with(':');
        if !line.is_empty() && !is_heading && !is_directive {
            kept += &Vec::from_iter(line.split_whitespace()).join(" ");
            kept.push('\n');
        }
    }
    while let Some(padding) = PADDING.iter().find(|padding| kept.ends_with(**padding)) {
        kept.truncate(kept.len() - padding.len());
    }
    Ok(kept)
}
