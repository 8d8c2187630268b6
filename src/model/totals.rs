//! Sums over images.

use std::collections::BTreeMap;

use super::Image;
use crate::base::facts::Requirement;
use crate::base::target::Target;

#[derive(Default, Clone)]
pub struct Totals {
    pub images: usize,
    pub kernels: usize,
    pub variables: usize,
    /// The unpacked size of the images.
    pub bytes: u64,
    /// The requirement that asks for the newest runtime.
    pub requirement: Option<Requirement>,
}

impl Totals {
    pub fn of<'a>(images: impl IntoIterator<Item = &'a Image>) -> Self {
        let mut totals = Self::default();
        for image in images {
            totals.add(image);
        }
        totals
    }

    pub fn by_target<'a>(
        images: impl IntoIterator<Item = &'a Image>,
    ) -> BTreeMap<&'a Target, Self> {
        let mut targets = BTreeMap::<&Target, Self>::new();
        for image in images {
            targets.entry(&image.target).or_default().add(image);
        }
        targets
    }

    pub(super) fn add(&mut self, image: &Image) {
        self.images += 1;
        self.kernels += image.contents.kernels.len();
        self.variables += image.contents.variables.len();
        self.bytes += image.size;
        self.requirement = self.requirement.max(image.requirements().max());
    }
}
