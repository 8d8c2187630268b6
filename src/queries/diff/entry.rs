//! All the changes of one kernel or variable, for a person to read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Change, Comparison, Kind};
use crate::base::target::Target;

pub struct Entry<'a> {
    pub standing: Standing,
    /// The worst first.
    pub changes: Vec<&'a Change<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// At least one target no longer has it.
    Lost,
    Worse,
    /// It changed, and in no way for the worse.
    Changed,
    Gained,
}

/// The targets on which a symbol changed in just the same way.
pub struct Variant<'a> {
    pub changes: Vec<&'a Change<'a>>,
    pub targets: Vec<&'a Target>,
}

/// What slows a kernel down most comes before what only changes how it is called.
const GRAVEST: [Kind; 5] = [
    Kind::KernelLost,
    Kind::VariableLost,
    Kind::Occupancy,
    Kind::Spills,
    Kind::Scratch,
];

fn rank(change: &Change) -> impl Ord + use<> {
    let gravity = GRAVEST.iter().position(|kind| *kind == change.kind);
    (
        !change.is_regression,
        gravity.unwrap_or(GRAVEST.len()),
        change.kind,
        // PTX has larger numbers, which say less.
        !change.targets.iter().any(|target| target.is_machine_code()),
        Reverse(change.magnitude()),
    )
}

impl<'a> Entry<'a> {
    /// The worst first.
    pub fn all(comparison: &'a Comparison) -> Vec<Self> {
        let mut indexes = HashMap::default();
        let mut lists = Vec::<Vec<&Change>>::new();
        for change in comparison.told_changes() {
            if let Some(key) = change.key {
                let index = *indexes.entry((&change.file, key)).or_insert(lists.len());
                lists.resize_with(lists.len().max(index + 1), Vec::new);
                lists[index].push(change);
            }
        }

        let mut entries = Vec::from_iter(lists.into_iter().map(Self::new));
        entries.sort_by_key(|entry| (entry.standing, rank(entry.changes[0])));
        entries
    }

    fn new(mut changes: Vec<&'a Change<'a>>) -> Self {
        changes.sort_by_key(|change| rank(change));
        let standing = match changes[0].kind {
            Kind::KernelLost | Kind::VariableLost => Standing::Lost,
            Kind::KernelGained | Kind::VariableGained => Standing::Gained,
            _ if changes[0].is_regression => Standing::Worse,
            _ => Standing::Changed,
        };
        Self { standing, changes }
    }

    /// `None` if the builds have one file each.
    pub fn file(&self) -> Option<&'a str> {
        self.changes[0].file.as_ref().map(|file| &*file.short)
    }

    /// The worst first.
    pub fn variants(&self) -> Vec<Variant<'a>> {
        let mut by_target = BTreeMap::<&Target, Vec<usize>>::new();
        for (index, change) in self.changes.iter().enumerate() {
            for &target in &change.targets {
                by_target.entry(target).or_default().push(index);
            }
        }
        let mut by_changes = BTreeMap::<Vec<usize>, Vec<&Target>>::new();
        for (target, indexes) in by_target {
            by_changes.entry(indexes).or_default().push(target);
        }

        let variant = |(indexes, targets): (Vec<usize>, _)| Variant {
            changes: indexes.iter().map(|&index| self.changes[index]).collect(),
            targets,
        };
        by_changes.into_iter().map(variant).collect()
    }
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lost => "lost",
            Self::Worse => "worse",
            Self::Changed => "changed",
            Self::Gained => "gained",
        }
    }
}
