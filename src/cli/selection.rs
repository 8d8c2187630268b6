//! `--target` and `--name`.

use std::collections::BTreeSet;

use clap::Args;
use rayon::prelude::*;

use crate::model::{Image, Inventory};
use crate::names::{NameId, NamePattern};
use crate::wording::list;

#[derive(Args)]
#[command(next_help_heading = "Selection")]
pub struct Selection {
    /// Only images for this target; gfx90a selects gfx90a:xnack- too
    #[arg(long, value_name = "TARGET", value_delimiter = ',')]
    pub target: Vec<String>,
    /// Only symbols whose name holds this text, or matches it if it has * or ?
    #[arg(long, value_name = "PATTERN")]
    pub name: Vec<NamePattern>,
}

/// A selection, applied to one inventory's names.
pub struct Selected<'a> {
    targets: &'a [String],
    names: Option<foldhash::HashSet<NameId>>,
}

impl Selection {
    pub fn within(&self, inventory: &Inventory) -> Selected<'_> {
        let mut selected = Selected {
            targets: &self.target,
            names: None,
        };
        if !self.name.is_empty() {
            let images = inventory
                .images
                .values()
                .filter(|image| selected.has_image(image));
            let all: foldhash::HashSet<NameId> = images.flat_map(Image::symbol_names).collect();
            let is_match = |&name: &NameId| {
                self.name
                    .iter()
                    .any(|pattern| pattern.matches(&inventory.names, name))
            };
            selected.names = Some(all.into_par_iter().filter(is_match).collect());
        }
        selected
    }

    pub fn why_empty(&self, inventory: &Inventory) -> String {
        let targets: BTreeSet<_> = inventory
            .images
            .values()
            .map(|image| &image.target)
            .collect();
        match targets.is_empty() {
            true => "the inputs hold no device code".into(),
            false => format!(
                "no image matches --target and --name; the targets are {}",
                list(targets, 40)
            ),
        }
    }
}

impl Selected<'_> {
    pub fn has_name(&self, name: NameId) -> bool {
        self.names
            .as_ref()
            .is_none_or(|names| names.contains(&name))
    }

    pub fn has_image(&self, image: &Image) -> bool {
        (self.targets.is_empty()
            || self
                .targets
                .iter()
                .any(|filter| image.target.is_selected_by(filter)))
            && (self.names.is_none() || image.symbol_names().any(|name| self.has_name(name)))
    }
}
