//! The part of an inventory that `--target` and `--name` select.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Finding, Image, Inventory, Level, NodeId, Totals};
use crate::base::names::{NameId, NamePattern};
use crate::base::target::Target;

/// Decides what is shown, and never what is judged. The default selects everything.
#[derive(Default)]
pub struct Filter {
    hidden_images: HashSet<NodeId>,
    /// `None` selects every name.
    names: Option<HashSet<NameId>>,
}

impl Filter {
    /// An empty list of targets or of patterns selects all.
    pub fn new(inventory: &Inventory, targets: &[String], patterns: &[NamePattern]) -> Self {
        let mut filter = Self::default();
        for image in inventory.images.values() {
            let is_wanted = |target: &String| image.target.is_selected_by(target);
            if !targets.is_empty() && !targets.iter().any(is_wanted) {
                filter.hidden_images.insert(image.node);
            }
        }
        if patterns.is_empty() {
            return filter;
        }

        let candidates = filter.images(inventory).flat_map(Image::symbol_names);
        let candidates = Vec::from_iter(HashSet::from_iter(candidates));
        let mut names = HashSet::default();
        for pattern in patterns {
            names.extend(pattern.select(&inventory.names, &candidates));
        }

        for image in inventory.images.values() {
            if !image.symbol_names().any(|name| names.contains(&name)) {
                filter.hidden_images.insert(image.node);
            }
        }
        filter.names = Some(names);
        filter
    }

    pub fn has_image(&self, image: &Image) -> bool {
        !self.hidden_images.contains(&image.node)
    }

    pub fn has_name(&self, name: NameId) -> bool {
        let names = self.names.as_ref();
        names.is_none_or(|names| names.contains(&name))
    }

    /// Takes the names that are not selected out of a note. Returns whether the finding is to be
    /// shown, as an error or a warning always is.
    pub fn narrow_note(&self, inventory: &Inventory, finding: &mut Finding) -> bool {
        if finding.level > Level::Note || self.hidden_images.is_empty() && self.names.is_none() {
            return true;
        }
        let places = HashSet::from_iter(finding.places.iter().copied());
        let is_about_it = |image: &Image| {
            let mut around = inventory.ancestors(image.node);
            let is_inside = around.any(|node| places.contains(&node));
            (is_inside || places.is_empty())
                && (finding.targets.is_empty() || finding.targets.contains(&image.target))
        };
        let is_selected = self.images(inventory).any(is_about_it);

        let had_names = !finding.symbols.is_empty();
        finding.symbols.retain(|&name| self.has_name(name));
        is_selected && !(had_names && finding.symbols.is_empty())
    }

    /// The selected images of the whole inventory.
    pub fn images<'a>(&self, inventory: &'a Inventory) -> impl Iterator<Item = &'a Image> {
        let images = inventory.images.values();
        images.filter(|image| self.has_image(image))
    }

    /// The sums over what is selected of `images`.
    pub fn totals<'a>(&self, images: impl IntoIterator<Item = &'a Image>) -> Totals {
        let mut totals = Totals::default();
        for image in images.into_iter().filter(|image| self.has_image(image)) {
            self.add(&mut totals, image);
        }
        totals
    }

    pub fn totals_by_target<'a>(
        &self,
        images: impl IntoIterator<Item = &'a Image>,
    ) -> BTreeMap<&'a Target, Totals> {
        let mut targets = BTreeMap::new();
        for image in images.into_iter().filter(|image| self.has_image(image)) {
            self.add(targets.entry(&image.target).or_default(), image);
        }
        targets
    }

    fn add(&self, totals: &mut Totals, image: &Image) {
        totals.add(image);
        if self.names.is_some() {
            let variables = image.contents.variables.iter();
            totals.kernels -= self.count_hidden(image.kernel_names());
            totals.variables -= self.count_hidden(variables.map(|variable| variable.name));
        }
    }

    fn count_hidden(&self, names: impl Iterator<Item = NameId>) -> usize {
        names.filter(|&name| !self.has_name(name)).count()
    }
}
