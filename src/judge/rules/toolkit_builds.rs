//! Which of a package's libraries for several toolkits it opens under a runtime.

use crate::base::conventions::Toolkit;
use crate::base::facts::Version;
use crate::model::{File, Inventory, Runtime};

/// False if the file is a build for one toolkit, and `runtime` is known to make its package open
/// another.
pub fn is_opened(inventory: &Inventory, file: &File, runtime: &Runtime) -> bool {
    let (Some(own), Some(group)) = (file.toolkit, file.group) else {
        return true;
    };
    let builds = inventory.groups[group].files.iter();
    let toolkits: Vec<Toolkit> = builds
        .filter_map(|&build| inventory.files[build].toolkit)
        .collect();

    let oldest = opened_under(&toolkits, Some(runtime.versions.oldest));
    let newest = opened_under(&toolkits, runtime.versions.newest);
    own.platform != runtime.platform || (oldest..=newest).contains(&Some(own))
}

/// A package opens the newest build that is not newer than the runtime, or else the oldest.
/// A `runtime` of `None` is newer than any build.
fn opened_under(toolkits: &[Toolkit], runtime: Option<Version>) -> Option<Toolkit> {
    let fits =
        |toolkit: &&Toolkit| runtime.is_none_or(|runtime| toolkit.versions().oldest <= runtime);
    let newest_that_fits = toolkits.iter().filter(fits).max();
    newest_that_fits.or(toolkits.iter().min()).copied()
}
