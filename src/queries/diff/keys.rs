//! What stands for a symbol in both builds, whatever hashes and versions its name holds.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use twox_hash::XxHash3_128;

use crate::base::names::{NameId, Names, stable};
use crate::model::Image;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NameKey(u128);

pub type NameKeys = HashMap<NameId, NameKey>;

impl NameKey {
    fn of(name: &str) -> Self {
        Self(XxHash3_128::oneshot(name.as_bytes()))
    }
}

/// The keys of the names in the images of each build.
pub fn of_both(builds: [(&Names, &[&Image]); 2]) -> [NameKeys; 2] {
    let [mut old, mut new] = builds.map(|(names, images)| without_hashes(names, images));
    let in_old = HashSet::from_iter(old.values().copied());
    let in_new = HashSet::from_iter(new.values().copied());

    loosen_lone_keys(&mut old, builds[0].0, &in_new);
    loosen_lone_keys(&mut new, builds[1].0, &in_old);
    [old, new]
}

/// Demangling is slow, so only names without a partner are tried without inline namespaces.
fn loosen_lone_keys(keys: &mut NameKeys, names: &Names, partners: &HashSet<NameKey>) {
    keys.par_iter_mut().for_each(|(&name, key)| {
        if !partners.contains(key) {
            *key = NameKey::of(&stable::lasting(&names.mangled(name)));
        }
    });
}

fn without_hashes(names: &Names, images: &[&Image]) -> NameKeys {
    let distinct = HashSet::from_iter(images.iter().flat_map(|image| image.symbol_names()));
    let key = |name| (name, NameKey::of(&stable::stable(&names.mangled(name))));
    distinct.into_par_iter().map(key).collect()
}
