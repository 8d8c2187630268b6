//! Which of a package's libraries for several toolkits it opens under a runtime.

use foldhash::HashSet;

use crate::facts::Version;
use crate::model::{FileId, Group, GroupReason, Inventory, System};

/// The files that the runtime's version is known to leave unopened.
pub fn unopened_files(inventory: &Inventory, system: &System) -> HashSet<FileId> {
    let mut unopened = HashSet::default();
    for group in inventory.groups.values() {
        if group.reason == GroupReason::OneForEachToolkit {
            unopened.extend(unopened_in(inventory, system, group));
        }
    }
    unopened
}

/// A package opens the newest build that is not newer than the runtime, or else the oldest.
fn unopened_in(inventory: &Inventory, system: &System, group: &Group) -> Vec<FileId> {
    let toolkit_of = |file: FileId| inventory.files[file].toolkit;
    let toolkits: Vec<_> = group
        .files
        .iter()
        .filter_map(|&file| toolkit_of(file))
        .collect();
    let Some(runtime) = system.runtime(toolkits[0].platform) else {
        return Vec::new();
    };

    let opened_under = |runtime: Option<Version>| {
        let fitting = toolkits
            .iter()
            .filter(|toolkit| runtime.is_none_or(|runtime| toolkit.version <= runtime));
        fitting.max().or(toolkits.iter().min()).copied()
    };
    let opened =
        opened_under(Some(runtime.versions.oldest))..=opened_under(runtime.versions.newest);

    let mut files = group.files.clone();
    files.retain(|&file| !opened.contains(&toolkit_of(file)));
    files
}
