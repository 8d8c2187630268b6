//! Finds files that are the same thing built once for each target.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::groups::Proposal;
use super::installation::{Installation, InstalledPath};
use crate::base::conventions::{only_gpu, span_of, target_span};
use crate::base::target::{Gpu, Vendor};
use crate::model::{FileId, GroupReason, Image, Inventory};

/// How many of a file's images are asked for a target that the file may be named after.
const MAX_TARGETS_TRIED: usize = 64;

pub fn propose(inventory: &Inventory, installation: &Installation) -> Vec<Proposal> {
    let mut proposals = in_folders_for_gpus(inventory, installation);
    proposals.extend(in_one_folder(inventory, installation));
    proposals.extend(named_after_targets(inventory, installation));
    proposals.extend(code_and_fallback(inventory, installation));
    proposals
}

/// Gives each file the GPU that it is named for. The groups have to be built first.
pub fn note_gpus_in_names(inventory: &mut Inventory, installation: &Installation) {
    for file in Vec::from_iter(inventory.files_with_code()) {
        inventory.files[file].named_for = named_for(inventory, file, installation.path(file));
    }
}

fn named_for(inventory: &Inventory, file: FileId, path: &InstalledPath) -> Option<Gpu> {
    let group = &inventory.groups[inventory.files[file].group?];
    // How many parts of the path may name the GPU, from the file's own name upwards.
    let named_parts = match group.reason {
        GroupReason::NamedAfterTargets | GroupReason::FolderForEachGpu => usize::MAX,
        GroupReason::TritonCache => 0,
        _ => 1,
    };
    let mut parts = path.path.iter().rev().take(named_parts);
    let name = parts.find_map(|part| part.to_str().filter(|part| target_span(part).is_some()))?;

    promised_gpu(inventory, file, name)
}

/// The one GPU that `name` promises code for. Libraries and objects for NVIDIA promise nothing:
/// they have names such as `gemm_sm80.o`, for the oldest GPU of their source.
fn promised_gpu(inventory: &Inventory, file: FileId, name: &str) -> Option<Gpu> {
    let gpu = only_gpu(name)?;
    (gpu.vendor() == Some(Vendor::Amd) || inventory.is_bare(file)).then_some(gpu)
}

/// Bare machine code, and the portable code beside it that has the same name: `k.cubin` and `k.ptx`.
fn code_and_fallback(inventory: &Inventory, installation: &Installation) -> Vec<Proposal> {
    let mut stems = BTreeMap::<InstalledPath, Vec<FileId>>::new();
    for file in inventory.files_with_code() {
        let installed = installation.path(file);
        if inventory.is_bare(file) {
            let stem = installed.with_path(installed.path.with_extension(""));
            stems.entry(stem).or_default().push(file);
        }
    }

    let mut proposals = Vec::new();
    for files in stems.into_values().filter(|files| files.len() > 1) {
        let images = || files.iter().flat_map(|&file| inventory.file_images(file));
        let has_code = images().any(|image| image.target.is_machine_code());
        let has_fallback = images().any(|image| !image.target.is_machine_code());
        if has_code && has_fallback && !images().any(|image| image.target.is_shader()) {
            proposals.push(Proposal {
                files,
                reason: GroupReason::CodeAndFallback,
            });
        }
    }
    proposals
}

/// Files with the same path, but for the name of a target in it.
fn named_after_targets(inventory: &Inventory, installation: &Installation) -> Vec<Proposal> {
    let with_pattern = |file: FileId| {
        let installed = installation.path(file);
        let pattern = without_targets(inventory, file, &installed.path);
        (pattern != *installed.path).then(|| (file, installed.with_path(pattern)))
    };
    let files = Vec::from_iter(inventory.files_with_code());
    let named: Vec<_> = files.into_par_iter().filter_map(with_pattern).collect();

    let mut patterns = BTreeMap::<InstalledPath, Vec<FileId>>::new();
    for (file, pattern) in named {
        patterns.entry(pattern).or_default().push(file);
    }
    let reason = GroupReason::NamedAfterTargets;
    patterns
        .into_values()
        .map(|files| Proposal { files, reason })
        .collect()
}

/// Bare device files in folders that are one for each GPU, each with that GPU's own choice of
/// kernels. A folder's name alone proves nothing: it needs a counterpart, and code for one GPU only.
fn in_folders_for_gpus(inventory: &Inventory, installation: &Installation) -> Vec<Proposal> {
    let mut patterns = BTreeMap::<InstalledPath, BTreeMap<&Path, Vec<FileId>>>::new();
    for file in inventory.files_with_code() {
        let installed = installation.path(file);
        if inventory.is_bare(file)
            && let Some(folder) = folder_named_after_target(inventory, file, &installed.path)
        {
            let pattern = installed.with_path(without_targets(inventory, file, folder));
            let folders = patterns.entry(pattern).or_default();
            folders.entry(folder).or_default().push(file);
        }
    }

    let mut proposals = Vec::new();
    for folders in patterns.into_values().filter(|folders| folders.len() > 1) {
        let for_one_gpu = folders
            .into_values()
            .filter(|files| processors(inventory, files).len() == 1);
        proposals.push(Proposal {
            files: for_one_gpu.flatten().collect(),
            reason: GroupReason::FolderForEachGpu,
        });
    }
    proposals
}

/// Bare machine code in one folder, where each file is named for its GPU and each GPU has its own
/// choice of kernels.
fn in_one_folder(inventory: &Inventory, installation: &Installation) -> Vec<Proposal> {
    let mut folders = BTreeMap::<InstalledPath, BTreeMap<PathBuf, Vec<FileId>>>::new();
    for file in inventory.files_with_code() {
        let installed = installation.path(file);
        let name = installed.name();
        let is_named = |image: &Image| {
            image.target.is_machine_code() && span_of(&name, &image.target).is_some()
        };
        if inventory.is_bare(file)
            && !inventory.files[file].uses_external_code
            && inventory.file_images(file).all(is_named)
        {
            let patterns = folders.entry(installed.folder()).or_default();
            patterns
                .entry(without_targets(inventory, file, name.as_ref().as_ref()))
                .or_default()
                .push(file);
        }
    }

    let mut proposals = Vec::new();
    for patterns in folders.into_values() {
        let files = Vec::from_iter(patterns.values().flatten().copied());
        let all = processors(inventory, &files);
        // If some GPU has every kernel, the others lack theirs, and nobody chose that.
        let has_every_kernel = |processor: &String| {
            patterns
                .values()
                .all(|files| processors(inventory, files).contains(processor))
        };
        if !all.iter().any(has_every_kernel) {
            proposals.push(Proposal {
                files,
                reason: GroupReason::ChosenByGpu,
            });
        }
    }
    proposals
}

fn folder_named_after_target<'a>(
    inventory: &Inventory,
    file: FileId,
    path: &'a Path,
) -> Option<&'a Path> {
    for folder in path.ancestors().skip(1) {
        if let Some(name) = folder.file_name()
            && without_targets(inventory, file, name.as_ref()) != name
        {
            return Some(folder);
        }
    }
    None
}

fn processors(inventory: &Inventory, files: &[FileId]) -> BTreeSet<String> {
    let images = files.iter().flat_map(|&file| inventory.file_images(file));
    let gpus = images.filter_map(|image| image.target.namesake());
    gpus.map(|gpu| gpu.processor()).collect()
}

/// `path` with a star in place of the target in each of its parts.
fn without_targets(inventory: &Inventory, file: FileId, path: &Path) -> PathBuf {
    let mut pattern = PathBuf::new();
    for part in path {
        let mut name = part.to_string_lossy().into_owned();
        if let Some(span) = confirmed_span(inventory, file, &name) {
            name.replace_range(span, "*");
        }
        pattern.push(name);
    }
    pattern
}

/// Where `name` has a target that the file's own code is for.
///
/// A file with the code of another GPU of that vendor keeps its place among its siblings, since a
/// program still picks it by its name. `target-mislabelled` reports it.
fn confirmed_span(inventory: &Inventory, file: FileId, name: &str) -> Option<Range<usize>> {
    let images = inventory.file_images(file).take(MAX_TARGETS_TRIED);
    let mut targets = Vec::new();
    for Image { target, .. } in images {
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    if let Some(span) = targets.iter().find_map(|target| span_of(name, target)) {
        return Some(span);
    }

    let gpu = promised_gpu(inventory, file, name)?;
    target_span(name).filter(|_| targets.iter().any(|target| target.vendor() == gpu.vendor()))
}
