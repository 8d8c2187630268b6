//! Kernels that share a host handle, so that one copy runs for all callers.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{ARGUMENTS_DIFFER, CODE_DIFFERS, TARGETS_DIFFER};
use crate::base::fingerprint::{Comparison, Doubt};
use crate::base::names::NameId;
use crate::base::wording::{agree, count};
use crate::judge::rules::shared_handles::{Registered, shared_handles};
use crate::judge::rules::{Context, Results};
use crate::model::api::{self, Overhead};
use crate::model::{BundleId, Finding, Image, Kernel, NodeId, Registration};

/// How two copies of a kernel differ, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Difference {
    Arguments,
    Code,
    Targets,
    Unknown(Doubt),
}

/// One way in which the copies of two hosts differ. The hosts may be the same one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Conflict {
    host: NodeId,
    other_host: NodeId,
    difference: Difference,
}

/// The kernels that have one conflict, and the bundles that hold their copies.
#[derive(Default)]
struct Copies {
    bundles: BTreeSet<BundleId>,
    names: Vec<NameId>,
}

/// The images of two bundles that the same GPU would get.
struct Pairing<'a> {
    pairs: Vec<[&'a Image; 2]>,
    /// Some GPU gets an image from only one of the bundles.
    is_uneven: bool,
    /// No GPU is known, so all images are paired, even those that no GPU would get.
    is_of_all_images: bool,
}

pub fn check(context: &Context, results: &mut Results) {
    let mut pairings = HashMap::default();
    let mut conflicts = BTreeMap::<Conflict, Copies>::new();
    let is_kernel = |registration: &Registration<BundleId>| registration.variable.is_none();
    for handle in shared_handles(context.hosts(results), is_kernel) {
        let first = &handle[0];
        let mut differences = Vec::new();
        for other in handle.iter().filter(|other| other.bundle != first.bundle) {
            let bundles = [first.bundle, other.bundle];
            let pairing = pairings
                .entry(bundles)
                .or_insert_with(|| pair(context, bundles));
            if let Some(difference) = gravest_difference(context, pairing, first, other) {
                differences.push((difference, other.host.node, other.bundle));
            }
        }

        if let Some((difference, other_host, other_bundle)) = differences.into_iter().min() {
            let conflict = Conflict {
                host: first.host.node,
                other_host,
                difference,
            };
            let copies = conflicts.entry(conflict).or_default();
            copies.bundles.extend([first.bundle, other_bundle]);
            copies.names.push(first.name);
        }
    }

    for (conflict, copies) in conflicts {
        report(context, &conflict, copies, results);
    }
}

fn report(context: &Context, conflict: &Conflict, copies: Copies, results: &mut Results) {
    let inventory = context.inventory;
    let (case, what, symptom) = match conflict.difference {
        Difference::Unknown(doubt) => {
            let which = match doubt {
                Doubt::SourceFilesDiffer => {
                    "whose differences may come from other code in their source files"
                }
                Doubt::NotComparable => "in forms that cannot be compared",
            };
            let reason = format!("kernels that share a host handle have copies {which}");
            results.skip(Some(inventory.file_node(conflict.host)), reason);
            return;
        }
        Difference::Arguments => (
            &ARGUMENTS_DIFFER,
            "arguments",
            "as wrong results or a memory fault: one copy runs for all callers",
        ),
        Difference::Code => (
            &CODE_DIFFERS,
            "code",
            "as one copy running for all callers, with no error",
        ),
        Difference::Targets => (
            &TARGETS_DIFFER,
            "targets",
            "as \"invalid device function\" for all callers, if the copy without the GPU is \
                registered first",
        ),
    };

    let amount = copies.names.len();
    let message = format!(
        "{} {} one host handle and copies that differ in {what}",
        count(amount, "kernel"),
        agree(amount, "has", "each have")
    );
    let bundles = copies.bundles.into_iter();
    let finding = Finding::new(case, message)
        .between(bundles.map(|bundle| inventory.bundles[bundle].node))
        .naming(copies.names)
        .seen(symptom);

    results.add(if conflict.host == conflict.other_host {
        finding.fix("build those source files alike, or make the kernel static")
    } else {
        finding
            .detail("when these files are loaded into one process")
            .fix("build the libraries alike, or link them with -Wl,-Bsymbolic")
    });
}

fn pair<'a>(context: &Context<'a>, bundles: [BundleId; 2]) -> Pairing<'a> {
    let [one, other] = bundles.map(|bundle| images_by_gpu(context, bundle));

    let mut pairs = Vec::new();
    for (gpu, &image) in &one {
        if let Some(&counterpart) = other.get(gpu) {
            pairs.push([image, counterpart]);
        }
    }
    Pairing {
        is_uneven: pairs.len() < one.len().max(other.len()),
        is_of_all_images: context.concerned_devices(bundles[0]).is_empty(),
        pairs,
    }
}

/// The images in use, by the name of the GPU that gets them or else by their own target.
fn images_by_gpu<'a>(context: &Context<'a>, bundle: BundleId) -> BTreeMap<String, &'a Image> {
    let mut images = BTreeMap::new();
    for in_use in context.images_in_use(&[bundle]) {
        let name = match in_use.device {
            Some(device) => device.gpu.to_string(),
            None => in_use.image.target.to_string(),
        };
        images.insert(name, in_use.image);
    }
    images
}

fn gravest_difference<'a>(
    context: &Context<'a>,
    pairing: &Pairing<'a>,
    first: &Registered,
    other: &Registered,
) -> Option<Difference> {
    let mut differences = Vec::new();
    let mut has_equal_copies = false;
    for &[image, other_image] in &pairing.pairs {
        let kernel = context.kernel(image, first.name);
        let other_kernel = context.kernel(other_image, other.name);
        if let (Some(kernel), Some(other_kernel)) = (kernel, other_kernel) {
            match compare([image, other_image], kernel, other_kernel) {
                Some(difference) => differences.push(difference),
                None => has_equal_copies = true,
            }
        }
    }
    if pairing.is_uneven {
        differences.push(Difference::Targets);
    }

    // Where the machine code is equal, the fallback code beside it need not be compared.
    let gravest = differences.into_iter().min()?;
    let is_settled = pairing.is_of_all_images && has_equal_copies;
    if is_settled && gravest == Difference::Unknown(Doubt::NotComparable) {
        return None;
    }
    Some(gravest)
}

fn compare([image, other_image]: [&Image; 2], one: &Kernel, other: &Kernel) -> Option<Difference> {
    // Code for another target, or in another form, differs anyway.
    if image.target != other_image.target || image.contents.version != other_image.contents.version
    {
        return Some(Difference::Unknown(Doubt::NotComparable));
    }

    let overhead = &api::for_code(&image.target)?.overhead;
    if declare_other_arguments(overhead, one, other) {
        return Some(Difference::Arguments);
    }

    let shared_memory = |kernel: &Kernel| kernel.shared_memory().unwrap_or(0);
    let shared_memory_gap = shared_memory(one).abs_diff(shared_memory(other));
    let has_same_needs = one.argument_bytes == other.argument_bytes
        && shared_memory_gap <= overhead.shared_memory_slack;
    match one.fingerprint.compare(&other.fingerprint) {
        Comparison::Unknown(doubt) => Some(Difference::Unknown(doubt)),
        Comparison::Same if has_same_needs => None,
        Comparison::Same | Comparison::Different => Some(Difference::Code),
    }
}

fn declare_other_arguments(overhead: &Overhead, one: &Kernel, other: &Kernel) -> bool {
    let (Some(one), Some(other)) = (one.argument_bytes, other.argument_bytes) else {
        return false;
    };
    let fewer = u64::from(one.min(other));
    let more = u64::from(one.max(other));

    // The runtime's own arguments start at a multiple of eight.
    let explains_it = |&hidden: &u32| fewer.next_multiple_of(8) + u64::from(hidden) == more;
    fewer != more && !overhead.hidden_argument_bytes.iter().any(explains_it)
}
