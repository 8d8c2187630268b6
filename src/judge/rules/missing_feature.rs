use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::base::facts::Platform;
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target};
use crate::base::wording::{agree, count, list};
use crate::model::api::{self, Lack, Support, level_zero};
use crate::model::{Case, Device, DeviceFeature, Effect, Finding, Group, Image, Level};

pub const RULE: Rule = Rule {
    id: "missing-feature",
    level: Level::Error,
    cases: &[
        &FP64,
        &SUBGROUP_SIZE,
        &CAPABILITY,
        &EXTENSION,
        &ENCODING,
        &HOSTCALL,
    ],
    summary: "A kernel uses what the GPU or its driver lacks",
    levels: "Error. A note for variants among which a library chooses, such as SYCL images that \
        declare what they need. A note for AMD kernels that call the host, as `printf` does, since \
        those do not launch without PCIe atomics.",
    cause: "A kernel reaches double precision on a GPU without it, or requires a subgroup size \
        that the GPU lacks. Or its SPIR-V module declares an extension, an instruction set or a \
        version that the driver does not take. A `double` that no kernel reaches does not count. A \
        shader is checked against what `vulkaninfo` reports, even if the driver would accept \
        more.",
    symptom: "The whole module fails to build, with \"Double type is not supported on this \
        platform\" or \"Unsupported required sub group size\", or the driver ends the process.",
    fix: "Do without the feature, or put the kernels that use it in a module of their own and \
        load that only where the GPU has it.",
    command: "kcheck check MODULE --gpu GPU",
    check,
};

const FP64: Case = Case::new("fp64", Level::Error, Effect::Fails)
    .with_headline("some code needs double precision (fp64), which is missing on {gpus}");
const SUBGROUP_SIZE: Case = Case::new("subgroup-size", Level::Error, Effect::Fails)
    .with_headline("some code needs a subgroup size that is missing on {gpus}");
const CAPABILITY: Case = Case::new("capability", Level::Error, Effect::Fails)
    .with_headline("some shaders need capabilities that are missing on {gpus}");
const EXTENSION: Case = Case::new("extension", Level::Error, Effect::Fails)
    .with_headline("some code needs extensions that are missing on {gpus}");
const ENCODING: Case = Case::new("encoding", Level::Error, Effect::Fails)
    .with_headline("some SPIR-V has a version or byte order that does not load on {gpus}");
const HOSTCALL: Case = Case::new("hostcall", Level::Note, Effect::Fails)
    .with_headline("some kernels call the host, which requires PCIe atomics");

/// The most features that a message names.
const MAX_NAMED: usize = 3;

/// What sets the findings about one group of files and one GPU apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    case: &'static str,
    is_variant: bool,
}

/// The uses of missing features that make one finding.
struct Unmet<'a> {
    case: &'static Case,
    /// What follows from the first of them.
    lack: Lack,
    features: BTreeSet<&'a DeviceFeature>,
    images: Vec<&'a Image>,
    kernels: Vec<NameId>,
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    if context.devices.is_empty() {
        let mut images = inventory.images.values();
        if images.any(|image| !image.contents.uses.is_empty()) {
            context.skip_without_gpu(results);
        }
    }

    for device in &context.devices {
        for group in inventory.groups.values() {
            if context.is_judged_by(group, device) {
                check_group(context, group, device, results);
            }
        }
    }
    for group in inventory.groups.values() {
        results.extend(hostcalls(context, group));
    }
}

/// Nothing that a GPU reports tells whether its link has atomics, so this is only a note.
fn hostcalls(context: &Context, group: &Group) -> Option<Finding> {
    let mut names = HashSet::default();
    for in_use in context.images_in_use(&group.bundles) {
        for kernel in &in_use.image.contents.kernels {
            if kernel.needs_hostcall {
                names.insert(kernel.name);
            }
        }
    }
    if names.is_empty() {
        return None;
    }

    let message = format!(
        "{} {} a hostcall buffer, which requires PCIe atomics",
        count(names.len(), "kernel"),
        agree(names.len(), "needs", "need")
    );
    let finding = Finding::new(&HOSTCALL, message)
        .at([group.node])
        .naming(names)
        .seen(
            "as \"the operation cannot be performed in the present state\", in a virtual \
            machine or a slot without PCIe atomics",
        )
        .fix(
            "take printf, assert and malloc out of those kernels, or build with \
            -mprintf-kind=buffered and -DNDEBUG",
        );
    Some(finding)
}

fn check_group(context: &Context, group: &Group, device: &Device, results: &mut Results) {
    let mut all_unmet = BTreeMap::<FindingKey, Unmet>::new();
    for &bundle in group.bundles.iter().chain(&group.data) {
        let Some(choice) = context.choose(bundle, &device.gpu) else {
            continue;
        };
        let image = choice.entry;
        let is_variant = context.is_variant(image, device);

        let mut lacks_capability = false;
        for used in &image.contents.uses {
            // A capability comes with its extension, and the two are one fault.
            if lacks_capability && case_of(&used.feature) == &EXTENSION {
                continue;
            }
            match support(context, image, device, &used.feature) {
                Support::Present => {}
                Support::Unknown(reason) => context.leave_unjudged(results, image, device, reason),
                Support::Absent(lack) => {
                    let case = case_of(&used.feature);
                    lacks_capability |= case == &CAPABILITY;
                    let key = FindingKey {
                        case: case.id,
                        is_variant,
                    };
                    let unmet = all_unmet
                        .entry(key)
                        .or_insert_with(|| Unmet::new(case, lack));
                    unmet.add(image, &used.feature, used.kernel);
                }
            }
        }
    }

    for (key, unmet) in all_unmet {
        results.add(finding(unmet, device, key.is_variant));
    }
}

fn support(context: &Context, image: &Image, device: &Device, feature: &DeviceFeature) -> Support {
    let support = api::support(image, device, feature);
    let is_for_intel = image.target == Target::Spirv && matches!(device.gpu, Gpu::Intel(_));
    match context.runtime_for(image.node, Platform::Intel) {
        Some(driver) if is_for_intel => level_zero::on_releases(support, feature, driver.versions),
        _ => support,
    }
}

fn case_of(feature: &DeviceFeature) -> &'static Case {
    match feature {
        DeviceFeature::Fp64 => &FP64,
        DeviceFeature::SubgroupSize(_) => &SUBGROUP_SIZE,
        DeviceFeature::Capability(_) | DeviceFeature::Vulkan(_) => &CAPABILITY,
        DeviceFeature::Extension(_) | DeviceFeature::InstructionSet(_) => &EXTENSION,
        DeviceFeature::SpirvVersion { .. } | DeviceFeature::BigEndian => &ENCODING,
    }
}

impl<'a> Unmet<'a> {
    fn new(case: &'static Case, lack: Lack) -> Self {
        Self {
            case,
            lack,
            features: BTreeSet::new(),
            images: Vec::new(),
            kernels: Vec::new(),
        }
    }

    fn add(&mut self, image: &'a Image, feature: &'a DeviceFeature, kernel: Option<NameId>) {
        self.features.insert(feature);
        self.kernels.extend(kernel);
        let last = self.images.last();
        if last.is_none_or(|last| last.node != image.node) {
            self.images.push(image);
        }
    }
}

fn finding(unmet: Unmet, device: &Device, is_variant: bool) -> Finding {
    // A kernel is listed once for each feature that it needs.
    let kernels = foldhash::HashSet::from_iter(&unmet.kernels).len();
    let (amount, noun) = match kernels {
        0 => (unmet.images.len(), "module"),
        kernels => (kernels, "kernel"),
    };
    let message = format!(
        "{} {} {}, which {device} lacks",
        count(amount, noun),
        agree(amount, "needs", "need"),
        list(&unmet.features, MAX_NAMED)
    );
    let mut finding = Finding::new(unmet.case, message)
        .on(device)
        .in_images(&unmet.images)
        .naming(unmet.kernels);

    if is_variant {
        return finding
            .with_level(Level::Note)
            .detail("their library chooses among variants, and does not load these on such a GPU");
    }
    finding.details.extend(unmet.lack.detail);
    finding.seen(unmet.lack.seen).fix(unmet.lack.fix)
}
