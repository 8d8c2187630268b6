//! What changed between two builds.

mod catalogue;
mod pairing;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use self::catalogue::{Catalogue, Symbol};
use crate::facts::{Platform, Requirement};
use crate::model::Inventory;
use crate::names::{NameId, Names};
use crate::target::Target;

/// In the order that they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    TargetLost,
    TargetGained,
    Runtime,
    KernelLost,
    KernelGained,
    VariableLost,
    VariableGained,
    Arguments,
    VariableSize,
    Spills,
    Scratch,
    SharedMemory,
    Registers,
    CodeSize,
}

pub struct Change<'a> {
    pub kind: Kind,
    /// Where the builds have several files.
    pub file: Option<String>,
    pub symbol: Option<(&'a Names, NameId)>,
    pub targets: Vec<&'a Target>,
    /// The old value and the new.
    pub values: Option<Values>,
    /// Something was lost or grew.
    pub is_regression: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Values {
    Numbers(u64, u64),
    Texts(String, String),
}

impl Kind {
    pub const NAMES: [(Self, &'static str); 14] = [
        (Self::TargetLost, "target-lost"),
        (Self::TargetGained, "target-gained"),
        (Self::Runtime, "runtime"),
        (Self::KernelLost, "kernel-lost"),
        (Self::KernelGained, "kernel-gained"),
        (Self::VariableLost, "variable-lost"),
        (Self::VariableGained, "variable-gained"),
        (Self::Arguments, "arguments"),
        (Self::VariableSize, "variable-size"),
        (Self::Spills, "spills"),
        (Self::Scratch, "scratch"),
        (Self::SharedMemory, "shared-memory"),
        (Self::Registers, "registers"),
        (Self::CodeSize, "code-size"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}

impl Change<'_> {
    /// `gates` holds names of kinds, `regression` or `any`. A measure that shrank trips only the last.
    pub fn trips(&self, gates: &[String]) -> bool {
        let is_gain = matches!(
            self.kind,
            Kind::TargetGained | Kind::KernelGained | Kind::VariableGained
        );
        gates.iter().any(|gate| match gate.as_str() {
            "any" => true,
            "regression" => self.is_regression,
            kind => kind == self.kind.name() && (self.is_regression || is_gain),
        })
    }
}

/// Changes that are the same on several targets, by kind, name and values.
type Merged<'a, 'b> = BTreeMap<(Kind, &'b str, Option<Values>), Change<'a>>;

pub fn compare<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Change<'a>> {
    let mut changes = Vec::from_iter(
        Platform::ALL
            .into_iter()
            .filter_map(|platform| runtime_change(old, new, platform)),
    );
    for pair in pairing::pairs(old, new) {
        let (before, after) = rayon::join(
            || Catalogue::of(old, &pair.old),
            || Catalogue::of(new, &pair.new),
        );
        changes.extend(
            compare_files(&before, &after)
                .into_iter()
                .map(|change| Change {
                    file: pair.name.clone(),
                    ..change
                }),
        );
    }
    let size = |change: &Change| {
        if let Some(Values::Numbers(old, new)) = change.values {
            old.abs_diff(new)
        } else {
            0
        }
    };
    changes.sort_by_key(|change| (change.kind, Reverse(size(change))));
    changes
}

fn compare_files<'a>(before: &Catalogue<'a>, after: &Catalogue<'a>) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (kind, one, other) in [
        (Kind::TargetLost, before, after),
        (Kind::TargetGained, after, before),
    ] {
        let only = one
            .targets
            .keys()
            .filter(|target| !other.targets.contains_key(*target));
        changes.extend(only.map(|&target| Change {
            kind,
            file: None,
            symbol: None,
            targets: vec![target],
            values: None,
            is_regression: kind == Kind::TargetLost,
        }));
    }
    let (mut merged, most_copies) = (Merged::new(), [before, after].map(Catalogue::most_copies));
    for &target in before
        .targets
        .keys()
        .filter(|target| after.targets.contains_key(*target))
    {
        compare_symbols(target, [before, after], &most_copies, &mut merged);
    }
    changes.extend(merged.into_values());
    changes
}

fn runtime_change<'a>(old: &Inventory, new: &Inventory, platform: Platform) -> Option<Change<'a>> {
    let highest = |inventory: &Inventory| -> Option<Option<Requirement>> {
        let mut images = inventory
            .images
            .values()
            .filter(|image| crate::api::platform_of(&image.target) == Some(platform))
            .peekable();
        images.peek()?;
        Some(images.flat_map(|image| image.requirements()).max())
    };
    let (old, new) = (highest(old)?, highest(new)?);
    let version = |requirement: &Option<Requirement>| {
        requirement.as_ref().map(|requirement| requirement.oldest)
    };
    let text = |requirement: &Option<Requirement>| {
        requirement
            .as_ref()
            .map_or(format!("any {platform}"), |needed| {
                format!("{needed} ({})", needed.feature)
            })
    };
    let values = Some(Values::Texts(text(&old), text(&new)));
    (version(&old) != version(&new)).then(|| Change {
        kind: Kind::Runtime,
        file: None,
        symbol: None,
        targets: Vec::new(),
        values,
        is_regression: version(&new) > version(&old),
    })
}

fn compare_symbols<'a, 'b>(
    target: &'a Target,
    [before, after]: [&'b Catalogue<'a>; 2],
    most_copies: &[HashMap<&str, usize>; 2],
    merged: &mut Merged<'a, 'b>,
) {
    let mut add = |kind, side: &'b Catalogue<'a>, symbol: &Symbol, values: Option<Values>| {
        let is_regression = match values {
            Some(Values::Numbers(old, new)) => new > old || kind == Kind::VariableSize,
            _ => !matches!(kind, Kind::KernelGained | Kind::VariableGained),
        };
        let change = Change {
            kind,
            file: None,
            symbol: Some((side.names, symbol.name)),
            targets: Vec::new(),
            values: values.clone(),
            is_regression,
        };
        merged
            .entry((kind, side.key(symbol.name), values))
            .or_insert(change)
            .targets
            .push(target);
    };
    let (old, new) = (before.symbols(target), after.symbols(target));
    let only = |one: &BTreeMap<_, Symbol<'a>>, other: &BTreeMap<_, Symbol>| -> Vec<Symbol<'a>> {
        one.iter()
            .filter(|(key, _)| !other.contains_key(*key))
            .map(|(_, symbol)| *symbol)
            .collect()
    };
    let (lost, gained) = (only(&old, &new), only(&new, &old));
    // A C++ kernel's arguments are part of its name.
    let (old_stems, new_stems) = (
        by_stem(before.names, &lost, !gained.is_empty()),
        by_stem(after.names, &gained, !lost.is_empty()),
    );
    let mut pairs: Vec<(Symbol, Symbol)> = old_stems
        .iter()
        .filter_map(|(stem, was)| Some(((*was)?, (*new_stems.get(stem)?)?)))
        .collect();
    let renamed: [BTreeSet<NameId>; 2] = [
        pairs.iter().map(|pair| pair.0.name).collect(),
        pairs.iter().map(|pair| pair.1.name).collect(),
    ];
    for (was, is) in &pairs {
        add(
            Kind::Arguments,
            after,
            is,
            Some(Values::Texts(
                split_signature(before.names, was.name).1,
                split_signature(after.names, is.name).1,
            )),
        );
    }
    for symbol in lost
        .iter()
        .filter(|symbol| !renamed[0].contains(&symbol.name))
    {
        add(
            if symbol.is_kernel {
                Kind::KernelLost
            } else {
                Kind::VariableLost
            },
            before,
            symbol,
            None,
        );
    }
    for symbol in gained
        .iter()
        .filter(|symbol| !renamed[1].contains(&symbol.name))
    {
        add(
            if symbol.is_kernel {
                Kind::KernelGained
            } else {
                Kind::VariableGained
            },
            after,
            symbol,
            None,
        );
    }
    for (was, is) in old
        .iter()
        .filter_map(|(key, was)| Some((*was, *new.get(key)?)))
    {
        if let Some((old, new)) = was
            .arguments
            .zip(is.arguments)
            .filter(|(old, new)| old != new)
        {
            add(
                Kind::Arguments,
                after,
                &is,
                Some(Values::Texts(
                    crate::model::signature(old),
                    crate::model::signature(new),
                )),
            );
        }
        // Copies that go on all targets alike are source files that were merged.
        let lacking = |side: usize, symbol: &Symbol| {
            most_copies[side]
                .get(after.key(is.name))
                .map_or(0, |most| most.saturating_sub(symbol.copies))
        };
        if is.copies < was.copies && lacking(1, &is) > lacking(0, &was) {
            let values = Values::Texts(format!("{} copies", was.copies), is.copies.to_string());
            add(
                if is.is_kernel {
                    Kind::KernelLost
                } else {
                    Kind::VariableLost
                },
                after,
                &is,
                Some(values),
            );
        }
        pairs.push((was, is));
    }
    for (was, is) in pairs {
        for (kind, (old, new)) in catalogue::MEASURES
            .into_iter()
            .zip(was.measures.into_iter().zip(is.measures))
        {
            if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
                add(kind, after, &is, Some(Values::Numbers(old, new)));
            }
        }
    }
}

/// Kernels by their name without its arguments. A stem that several share maps to `None`.
fn by_stem<'a>(
    names: &Names,
    symbols: &[Symbol<'a>],
    is_needed: bool,
) -> BTreeMap<String, Option<Symbol<'a>>> {
    let mut stems = BTreeMap::new();
    for symbol in symbols
        .iter()
        .filter(|symbol| is_needed && symbol.is_kernel)
    {
        stems
            .entry(split_signature(names, symbol.name).0)
            .and_modify(|sole| *sole = None)
            .or_insert(Some(*symbol));
    }
    stems
}

/// `scale<float>` and `(float*)`
fn split_signature(names: &Names, name: NameId) -> (String, String) {
    let (text, mut depth) = (names.demangled(name), 0);
    let opens_last = |c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    let (stem, arguments) = text.split_at(
        text.rfind(opens_last)
            .filter(|_| text.ends_with(')'))
            .unwrap_or(text.len()),
    );
    (stem.into(), arguments.into())
}
