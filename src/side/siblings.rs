//! Files that are the same thing built once for each target.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use super::Places;
use super::places::Place;
use crate::model::{FileId, Inventory};
use crate::names::NameId;
use crate::target::{Target, Vendor};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// The same path but for a target's name in it.
    Path(Place),
    /// Bare device files in one folder, with the same kernels.
    Kernels(Place, Option<Vendor>, Vec<NameId>),
}

pub fn link(inventory: &mut Inventory, places: &Places) {
    let mut firsts = BTreeMap::new();
    for file in 0..inventory.files.len() {
        let package = inventory.nodes[inventory.files[file].node].parent;
        if let Some(likeness) = likeness(inventory, file, places.of(file)) {
            // Device wheels are one per target, and named so.
            let package = package.filter(|_| matches!(likeness, Likeness::Kernels(..)));
            inventory.files[file].family = *firsts.entry((package, likeness)).or_insert(file);
        }
    }
}

fn likeness(inventory: &Inventory, file: FileId, place: &Place) -> Option<Likeness> {
    let first = inventory.file_images(file).next()?;
    let is_bare = inventory.bundles[inventory.files[file].bundles[0]].node == inventory.files[file].node
        && !inventory.lineage(first.node).iter().any(|node| node.is_section);
    let targets: Vec<&Target> = inventory.file_images(file).map(|image| &image.target).take(64).collect();
    let blank = |part: &std::ffi::OsStr| without_target(&part.to_string_lossy(), &targets);
    let path: PathBuf = place.path.iter().map(blank).collect();
    if path != place.path {
        // A folder named after a GPU holds that GPU's own choice of bare kernels.
        let is_in_target_folder =
            is_bare && path.parent().and_then(|folder| folder.file_name()) != place.folder().path.file_name();
        let place = Place { path, ..*place };
        return Some(Likeness::Path(if is_in_target_folder { place.folder() } else { place }));
    }
    let mut kernels: Vec<NameId> = first.kernel_names().collect();
    kernels.sort_unstable();
    (is_bare && !kernels.is_empty()).then(|| Likeness::Kernels(place.folder(), first.target.vendor(), kernels))
}

fn without_target(name: &str, targets: &[&Target]) -> String {
    let own_name = || {
        targets.iter().filter(|target| matches!(target, Target::Intel(_))).find_map(|target| {
            let product = target.to_string();
            name.find(&product).map(|start| start..start + product.len())
        })
    };
    match target_span(name).or_else(own_name) {
        Some(span) => format!("{}*{}", &name[..span.start], &name[span.end..]),
        None => name.into(),
    }
}

/// Packages such as bitsandbytes ship one build for each version of ROCm or CUDA, and load only one.
pub fn without_runtime_version(path: &str) -> Option<String> {
    let name = path.rsplit('/').next()?;
    ["rocm", "cuda"].into_iter().find_map(|runtime| {
        let (start, version) = name.rsplit_once(runtime)?;
        let end = version.trim_start_matches(|c: char| c.is_ascii_digit());
        (end.len() < version.len()).then(|| format!("{start}{runtime}{end}"))
    })
}

/// Where a file name says `gfx90a-xnack+`, `gfx110X`, `gfx11-generic`, `sm_90a` or `sm90`.
pub fn target_span(name: &str) -> Option<Range<usize>> {
    let (start, digits) = ["gfx", "sm_", "sm", "compute_"].iter().find_map(|prefix| {
        let mut starts = name.match_indices(prefix).map(|(start, _)| (start, start + prefix.len()));
        starts.find(|&(start, digits)| {
            !name[..start].ends_with(char::is_alphabetic) && name[digits..].starts_with(|c: char| c.is_ascii_digit())
        })
    })?;
    let mut rest = name[digits..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    for tail in ["-1-generic", "-3-generic", "-4-generic", "-generic"] {
        rest = rest.strip_prefix(tail).unwrap_or(rest);
    }
    for feature in ["sramecc", "xnack"] {
        let signed =
            rest.strip_prefix(['-', ':', '_']).and_then(|rest| rest.strip_prefix(feature)?.strip_prefix(['+', '-']));
        rest = signed.unwrap_or(rest);
    }
    Some(start..name.len() - rest.len())
}
