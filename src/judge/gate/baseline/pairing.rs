//! Pairs the files that a baseline recorded with the files of this build, one to one.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::identity::Identity;

/// The faults of one file, in a form that is equal for equal faults.
pub type Faults = BTreeSet<String>;
/// Files and their faults. A healthy file has none.
pub type Files<'a> = BTreeMap<&'a Identity, Faults>;

/// The files that share a pattern, and that have no partner yet.
#[derive(Default)]
struct Namesakes<'a> {
    recorded: Vec<&'a Identity>,
    present: Vec<&'a Identity>,
    /// The recorded file for each present one that has its partner.
    pairs: Vec<(&'a Identity, &'a Identity)>,
}

/// The recorded file for each present file that has one.
pub fn pair<'a>(recorded: &Files<'a>, present: &Files<'a>) -> BTreeMap<&'a Identity, &'a Identity> {
    let mut patterns = BTreeMap::<&str, Namesakes>::new();
    for &file in recorded.keys() {
        let namesakes = patterns.entry(&file.pattern).or_default();
        namesakes.recorded.push(file);
    }
    for &file in present.keys() {
        if let Some(namesakes) = patterns.get_mut(file.pattern.as_str()) {
            namesakes.present.push(file);
        }
    }

    let mut pairs = BTreeMap::new();
    for mut namesakes in patterns.into_values() {
        // A file that is still there keeps its entries even if it is healthy now, so that they
        // cannot pass to a namesake.
        namesakes.pair_by_versions();

        // The others were renamed by a new version, hash or tag.
        namesakes.present.retain(|file| !present[file].is_empty());
        namesakes.pair_by(|file| Some(&recorded[file]), |file| Some(&present[file]));
        // Whatever is left is paired in order.
        namesakes.pair_by(|_| Some(()), |_| Some(()));
        pairs.extend(namesakes.pairs);
    }
    pairs
}

impl<'a> Namesakes<'a> {
    fn pair_by_versions(&mut self) {
        let recorded_counts = version_counts(&self.recorded);
        let present_counts = version_counts(&self.present);

        // A version that only one build has, such as that of the release, tells nothing.
        let is_in_both = |version: &&String| {
            recorded_counts.contains_key(version) && present_counts.contains_key(version)
        };
        let shared_versions = |file: &'a Identity| {
            let versions: Vec<&String> = file.versions.iter().filter(is_in_both).collect();
            (!versions.is_empty()).then_some(versions)
        };

        // If several files are left with the same versions, their faults have to tell them apart.
        let mut counts = BTreeMap::<_, usize>::new();
        for &file in &self.present {
            *counts.entry(shared_versions(file)).or_default() += 1;
        }
        let unique_versions =
            |file| shared_versions(file).filter(|_| counts[&shared_versions(file)] == 1);
        self.pair_by(shared_versions, unique_versions);

        // Entries of version 1 hold only some of a file's versions.
        let is_telling = |version: &&'a String| {
            recorded_counts.get(version) == Some(&1) && present_counts.get(version) == Some(&1)
        };
        let telling_version = |file: &'a Identity| file.versions.iter().find(is_telling);
        self.pair_by(telling_version, telling_version);
    }

    /// Pairs the files whose keys are equal, in order. A file without a key stays unpaired.
    fn pair_by<K: Ord>(
        &mut self,
        recorded_key: impl Fn(&'a Identity) -> Option<K>,
        present_key: impl Fn(&'a Identity) -> Option<K>,
    ) {
        let mut waiting = BTreeMap::<Option<K>, VecDeque<&Identity>>::new();
        for file in std::mem::take(&mut self.recorded) {
            let key = recorded_key(file);
            waiting.entry(key).or_default().push_back(file);
        }

        for file in std::mem::take(&mut self.present) {
            let key = present_key(file);
            let partner = if key.is_some() {
                waiting.get_mut(&key).and_then(VecDeque::pop_front)
            } else {
                None
            };
            match partner {
                Some(partner) => self.pairs.push((file, partner)),
                None => self.present.push(file),
            }
        }
        self.recorded = waiting.into_values().flatten().collect();
    }
}

/// How many of the files have each version.
fn version_counts<'a>(files: &[&'a Identity]) -> BTreeMap<&'a String, usize> {
    let mut counts = BTreeMap::new();
    for version in files.iter().flat_map(|file| &file.versions) {
        *counts.entry(version).or_default() += 1;
    }
    counts
}
