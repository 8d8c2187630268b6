//! Finds which files of one build stand for which of another, for baselines and for `diff`.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::file_key::FileKey;

/// Files of two builds, each with what the caller knows of it.
pub struct Builds<'a, T> {
    pub old: Vec<(&'a FileKey, T)>,
    pub new: Vec<(&'a FileKey, T)>,
}

impl<T> Default for Builds<'_, T> {
    fn default() -> Self {
        Self {
            old: Vec::new(),
            new: Vec::new(),
        }
    }
}

impl<'a, T> Builds<'a, T> {
    /// Takes out the groups of files that have the same pattern, and whose versions tell them from
    /// their namesakes, as with `python3.11/_C.so` and `python3.12/_C.so`.
    pub fn take_by_versions(&mut self) -> Vec<Self> {
        // For each version in a pattern, how many files of each build have it.
        let mut counts = HashMap::<(&str, &str), [usize; 2]>::default();
        for (build, files) in [&self.old, &self.new].into_iter().enumerate() {
            for &(key, _) in files {
                for version in key.versions.iter() {
                    counts.entry((&key.pattern, version)).or_default()[build] += 1;
                }
            }
        }
        let versions = |key: &'a FileKey| key.versions.iter().map(|it| (&*key.pattern, &**it));

        // A version that only one build has, such as that of the release, tells nothing.
        let mut groups = self.take_alike(|key, _| {
            let shared = Vec::from_iter(versions(key).filter(|it| !counts[it].contains(&0)));
            (!shared.is_empty()).then_some(shared)
        });
        // Failing that, one version is enough if no other file has it.
        groups.extend(self.take_alike(|key, _| versions(key).find(|it| counts[it] == [1, 1])));
        groups
    }

    /// Takes out the groups of files that have the same `likeness`, and that both builds share in.
    pub fn take_alike<L: Ord>(
        &mut self,
        likeness: impl Fn(&'a FileKey, &T) -> Option<L>,
    ) -> Vec<Self> {
        let mut groups = BTreeMap::<Option<L>, Self>::new();
        for file in self.old.drain(..) {
            let group = groups.entry(likeness(file.0, &file.1)).or_default();
            group.old.push(file);
        }
        for file in self.new.drain(..) {
            let group = groups.entry(likeness(file.0, &file.1)).or_default();
            group.new.push(file);
        }

        let mut taken = Vec::new();
        for (likeness, group) in groups {
            if likeness.is_none() || group.old.is_empty() || group.new.is_empty() {
                self.put_back(group);
            } else {
                taken.push(group);
            }
        }
        taken
    }

    pub fn put_back(&mut self, files: Self) {
        self.old.extend(files.old);
        self.new.extend(files.new);
    }
}
