//! `--target` and `--name`.

use std::collections::BTreeSet;

use clap::Args;

use crate::base::names::NamePattern;
use crate::base::wording::list_all;
use crate::model::{Filter, Inventory};

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only the code for this target; gfx90a selects gfx90a:xnack- too
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    pub target: Vec<String>,
    /// Only the kernels and variables whose name contains this text
    ///
    /// Paste a name as c++filt, a profiler or kcheck printed it. With * or ?, the pattern has to
    /// match the whole name.
    #[arg(long, value_name = "PATTERN")]
    pub name: Vec<NamePattern>,
}

impl Selection {
    pub fn within(&self, inventory: &Inventory) -> Filter {
        Filter::new(inventory, &self.target, &self.name)
    }

    /// Tells the user why nothing is selected.
    pub fn why_empty(&self, inventory: &Inventory) -> String {
        let images = inventory.images.values();
        let targets: BTreeSet<_> = images.map(|image| &image.target).collect();
        let by_target = Filter::new(inventory, &self.target, &[]);

        if targets.is_empty() {
            "the inputs hold no GPU code".into()
        } else if by_target.images(inventory).next().is_none() {
            format!(
                "no code matches --target; the targets are {}",
                list_all(targets)
            )
        } else {
            "no kernel or variable matches --name; 'kcheck inspect --kernels' lists them".into()
        }
    }
}
