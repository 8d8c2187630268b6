use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Context, Results, Rule};
use crate::model::{BundleId, Device, Finding, Host, Level, Platform};
use crate::names::NameId;
use crate::target::Target;
use crate::text::{count, list, number};

pub const RULE: Rule = Rule {
    id: "missing-device-symbol",
    level: Level::Warning,
    summary: "Host code registers a name that the GPU's image lacks",
    levels: "Warning, since the program may never use it on that GPU. With no GPU known, every image is looked at.",
    cause: "Host and device code are compiled separately. A condition on the GPU removed the kernel or variable from \
        one image, or changed a template argument and with it the kernel's name.",
    symptom: "The image loads, and first use aborts with \"Cannot find Symbol with name\" or \"Cannot create \
        GlobalVar Obj for symbol\". CUDA says \"named symbol not found\".",
    fix: "Put the condition inside the kernel's body, so that the kernel exists for every target.",
    command: "kcheck check LIBRARY",
    signs: &[
        "Cannot find Symbol",
        "Cannot create GlobalVar Obj",
        "named symbol not found",
        "invalid device symbol",
        "hipErrorNotFound",
        "InvalidSymbol",
        "CUDA_ERROR_NOT_FOUND",
        "invalid device function",
        "500",
    ],
    check,
};

const MOST_GROUPS: usize = 3;

/// What is missing for one GPU or, with none known, for any.
#[derive(Default)]
struct Missing<'a> {
    device: Option<&'a Device>,
    bundles: BTreeSet<BundleId>,
    names: BTreeMap<&'a Target, HashSet<NameId>>,
}

fn check(context: &Context, results: &mut Results) {
    for host in context.hosts(results) {
        results
            .findings
            .extend(missing(context, host).map(|missing| finding(context, host, missing)));
    }
}

fn missing<'a>(context: &Context<'a>, host: &Host) -> impl Iterator<Item = Missing<'a>> {
    // A runtime ignores all but the first registration of a handle.
    let mut handles = HashSet::default();
    let mut bundles = BTreeMap::<BundleId, Vec<NameId>>::new();
    for (registration, bundle) in host
        .registrations
        .iter()
        .filter(|(registration, _)| handles.insert(registration.address))
    {
        bundles.entry(*bundle).or_default().push(registration.name);
    }
    let lacking = bundles.par_iter().flat_map_iter(|(&bundle, registered)| {
        context
            .images_in_use(bundle)
            .into_iter()
            .filter(|(image, _)| image.was_read())
            .map(move |(image, device)| {
                let symbols = context.symbols(image);
                (
                    bundle,
                    image,
                    device,
                    Vec::from_iter(
                        registered
                            .iter()
                            .copied()
                            .filter(|name| !symbols.contains_key(name)),
                    ),
                )
            })
    });
    let mut by_gpu = BTreeMap::<Option<&Target>, Missing>::new();
    for (bundle, image, device, names) in lacking
        .filter(|(.., names)| !names.is_empty())
        .collect::<Vec<_>>()
    {
        let missing = by_gpu
            .entry(device.map(|device| &device.target))
            .or_insert_with(|| Missing {
                device,
                ..Missing::default()
            });
        missing.bundles.insert(bundle);
        missing
            .names
            .entry(&image.target)
            .or_default()
            .extend(names);
    }
    by_gpu.into_values()
}

fn finding(context: &Context, host: &Host, missing: Missing) -> Finding {
    let Missing {
        device,
        bundles,
        names: by_target,
    } = missing;
    let targets = Vec::from_iter(by_target.keys().copied());
    let mut names = HashMap::<NameId, Vec<usize>>::default();
    for (target, lacked) in by_target.into_values().enumerate() {
        lacked
            .into_iter()
            .for_each(|name| names.entry(name).or_default().push(target));
    }
    let lack = device.map_or("some images lack".into(), |device| {
        format!("the code for {device} lacks")
    });
    let mut finding = Finding::new(
        Level::Warning,
        "registered",
        format!(
            "host code registers {} that {lack}",
            count(names.len(), "name")
        ),
    );
    match device {
        Some(device) => finding = finding.on(device),
        None => finding.details = groups(&names, &targets),
    }
    let symptom = match host.registrations[0].0.platform {
        Platform::Rocm => {
            "as an abort, \"Cannot find Symbol with name\", if one is used on such a GPU"
        }
        Platform::Cuda => "as \"named symbol not found\", if one is used on such a GPU",
    };
    let finding = finding
        .at(bundles
            .iter()
            .map(|&bundle| context.inventory.bundles[bundle].node))
        .naming(names.into_keys());
    finding
        .seen(symptom)
        .fix("declare each alike for the host and all GPUs, and keep conditions inside kernels")
}

/// One line for each set of targets that lack the same names, the largest first. `names` holds indexes into `targets`.
fn groups(names: &HashMap<NameId, Vec<usize>>, targets: &[&Target]) -> Vec<String> {
    let mut sizes = BTreeMap::<_, usize>::new();
    names
        .values()
        .for_each(|group| *sizes.entry(group).or_default() += 1);
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let line = |&(group, size): &(&Vec<usize>, usize)| {
        format!(
            "{} missing on {}",
            number(size),
            list(group.iter().map(|&index| targets[index]), 4)
        )
    };
    let rest: usize = sizes.iter().skip(MOST_GROUPS).map(|group| group.1).sum();
    sizes
        .iter()
        .take(MOST_GROUPS)
        .map(line)
        .chain((rest > 0).then(|| format!("{} missing on other sets of targets", number(rest))))
        .collect()
}
