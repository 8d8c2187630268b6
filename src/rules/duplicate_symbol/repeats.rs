//! Names that occur in several images of one target, which does no harm.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::model::{FileId, Finding, Image, Level};
use crate::names::NameId;
use crate::rules::{Context, Results};
use crate::target::Target;
use crate::text::{agree, count, size};

#[derive(Default)]
struct Repeats {
    names: HashSet<NameId>,
    families: BTreeSet<usize>,
    wasted_bytes: u64,
}

/// By the family that they are within, or `None` for those across families.
type Scopes = BTreeMap<Option<FileId>, Repeats>;

pub fn check(context: &Context, results: &mut Results) {
    let reported: HashSet<NameId> = results
        .findings
        .iter()
        .flat_map(|finding| finding.symbols.iter().copied())
        .collect();
    let mut targets = BTreeMap::<&Target, Vec<(usize, &Image)>>::new();
    for (index, family) in context.families.iter().enumerate() {
        // Nearly every shader is called `main`.
        for image in family
            .bundles
            .iter()
            .flat_map(|&bundle| context.inventory.bundle_images(bundle))
            .filter(|image| image.target != Target::Shader)
        {
            targets
                .entry(&image.target)
                .or_default()
                .push((index, image));
        }
    }
    let mut scopes = Scopes::new();
    for (scope, found) in targets
        .into_par_iter()
        .flat_map_iter(|(_, images)| repeats(&images, &reported))
        .collect::<Vec<_>>()
    {
        let all = scopes.entry(scope).or_default();
        all.names.extend(found.names);
        all.families.extend(found.families);
        all.wasted_bytes += found.wasted_bytes;
    }
    for (
        scope,
        Repeats {
            names,
            families,
            wasted_bytes,
        },
    ) in scopes
    {
        let (case, place) = if scope.is_some() {
            ("repeated", "image of a target")
        } else {
            ("repeated-across-files", "file")
        };
        let mut message = format!(
            "{} {} in more than one {place}",
            count(names.len(), "name"),
            agree(names.len(), "occurs", "occur")
        );
        if wasted_bytes > 0 {
            message += &format!("; identical copies take {}", size(wasted_bytes));
        }
        results.add(
            Finding::new(Level::Note, case, message)
                .between(
                    families
                        .into_iter()
                        .map(|family| context.families[family].node),
                )
                .naming(names),
        );
    }
}

fn repeats(images: &[(usize, &Image)], reported: &HashSet<NameId>) -> Scopes {
    let mut scopes = Scopes::new();
    let mut latest = HashMap::default();
    let mut copies = HashSet::default();
    for &(family, image) in images {
        let kernels = image
            .contents
            .kernels
            .iter()
            .map(|kernel| (kernel.name, kernel.fingerprint, kernel.code_size));
        let variables = image
            .contents
            .variables
            .iter()
            .filter(|variable| variable.is_visible)
            .map(|variable| (variable.name, 0, 0));
        for (name, fingerprint, code_size) in kernels.chain(variables) {
            let Some((earlier_family, earlier_fingerprint)) =
                latest.insert(name, (family, fingerprint))
            else {
                continue;
            };
            if reported.contains(&name) {
                continue;
            }
            let repeats = scopes
                .entry((earlier_family == family).then_some(family))
                .or_default();
            repeats.names.insert(name);
            repeats.families.extend([earlier_family, family]);
            copies.insert((name, earlier_fingerprint));
            if fingerprint != 0 && copies.contains(&(name, fingerprint)) {
                repeats.wasted_bytes += u64::from(code_size);
            }
        }
    }
    scopes
}
