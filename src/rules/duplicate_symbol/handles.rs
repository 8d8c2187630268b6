//! Kernels that share a host handle, so that one copy runs for all callers.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::model::{BundleId, Finding, Image, Kernel, Level, Registered, shared_handles};
use crate::names::NameId;
use crate::rules::{Context, Results};
use crate::target::Target;
use crate::text::{agree, count};

/// What AMD's runtime appends to the arguments of a kernel that needs it, up to and from code object v5.
const HIDDEN_ARGUMENT_BYTES: [u32; 2] = [56, 256];
/// Once any kernel of a file uses dynamic shared memory, ptxas gives all of them a reserve, and pads it.
const NVIDIA_SHARED_SLACK: u32 = 2048;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Difference {
    Arguments,
    Code,
    Targets,
    /// The rest of their source files may explain how they differ.
    Unattributable,
    /// They are in forms that cannot be compared.
    Unknown,
}

/// The images of two bundles that the same GPU would get.
struct Pairing<'a> {
    pairs: Vec<(&'a Image, &'a Image)>,
    /// Some GPU gets an image from only one of them.
    is_uneven: bool,
    /// No GPU is known, so all images are paired, spare ones too.
    is_of_all_images: bool,
}

pub fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let mut pairings = HashMap::default();
    let mut groups = BTreeMap::<_, (BTreeSet<BundleId>, Vec<NameId>)>::new();
    for handle in shared_handles(context.hosts(results), |registration| {
        registration.variable.is_none()
    }) {
        let first = &handle[0];
        let mut differs = |other: &Registered| {
            let pairing = pairings
                .entry((first.bundle, other.bundle))
                .or_insert_with(|| pair(context, first.bundle, other.bundle));
            Some((
                difference(context, pairing, first.name, other.name)?,
                other.host.node,
                other.bundle,
            ))
        };
        if let Some((difference, other_host, other_bundle)) = handle[1..]
            .iter()
            .filter(|other| other.bundle != first.bundle)
            .filter_map(&mut differs)
            .min()
        {
            let (bundles, names) = groups
                .entry((first.host.node, other_host, difference))
                .or_default();
            bundles.extend([first.bundle, other_bundle]);
            names.push(first.name);
        }
    }
    for ((host, other_host, difference), (bundles, names)) in groups {
        let mut skip = |why| {
            results.skip(
                Some(inventory.file_node(host)),
                format!("kernels that share a host handle have copies {why}"),
            )
        };
        let (case, what, symptom) = match difference {
            Difference::Unattributable => {
                skip("whose differences may come from other code in their source files");
                continue;
            }
            Difference::Unknown => {
                skip("in forms that cannot be compared");
                continue;
            }
            Difference::Arguments => (
                "arguments-differ",
                "arguments",
                "as wrong results or a memory fault: one copy runs for all callers",
            ),
            Difference::Code => (
                "code-differs",
                "code",
                "as one copy running for all callers, with no error",
            ),
            Difference::Targets => (
                "targets-differ",
                "targets",
                "as \"invalid device function\" for all callers, if the copy without the GPU is registered first",
            ),
        };
        let message = format!(
            "{} {} one host handle and copies that differ in {what}",
            count(names.len(), "kernel"),
            agree(names.len(), "has", "each have")
        );
        let fix = match host == other_host {
            true => "build those source files alike, or make the kernel static",
            false => "build the libraries alike, or link them with -Wl,-Bsymbolic",
        };
        let finding = Finding::new(Level::Warning, case, message).between(
            bundles
                .into_iter()
                .map(|bundle| inventory.bundles[bundle].node),
        );
        let finding = if host == other_host {
            finding
        } else {
            finding.detail("when these files are loaded into one process")
        };
        results.add(finding.naming(names).seen(symptom).fix(fix));
    }
}

fn pair<'a>(context: &Context<'a>, one: BundleId, other: BundleId) -> Pairing<'a> {
    let by_gpu = |bundle| -> BTreeMap<_, _> {
        context
            .images_in_use(bundle)
            .into_iter()
            .map(|(image, device)| (device.map_or(&image.target, |device| &device.target), image))
            .collect()
    };
    let is_of_all_images = context.devices_for(one).is_empty();
    let (one, other) = (by_gpu(one), by_gpu(other));
    let pairs: Vec<_> = one
        .iter()
        .filter_map(|(gpu, &image)| Some((image, *other.get(gpu)?)))
        .collect();
    Pairing {
        is_uneven: pairs.len() < one.len().max(other.len()),
        is_of_all_images,
        pairs,
    }
}

fn difference<'a>(
    context: &Context<'a>,
    pairing: &Pairing<'a>,
    name: NameId,
    other_name: NameId,
) -> Option<Difference> {
    let compare = |&(one, other): &(&'a Image, &'a Image)| {
        let (a, b) = (
            (*context.symbols(one).get(&name)?)?,
            (*context.symbols(other).get(&other_name)?)?,
        );
        // Code for another target, or in another form, differs anyway.
        let is_comparable =
            one.target == other.target && one.contents.version == other.contents.version;
        Some(if is_comparable {
            between_copies(&one.target, a, b)
        } else {
            Some(Difference::Unknown)
        })
    };
    let compared: Vec<Option<Difference>> = pairing.pairs.iter().filter_map(compare).collect();
    let is_settled = pairing.is_of_all_images && compared.contains(&None);
    let found = compared
        .into_iter()
        .flatten()
        .chain(pairing.is_uneven.then_some(Difference::Targets))
        .min();
    found.filter(|&found| !(found == Difference::Unknown && is_settled))
}

fn between_copies(target: &Target, a: &Kernel, b: &Kernel) -> Option<Difference> {
    if declare_other_arguments(target, a, b) {
        return Some(Difference::Arguments);
    }
    if a.fingerprint == 0 || b.fingerprint == 0 {
        return Some(Difference::Unknown);
    }
    if a.open_part != b.open_part && a.surroundings != b.surroundings {
        return Some(Difference::Unattributable);
    }
    let slack = if matches!(target, Target::Nvidia(_)) {
        NVIDIA_SHARED_SLACK
    } else {
        0
    };
    let is_same = (a.fingerprint, a.argument_bytes) == (b.fingerprint, b.argument_bytes)
        && a.shared_memory.abs_diff(b.shared_memory) <= slack;
    (!is_same).then_some(Difference::Code)
}

fn declare_other_arguments(target: &Target, a: &Kernel, b: &Kernel) -> bool {
    let (fewer, more) = (
        a.argument_bytes.min(b.argument_bytes),
        a.argument_bytes.max(b.argument_bytes),
    );
    let is_hidden =
        |&hidden: &u32| u64::from(fewer).next_multiple_of(8) + u64::from(hidden) == u64::from(more);
    fewer != more
        && !(matches!(target, Target::Amd(_)) && HIDDEN_ARGUMENT_BYTES.iter().any(is_hidden))
}
