mod twins;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use self::twins::Twins;
use super::context::ImageInUse;
use super::{Context, Results, Rule, partial_coverage};
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target};
use crate::base::wording::{agree, count, list, number};
use crate::model::api;
use crate::model::{BundleId, Case, Device, Effect, Finding, Host, Level};

pub const RULE: Rule = Rule {
    id: "missing-device-symbol",
    level: Level::Warning,
    cases: &[
        &REGISTERED,
        &ONE_FOR_EACH_FAMILY,
        &super::program_failed::LOOKED_UP,
    ],
    summary: "Host code registers, or a program looks up, a name that the GPU's image lacks",
    levels: "Warning, since the program may never use it on that GPU; an error when `run` sees it \
        stop a program. With no GPU known, every \
        image is looked at. A note where a kernel has one instance for each family of GPUs, such \
        as one for wave32 and one for wave64, and the host registers them all.",
    cause: "Host and device code are compiled separately. A compile-time test of the GPU \
        architecture removed the kernel or variable from one image, or changed a template argument \
        and with it the kernel's name.",
    symptom: "The image loads, and first use aborts with \"Cannot find Symbol with name\" or \
        \"Cannot create GlobalVar Obj for symbol\". CUDA says \"named symbol not found\".",
    fix: "Put the test inside the kernel's body, so that the kernel exists for every target.",
    command: "kcheck check LIBRARY",
    check,
};

const REGISTERED: Case = Case::new("registered", Level::Warning, Effect::Fails)
    .with_headline("host code registers names that the device code lacks")
    .following_from(&partial_coverage::EMPTY_IMAGE);

const ONE_FOR_EACH_FAMILY: Case = Case::new("one-for-each-family", Level::Note, Effect::Loads)
    .with_headline("some kernels have one instance for each family of GPUs");

const MAX_TARGET_SETS: usize = 3;

/// The registered names that one image lacks.
struct Shortfall<'a> {
    bundle: BundleId,
    in_use: ImageInUse<'a>,
    names: Vec<NameId>,
    /// The image has another instance of each of these kernels in its place.
    has_twins: bool,
}

fn check(context: &Context, results: &mut Results) {
    for host in context.hosts(results) {
        let mut registered = BTreeMap::<BundleId, Vec<NameId>>::new();
        for registration in host.effective_registrations() {
            registered
                .entry(registration.bundle)
                .or_default()
                .push(registration.name);
        }
        let shortfalls: Vec<Shortfall> = registered
            .par_iter()
            .flat_map_iter(|(&bundle, names)| gaps_in(context, bundle, names))
            .collect();

        let mut by_gpu = BTreeMap::<(Option<&Gpu>, bool), Vec<Shortfall>>::new();
        for shortfall in shortfalls {
            let gpu = shortfall.in_use.device.map(|device| &device.gpu);
            by_gpu
                .entry((gpu, shortfall.has_twins))
                .or_default()
                .push(shortfall);
        }
        for shortfalls in by_gpu.into_values() {
            results.add(finding(
                context,
                host,
                shortfalls[0].in_use.device,
                &shortfalls,
            ));
        }
    }
}

fn gaps_in<'a>(
    context: &Context<'a>,
    bundle: BundleId,
    registered: &[NameId],
) -> Vec<Shortfall<'a>> {
    let mut shortfalls = Vec::new();
    let mut twins = None;
    for in_use in context.images_in_use(&[bundle]) {
        let is_missing = |&name: &NameId| !context.has_symbol(in_use.image, name);
        let names: Vec<NameId> = registered.iter().copied().filter(is_missing).collect();
        if !in_use.image.was_read() || names.is_empty() {
            continue;
        }

        let twins = twins.get_or_insert_with(|| Twins::of(context, bundle, registered));
        let (replaced, absent) = twins.partition(in_use.image, names);
        for (names, has_twins) in [(absent, false), (replaced, true)] {
            if !names.is_empty() {
                shortfalls.push(Shortfall {
                    bundle,
                    in_use,
                    names,
                    has_twins,
                });
            }
        }
    }
    shortfalls
}

fn finding(
    context: &Context,
    host: &Host,
    device: Option<&Device>,
    shortfalls: &[Shortfall],
) -> Finding {
    let names: HashSet<NameId> = shortfalls
        .iter()
        .flat_map(|shortfall| &shortfall.names)
        .copied()
        .collect();
    let bundles: BTreeSet<BundleId> = shortfalls
        .iter()
        .map(|shortfall| shortfall.bundle)
        .collect();

    let places = bundles
        .into_iter()
        .map(|bundle| context.inventory.bundles[bundle].node);
    if shortfalls[0].has_twins {
        let message = format!(
            "{} that host code registers {} for other families of GPUs",
            count(names.len(), "kernel"),
            agree(names.len(), "is", "are")
        );
        let mut finding = Finding::new(&ONE_FOR_EACH_FAMILY, message)
            .detail("each family has its own instance, and the library picks that one");
        finding.gpu = device.map(|device| device.gpu.clone());
        return finding.at(places).naming(names);
    }

    let registers = format!("host code registers {}", count(names.len(), "name"));
    let finding = match device {
        Some(device) => Finding::new(
            &REGISTERED,
            format!("{registers} that the code for {device} lacks"),
        )
        .on(device),
        None => {
            let mut finding =
                Finding::new(&REGISTERED, format!("{registers} that some images lack"));
            finding.details = describe_target_sets(shortfalls);
            finding
        }
    };

    let api = api::for_platform(host.registrations[0].platform);
    finding
        .at(places)
        .naming(names)
        .seen(api.symptoms.missing_symbol)
        .fix("declare each alike for the host and all GPUs, and keep conditions inside kernels")
}

/// One line for each set of targets that lack the same names, the largest first.
fn describe_target_sets(shortfalls: &[Shortfall]) -> Vec<String> {
    let mut lacked_by_target = BTreeMap::<&Target, HashSet<NameId>>::new();
    for shortfall in shortfalls {
        lacked_by_target
            .entry(&shortfall.in_use.image.target)
            .or_default()
            .extend(&shortfall.names);
    }
    let targets: Vec<&Target> = lacked_by_target.keys().copied().collect();

    // A set of targets is a list of indexes, which are quicker to compare.
    let mut set_of_name = HashMap::<NameId, Vec<usize>>::default();
    for (index, names) in lacked_by_target.into_values().enumerate() {
        for name in names {
            set_of_name.entry(name).or_default().push(index);
        }
    }
    let mut name_counts = BTreeMap::<Vec<usize>, usize>::new();
    for set in set_of_name.into_values() {
        *name_counts.entry(set).or_default() += 1;
    }
    let mut sets = Vec::from_iter(name_counts);
    sets.sort_by_key(|&(_, names)| Reverse(names));

    let mut lines = Vec::new();
    for (set, names) in sets.iter().take(MAX_TARGET_SETS) {
        let set = set.iter().map(|&index| targets[index]);
        lines.push(format!("{} missing on {}", number(names), list(set, 4)));
    }
    let rest: usize = sets
        .iter()
        .skip(MAX_TARGET_SETS)
        .map(|(_, names)| names)
        .sum();
    if rest > 0 {
        lines.push(format!("{} missing on other sets of targets", number(rest)));
    }
    lines
}
