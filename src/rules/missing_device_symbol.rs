use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::{Context, Results, Rule};
use crate::model::{BundleId, Device, Finding, Host, Level, Platform, Registration};
use crate::names::NameId;
use crate::target::Target;
use crate::text::{count, list, number};

pub const RULE: Rule = Rule {
    id: "missing-device-symbol",
    level: Level::Warning,
    summary: "Host code registers a name that the GPU's image lacks",
    levels: "Warning, since the program may never use it on that GPU. With no GPU known, every image is looked at.",
    cause: "Host and device code are compiled separately. A condition on the GPU removed the kernel from one image, \
        or changed a template argument and with it the kernel's name.",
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
    /// The targets that lack each name.
    names: HashMap<NameId, BTreeSet<&'a Target>>,
}

fn check(context: &Context, results: &mut Results) {
    for host in context.hosts(results) {
        results.findings.extend(missing(context, host).map(|missing| finding(context, host, missing)));
    }
}

fn missing<'a>(context: &Context<'a>, host: &Host) -> impl Iterator<Item = Missing<'a>> {
    // A runtime ignores all but the first registration of a handle.
    let mut handles = HashSet::default();
    let mut bundles = BTreeMap::<BundleId, Vec<&Registration>>::new();
    for (registration, bundle) in
        host.registrations.iter().filter(|(registration, _)| handles.insert(registration.address))
    {
        bundles.entry(*bundle).or_default().push(registration);
    }
    let mut by_gpu = BTreeMap::<Option<&Target>, Missing>::new();
    for (bundle, registrations) in bundles {
        for (image, device) in context.images_in_use(bundle).into_iter().filter(|(image, _)| image.was_read()) {
            let symbols = context.symbols(image);
            for registration in registrations.iter().filter(|registration| !symbols.contains_key(&registration.name)) {
                let missing = by_gpu
                    .entry(device.map(|device| &device.target))
                    .or_insert_with(|| Missing { device, ..Missing::default() });
                missing.bundles.insert(bundle);
                missing.names.entry(registration.name).or_default().insert(&image.target);
            }
        }
    }
    by_gpu.into_values()
}

fn finding(context: &Context, host: &Host, missing: Missing) -> Finding {
    let Missing { device, bundles, names } = missing;
    let lack = device.map_or("some images lack".into(), |device| format!("the code for {device} lacks"));
    let mut finding = Finding::new(
        Level::Warning,
        "registered",
        format!("host code registers {} that {lack}", count(names.len(), "name")),
    );
    match device {
        Some(device) => finding = finding.on(device),
        None => finding.details = groups(&names),
    }
    let symptom = match host.registrations[0].0.platform {
        Platform::Rocm => "as an abort, \"Cannot find Symbol with name\", if one is used on such a GPU",
        Platform::Cuda => "as \"named symbol not found\", if one is used on such a GPU",
    };
    let finding =
        finding.at(bundles.iter().map(|&bundle| context.inventory.bundles[bundle].node)).naming(names.into_keys());
    finding.seen(symptom).fix("move the condition on the GPU into the kernel's body")
}

/// One line for each set of targets that lack the same names, the largest first.
fn groups(names: &HashMap<NameId, BTreeSet<&Target>>) -> Vec<String> {
    let mut sizes = BTreeMap::<_, usize>::new();
    names.values().for_each(|targets| *sizes.entry(targets).or_default() += 1);
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let line =
        |&(targets, size): &(&BTreeSet<&Target>, usize)| format!("{} missing on {}", number(size), list(targets, 4));
    let rest: usize = sizes.iter().skip(MOST_GROUPS).map(|group| group.1).sum();
    sizes
        .iter()
        .take(MOST_GROUPS)
        .map(line)
        .chain((rest > 0).then(|| format!("{} missing on other sets of targets", number(rest))))
        .collect()
}
