//! Which of a package's libraries for several toolkits it opens under a runtime.

use foldhash::HashSet;

use crate::base::facts::{Toolkit, Version};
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

fn unopened_in(inventory: &Inventory, system: &System, group: &Group) -> Vec<FileId> {
    let toolkit_of = |file: &FileId| inventory.files[*file].toolkit;
    let toolkits: Vec<Toolkit> = group.files.iter().filter_map(toolkit_of).collect();
    let Some(runtime) = system.runtime(toolkits[0].platform) else {
        return Vec::new();
    };

    let oldest = opened_under(&toolkits, Some(runtime.versions.oldest));
    let newest = opened_under(&toolkits, runtime.versions.newest);
    let mut files = group.files.clone();
    files.retain(|file| !(oldest..=newest).contains(&toolkit_of(file)));
    files
}

/// A package opens the newest build that is not newer than the runtime, or else the oldest.
/// A `runtime` of `None` is newer than any build.
fn opened_under(toolkits: &[Toolkit], runtime: Option<Version>) -> Option<Toolkit> {
    let fits = |toolkit: &&Toolkit| runtime.is_none_or(|runtime| toolkit.version <= runtime);
    let newest_that_fits = toolkits.iter().filter(fits).max();
    newest_that_fits.or(toolkits.iter().min()).copied()
}
