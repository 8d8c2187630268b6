//! Names that occur in several images of one target, which does no harm.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{REPEATED, REPEATED_ACROSS_FILES};
use crate::base::fingerprint::CodeHash;
use crate::base::names::NameId;
use crate::base::target::Target;
use crate::base::wording::{agree, count, size};
use crate::judge::rules::{Context, Results};
use crate::model::{Finding, GroupId, Image};

/// Where a name is repeated.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    AcrossGroups,
    Within(GroupId),
}

#[derive(Default)]
struct Repeats {
    names: HashSet<NameId>,
    groups: BTreeSet<GroupId>,
    /// The size of the copies whose code is the same as an earlier one's.
    wasted_bytes: u64,
}

/// One definition of a name.
#[derive(Clone, Copy)]
struct Definition {
    name: NameId,
    group: GroupId,
    code: Option<CodeHash>,
    code_size: u32,
}

pub fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let findings = results.findings.iter();
    let reported: HashSet<NameId> = findings
        .flat_map(|finding| finding.symbols.clone())
        .collect();

    let mut by_target = BTreeMap::<&Target, Vec<(GroupId, &Image)>>::new();
    for (id, group) in inventory.groups.iter() {
        for image in inventory.images_of(&group.bundles) {
            // Nearly every shader is called `main`.
            if !image.target.is_shader() {
                let images = by_target.entry(&image.target).or_default();
                images.push((id, image));
            }
        }
    }
    let of_each_target: Vec<_> = by_target
        .into_par_iter()
        .map(|(_, images)| find_repeats(&images, &reported))
        .collect();

    let mut scopes = BTreeMap::<Scope, Repeats>::new();
    for (scope, found) in of_each_target.into_iter().flatten() {
        let all = scopes.entry(scope).or_default();
        all.names.extend(found.names);
        all.groups.extend(found.groups);
        all.wasted_bytes += found.wasted_bytes;
    }
    for (scope, repeats) in scopes {
        results.add(finding(context, scope, repeats));
    }
}

fn find_repeats(
    images: &[(GroupId, &Image)],
    reported: &HashSet<NameId>,
) -> BTreeMap<Scope, Repeats> {
    let mut scopes = BTreeMap::<Scope, Repeats>::new();
    let mut latest = HashMap::default();
    let mut earlier_code = HashSet::default();
    let images = images.iter();
    for definition in images.flat_map(|&(group, image)| definitions(group, image)) {
        let Definition { name, group, .. } = definition;
        let Some(earlier) = latest.insert(name, definition) else {
            continue;
        };
        if reported.contains(&name) {
            continue;
        }

        let scope = if earlier.group == group {
            Scope::Within(group)
        } else {
            Scope::AcrossGroups
        };
        let repeats = scopes.entry(scope).or_default();
        repeats.names.insert(name);
        repeats.groups.extend([earlier.group, group]);

        earlier_code.insert((name, earlier.code));
        if definition.code.is_some() && earlier_code.contains(&(name, definition.code)) {
            repeats.wasted_bytes += u64::from(definition.code_size);
        }
    }
    scopes
}

fn definitions(group: GroupId, image: &Image) -> impl Iterator<Item = Definition> {
    let kernels = image.contents.kernels.iter().map(move |kernel| Definition {
        name: kernel.name,
        group,
        code: kernel.fingerprint.code_hash(),
        code_size: kernel.code_size.map_or(0, u32::from),
    });
    let variables = image.contents.variables.iter();
    let visible = variables.filter(|variable| variable.is_visible);
    let variables = visible.map(move |variable| Definition {
        name: variable.name,
        group,
        code: None,
        code_size: 0,
    });
    kernels.chain(variables)
}

fn finding(context: &Context, scope: Scope, repeats: Repeats) -> Finding {
    let (case, place) = match scope {
        Scope::Within(_) => (&REPEATED, "image of a target"),
        Scope::AcrossGroups => (&REPEATED_ACROSS_FILES, "file"),
    };

    let amount = repeats.names.len();
    let mut message = format!(
        "{} {} in more than one {place}",
        count(amount, "name"),
        agree(amount, "occurs", "occur")
    );
    if repeats.wasted_bytes > 0 {
        message += &format!("; identical copies take {}", size(repeats.wasted_bytes));
    }

    let groups = &context.inventory.groups;
    Finding::new(case, message)
        .between(repeats.groups.into_iter().map(|id| groups[id].node))
        .naming(repeats.names)
}
