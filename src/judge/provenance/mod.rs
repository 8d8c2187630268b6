//! Tells how the file of a finding came onto this machine and into the program.
//!
//! It looks at the disk, and only for the few files that have findings, so it runs after the rules.

mod advice;
mod owner;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use self::owner::{Manager, Owner, Owners};
use crate::base::facts::{Platform, Versions};
use crate::base::os;
use crate::base::wording::count;
use crate::model::{FileId, Finding, Inventory, Level, Node, Remedy, System};

/// The most chains, and the most owners, that one finding lists.
const MAX_LINES: usize = 3;

/// Hides what is private in a value.
pub type Redact = dyn Fn(&mut String) + Sync;

/// Knows which program loads each file, and which package manager installed it.
pub struct Provenance<'a> {
    inventory: &'a Inventory,
    /// How each library comes into the first program that has it, by its real path.
    chains: HashMap<&'a Path, String>,
    owners: Owners,
    /// What NVIDIA's driver supports, if that is known.
    driver: Option<Versions>,
    redact: Option<&'a Redact>,
}

impl<'a> Provenance<'a> {
    pub fn new(inventory: &'a Inventory, system: &System, redact: Option<&'a Redact>) -> Self {
        let mut chains = HashMap::default();
        for program in &inventory.programs.list {
            for (index, file) in program.files.iter().enumerate().skip(1) {
                let entry = chains.entry(file.real_path.as_path());
                entry.or_insert_with(|| program.chain(index));
            }
        }
        Self {
            inventory,
            chains,
            owners: Owners::default(),
            driver: system
                .runtime(Platform::Cuda)
                .map(|runtime| runtime.versions),
            redact,
        }
    }

    /// Adds the chains and the owners of its files, and suits its fix to whoever installed them.
    pub fn annotate(&mut self, finding: &mut Finding) {
        if finding.level == Level::Note {
            return;
        }

        let mut files_on_disk = BTreeSet::new();
        for &place in &finding.places {
            files_on_disk.insert(self.inventory.outermost(place).file);
        }

        let mut chains = BTreeSet::new();
        let mut owners = BTreeSet::<Owner>::new();
        for file in files_on_disk {
            let node = self.inventory.files[file].node;
            let Some(path) = real_path(&self.inventory.nodes[node]) else {
                continue;
            };
            chains.extend(self.chains.get(path.as_path()).cloned());
            owners.extend(self.owner_of(file, &path));
        }

        let chains = chains.iter().map(|chain| format!("loaded as {chain}"));
        add_lines(finding, chains.collect(), "more chain");
        let parts = owners.iter().map(|owner| format!("part of {owner}"));
        add_lines(finding, parts.collect(), "more package");

        advice::suit_to_loader(self.inventory, finding);
        advice::suit_to_owners(self.inventory, finding, &owners, self.driver);
        let needs_upgrade = |remedy: &Remedy| matches!(remedy, Remedy::Upgrade { .. });
        if finding.fix.iter().any(needs_upgrade)
            && let Some(owner) = self.owner_of_runtime()
        {
            advice::suit_to_runtime_owner(finding, &owner);
        }
    }

    fn owner_of(&mut self, file: FileId, real_path: &Path) -> Option<Owner> {
        let node = self.inventory.files[file].node;
        let package = &self.inventory.packages[self.inventory.package_of(node)];
        let mut owner = self.owners.of(real_path, package)?;
        if let Some(redact) = self.redact {
            let release = [&mut owner.release.project, &mut owner.release.version];
            release.into_iter().for_each(redact);
        }
        Some(owner)
    }

    /// The Python or conda package whose copy of a runtime the program gets.
    fn owner_of_runtime(&mut self) -> Option<Owner> {
        let inventory = self.inventory;
        let mut loaded = inventory.programs.files();
        let runtime = loaded.find(|file| file.runtime.is_some())?;

        let (file, _) = inventory.files.iter().find(|(_, file)| {
            real_path(&inventory.nodes[file.node]).as_ref() == Some(&runtime.real_path)
        })?;
        let owner = self.owner_of(file, &runtime.real_path)?;
        (owner.manager != Manager::Dpkg).then_some(owner)
    }
}

fn real_path(node: &Node) -> Option<PathBuf> {
    os::real_path(&node.origin.as_ref()?.path).ok()
}

fn add_lines(finding: &mut Finding, mut lines: Vec<String>, noun: &str) {
    if lines.len() > MAX_LINES {
        let rest = lines.split_off(MAX_LINES - 1);
        lines.push(format!("and {}", count(rest.len(), noun)));
    }
    finding.details.extend(lines);
}
