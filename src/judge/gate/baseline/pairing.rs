//! Gives each file of this build the entries of at most one file that the baseline recorded.

use foldhash::HashMap;

use crate::base::sorted_set::SortedSet;
use crate::model::file_key::FileKey;
use crate::model::pairing::Builds;

/// The faults of one file, in a form that is equal for equal faults. A healthy file has none.
pub type Faults = SortedSet<u64>;
type Files<'a> = Builds<'a, Faults>;
/// The recorded file for each present file that has one.
type Pairs<'a> = HashMap<&'a FileKey, &'a FileKey>;

pub fn pair(mut files: Files) -> Pairs {
    let mut pairs = Pairs::default();
    // A file that is still there keeps its entries even if it is healthy now, so that they cannot
    // pass to a namesake. If several have the same versions, their faults have to tell them apart.
    for group in files.take_by_versions() {
        if group.new.len() == 1 {
            files.put_back(pair_in_order(group, &mut pairs));
        } else {
            files.put_back(group);
        }
    }

    // The others were renamed by a new version, hash or tag.
    files.new.retain(|(_, faults)| !faults.is_empty());
    for group in files.take_alike(|key, faults| Some((&key.pattern, faults.clone()))) {
        files.put_back(pair_in_order(group, &mut pairs));
    }
    for group in files.take_alike(|key, _| Some(&key.pattern)) {
        pair_in_order(group, &mut pairs);
    }
    pairs
}

/// Returns the files that are left over.
fn pair_in_order<'a>(mut group: Files<'a>, pairs: &mut Pairs<'a>) -> Files<'a> {
    group.old.sort();
    group.new.sort();
    let count = group.old.len().min(group.new.len());
    let partners = group.new.drain(..count).zip(group.old.drain(..count));
    pairs.extend(partners.map(|((new, _), (old, _))| (new, old)));
    group
}
