//! Kernels that have one instance for each family of GPUs, as rocPRIM's have for each wave size.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::base::names::NameId;
use crate::judge::rules::Context;
use crate::model::{BundleId, Image};

/// The registered kernels of one bundle that some of its images have and others lack, each with a
/// digest of its name without the numbers.
pub struct Twins(HashMap<NameId, u64>);

impl Twins {
    pub fn of(context: &Context, bundle: BundleId, registered: &[NameId]) -> Self {
        let inventory = context.inventory;
        let mut copies: HashMap<NameId, usize> = registered.iter().map(|&name| (name, 0)).collect();
        let mut images = 0;
        for image in inventory
            .bundle_images(bundle)
            .filter(|image| image.was_read())
        {
            images += 1;
            for name in image.kernel_names() {
                copies.entry(name).and_modify(|copies| *copies += 1);
            }
        }

        let mut shapes = HashMap::default();
        for (name, copies) in copies {
            if copies > 0 && copies < images {
                shapes.extend(shape(inventory.names.bytes(name)).map(|shape| (name, shape)));
            }
        }
        Self(shapes)
    }

    /// Splits `missing` into the names for which `image` has a twin, and the others.
    pub fn partition(&self, image: &Image, missing: Vec<NameId>) -> (Vec<NameId>, Vec<NameId>) {
        let present: HashSet<&u64> = image
            .kernel_names()
            .filter_map(|name| self.0.get(&name))
            .collect();
        let has_twin = |name: &NameId| {
            self.0
                .get(name)
                .is_some_and(|shape| present.contains(shape))
        };
        missing.into_iter().partition(has_twin)
    }
}

/// Instances of a template that differ only in numbers have one shape. A C name has none.
fn shape(name: &[u8]) -> Option<u64> {
    let mut letters = name.strip_prefix(b"_Z")?.to_vec();
    // This is `retain` without its branch, which goes wrong at every number of a long name.
    let mut length = 0;
    for index in 0..letters.len() {
        letters[length] = letters[index];
        length += usize::from(!letters[length].is_ascii_digit());
    }
    Some(FixedState::default().hash_one(&letters[..length]))
}
