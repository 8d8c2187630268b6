//! Puts the entries of Triton's caches together from their files.

use std::collections::{BTreeMap, BTreeSet};

use super::PlacedManifest;
use super::groups::Proposal;
use super::installation::{Installation, InstalledPath};
use crate::base::facts::nvidia::WARP_SIZE;
use crate::formats::side::Manifest;
use crate::formats::side::triton::{GROUP_PREFIX, Part};
use crate::model::api;
use crate::model::{CacheEntry, FileId, GroupReason, Inventory, NodeId};

/// The endings of the files without which an entry cannot be loaded.
const CODE_ENDINGS: [&str; 5] = [".hsaco", ".cubin", ".hsaco_path", ".spv", ".zebin"];
/// What the name of a folder starts with while another process is still writing there.
const UNFINISHED_PREFIX: &str = "tmp.pid_";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct EntryKey {
    folder: InstalledPath,
    /// What the names of the entry's files share.
    stem: String,
}

struct Caches<'a> {
    installation: &'a Installation,
    entries: BTreeMap<EntryKey, CacheEntry>,
    /// The entry's folder for each code object that is kept outside it.
    outside_files: BTreeMap<InstalledPath, InstalledPath>,
    /// The entries of a Triton that compiles again when a file is gone.
    recompiled: Vec<EntryKey>,
}

/// Returns one proposal for each cache.
pub fn link(
    inventory: &mut Inventory,
    manifests: &[PlacedManifest],
    installation: &Installation,
) -> Vec<Proposal> {
    let mut caches = Caches {
        installation,
        entries: BTreeMap::new(),
        outside_files: BTreeMap::new(),
        recompiled: Vec::new(),
    };
    for PlacedManifest { node, manifest } in manifests {
        let path = installation.path(inventory.nodes[*node].file);
        if let Manifest::Triton(part) = manifest
            && !path.folder().name().starts_with(UNFINISHED_PREFIX)
        {
            caches.add(part, *node, path);
        }
    }

    caches.forgive_deleted_files();

    let proposals = caches.proposals(inventory);
    caches.give_shared_memory(inventory);
    caches.take_thread_limits(inventory);
    inventory.cache_entries = caches.entries.into_values().collect();
    proposals
}

impl Caches<'_> {
    fn add(&mut self, part: &Part, node: NodeId, path: &InstalledPath) {
        let name = path.name();
        let (stem, _) = name
            .trim_start_matches(GROUP_PREFIX)
            .rsplit_once('.')
            .unwrap_or_default();
        let key = EntryKey {
            folder: path.folder(),
            stem: stem.into(),
        };
        let entry = self.entries.entry(key.clone()).or_insert(CacheEntry {
            node,
            kernel: None,
            target: None,
            shared_memory: None,
            tensor_memory: None,
            threads: None,
            max_threads: None,
            missing: None,
        });
        let exists = |name: &str| self.installation.exists(&path.beside(name));

        match part {
            Part::Pointer(code) => {
                self.outside_files.insert(path.beside(code), path.folder());
                entry.node = node;
                entry.missing = (code.is_empty() || !exists(code)).then(|| code.clone());
            }
            // Without its metadata the entry is a miss, which is harmless.
            Part::Group(_) if !exists(&format!("{stem}.json")) => {}
            Part::Group(names) => {
                let gone = names.iter().find(|name| is_code(name) && !exists(name));
                if entry.missing.is_none() {
                    entry.missing = gone.cloned();
                }
            }
            Part::Metadata(metadata) => {
                entry.kernel = Some(metadata.kernel);
                entry.target = metadata.target.clone();
                entry.shared_memory = Some(metadata.shared_memory);
                entry.tensor_memory = metadata.tensor_memory;
                entry.threads = metadata
                    .warps
                    .map(|warps| warps.saturating_mul(WARP_SIZE.into()));
                if metadata.is_recompiled {
                    self.recompiled.push(key);
                }
            }
        }
    }

    /// Forgets the missing files that Triton would compile again. A file that is there and empty
    /// still fails, since Triton only asks whether it exists.
    fn forgive_deleted_files(&mut self) {
        for key in &self.recompiled {
            if let Some(entry) = self.entries.get_mut(key)
                && let Some(name) = &entry.missing
            {
                let path = key.folder.with_path(key.folder.path.join(name));
                if !self.installation.is_empty_file(&path) {
                    entry.missing = None;
                }
            }
        }
    }

    /// Tells each entry's kernel of the shared memory that Triton passes it at launch.
    fn give_shared_memory(&self, inventory: &mut Inventory) {
        let mut stated = BTreeMap::new();
        for (key, entry) in &self.entries {
            if let (Some(kernel), Some(bytes)) = (entry.kernel, entry.shared_memory) {
                stated.insert((&key.folder, kernel), bytes);
            }
        }
        if stated.is_empty() {
            return;
        }

        for image in inventory.images.values_mut() {
            let path = self.installation.path(inventory.nodes[image.node].file);
            let folder = match self.outside_files.get(path) {
                Some(entry_folder) => entry_folder.clone(),
                None => path.folder(),
            };
            let api = api::for_code(&image.target);
            let reserved = api.map_or(0, |api| api.overhead.reserved_shared_memory);

            for kernel in &mut image.contents.kernels {
                if let Some(&bytes) = stated.get(&(&folder, kernel.name))
                    && let Some(resources) = &mut kernel.resources
                {
                    resources.dynamic_shared_memory = Some(bytes);
                    // Triton's figure leaves out what the driver reserves.
                    if resources.shared_memory == reserved {
                        resources.shared_memory = 0;
                    }
                }
            }
        }
    }

    /// Tells each entry how many threads the registers of its cubin's kernel leave room for.
    fn take_thread_limits(&mut self, inventory: &Inventory) {
        for (key, entry) in &mut self.entries {
            let cubin = key
                .folder
                .with_path(key.folder.path.join(format!("{}.cubin", key.stem)));
            let file = self.installation.file_at(&cubin);
            let images = file
                .into_iter()
                .flat_map(|file| inventory.file_images(file));
            let mut kernels = images.flat_map(|image| &image.contents.kernels);
            let kernel = kernels.find(|kernel| Some(kernel.name) == entry.kernel);
            let limit = kernel.and_then(|kernel| kernel.resources?.max_threads);
            entry.max_threads = limit.map(|limit| limit.get().into());
        }
    }

    fn proposals(&self, inventory: &Inventory) -> Vec<Proposal> {
        let entry_folders: BTreeSet<&InstalledPath> =
            self.entries.keys().map(|key| &key.folder).collect();

        let mut caches = BTreeMap::<InstalledPath, Vec<FileId>>::new();
        for file in inventory.files_with_code() {
            let path = self.installation.path(file);
            if entry_folders.contains(&path.folder()) {
                caches.entry(path.folder().folder()).or_default().push(file);
            } else if let Some(entry) = self.outside_files.get(path) {
                caches.entry(entry.folder()).or_default().push(file);
            }
        }

        let reason = GroupReason::TritonCache;
        caches
            .into_values()
            .map(|files| Proposal { files, reason })
            .collect()
    }
}

fn is_code(name: &str) -> bool {
    CODE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
