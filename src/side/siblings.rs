//! Files that are the same thing built once for each target.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Places;
use super::places::Place;
use crate::model::{FileId, Inventory, NodeId};
use crate::names::NameId;
use crate::target::{Target, Vendor};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// The same path but for a target's name in it.
    Path(Place),
    /// Bare device files in folders that are one per GPU, each with that GPU's own choice of kernels.
    Folder(Place),
    /// Bare device files in one folder of one package, with the same kernels.
    Kernels(Option<NodeId>, Place, Option<Vendor>, Vec<NameId>),
}

pub fn link(inventory: &mut Inventory, places: &Places) {
    let mut likenesses = gpu_folders(inventory, places);
    for file in inventory.files_with_code() {
        likenesses.extend(
            own_likenesses(inventory, file, places.of(file)).map(|likeness| (likeness, file)),
        );
    }
    // Likeness is passed on, so each file ends up with the first of all that it is joined to.
    let files = &mut inventory.files;
    let mut firsts = BTreeMap::new();
    for (likeness, file) in likenesses {
        let [one, other] = [file, *firsts.entry(likeness).or_insert(file)].map(|mut file| {
            while files[file].family != file {
                files[file].family = files[files[file].family].family;
                file = files[file].family;
            }
            file
        });
        files[one.max(other)].family = one.min(other);
    }
    for file in 0..files.len() {
        files[file].family = files[files[file].family].family;
    }
}

fn is_bare(inventory: &Inventory, file: FileId) -> bool {
    let bundle = &inventory.bundles[inventory.files[file].bundles[0]];
    bundle.node == inventory.files[file].node
        && !inventory
            .lineage(inventory.images[bundle.images[0]].node)
            .iter()
            .any(|node| node.is_section)
}

fn without_targets(inventory: &Inventory, file: FileId, path: &Path) -> PathBuf {
    let targets: Vec<&Target> = inventory
        .file_images(file)
        .map(|image| &image.target)
        .take(64)
        .collect();
    path.iter()
        .map(|part| without_target(&part.to_string_lossy(), &targets))
        .collect()
}

fn own_likenesses(
    inventory: &Inventory,
    file: FileId,
    place: &Place,
) -> impl Iterator<Item = Likeness> {
    let path = without_targets(inventory, file, &place.path);
    let by_path = (path != place.path).then_some(Likeness::Path(Place { path, ..*place }));
    let first = inventory
        .file_images(file)
        .next()
        .filter(|first| !first.contents.kernels.is_empty());
    let by_kernels = first.filter(|_| is_bare(inventory, file)).map(|first| {
        let mut kernels: Vec<NameId> = first.kernel_names().collect();
        kernels.sort_unstable();
        let package = inventory.nodes[inventory.files[file].node].parent;
        Likeness::Kernels(package, place.folder(), first.target.vendor(), kernels)
    });
    by_path.into_iter().chain(by_kernels)
}

/// A name alone proves nothing, as in `build-gfx90a`: the folder needs a counterpart, and code for one GPU only.
fn gpu_folders(inventory: &Inventory, places: &Places) -> Vec<(Likeness, FileId)> {
    let mut patterns = BTreeMap::<Place, BTreeMap<&Path, Vec<FileId>>>::new();
    for file in inventory
        .files_with_code()
        .filter(|&file| is_bare(inventory, file))
    {
        let place = places.of(file);
        let is_named = |name: &Path| without_targets(inventory, file, name) != name;
        let mut folders = place.path.ancestors().skip(1);
        if let Some(folder) = folders.find(|folder| {
            folder
                .file_name()
                .is_some_and(|name| is_named(name.as_ref()))
        }) {
            let pattern = Place {
                path: without_targets(inventory, file, folder),
                ..*place
            };
            patterns
                .entry(pattern)
                .or_default()
                .entry(folder)
                .or_default()
                .push(file);
        }
    }
    let is_for_one_gpu = |files: &&Vec<FileId>| {
        let images = files.iter().flat_map(|&file| inventory.file_images(file));
        let targets: BTreeSet<&Target> = images.map(|image| &image.target).collect();
        let processor = |target: &&Target| target.to_string().split(':').next().map(String::from);
        BTreeSet::from_iter(targets.iter().map(processor)).len() == 1
    };
    let mut likenesses = Vec::new();
    for (pattern, folders) in patterns.iter().filter(|(_, folders)| folders.len() > 1) {
        let files = folders.values().filter(is_for_one_gpu).flatten();
        likenesses.extend(files.map(|&file| (Likeness::Folder(pattern.clone()), file)));
    }
    likenesses
}

fn without_target(name: &str, targets: &[&Target]) -> String {
    let own_name = || {
        targets
            .iter()
            .filter(|target| matches!(target, Target::Intel(_)))
            .find_map(|target| {
                let product = target.to_string();
                name.find(&product)
                    .map(|start| start..start + product.len())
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
        let mut starts = name
            .match_indices(prefix)
            .map(|(start, _)| (start, start + prefix.len()));
        starts.find(|&(start, digits)| {
            !name[..start].ends_with(char::is_alphabetic)
                && name[digits..].starts_with(|c: char| c.is_ascii_digit())
        })
    })?;
    let mut rest = name[digits..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    for tail in ["-1-generic", "-3-generic", "-4-generic", "-generic"] {
        rest = rest.strip_prefix(tail).unwrap_or(rest);
    }
    for feature in ["sramecc", "xnack"] {
        let signed = rest
            .strip_prefix(['-', ':', '_'])
            .and_then(|rest| rest.strip_prefix(feature)?.strip_prefix(['+', '-']));
        rest = signed.unwrap_or(rest);
    }
    Some(start..name.len() - rest.len())
}
