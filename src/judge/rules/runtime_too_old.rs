use std::collections::{BTreeMap, BTreeSet};

use super::context::ImageInUse;
use super::{Context, Results, Rule, refusals};
use crate::base::facts::{Platform, Requirement};
use crate::model::api;
use crate::model::{Amount, BundleId, Case, Effect, Finding, Group, Image, Level, NodeId, Runtime};

pub const RULE: Rule = Rule {
    id: "runtime-too-old",
    level: Level::Error,
    cases: &[&TOO_OLD, &UNSURE, &SONAME, &NOT_YET],
    summary: "The code is in a form that is newer than the runtime",
    levels: "Error. With no GPU known, a warning if only the fallback code of a bundle is too new. \
        A note if the runtime's version, or the first release that loads the code, is not known \
        exactly enough to tell.",
    cause: "A new compiler used something that the runtime does not support yet: the code object \
        version, a compressed bundle, a generic target, amdgcnspirv, kpack, the PTX version or the \
        toolkit of a cubin. Or the library links a later major version of the runtime. For CUDA it \
        is the driver that counts. `kcheck inspect` shows the oldest runtime that loads a file.",
    symptom: "\"no kernel image is available\", \"shared object initialization failed\" or a \
        segmentation fault in HIP. \"the provided PTX was compiled with an unsupported toolchain\" \
        in CUDA.",
    fix: "Upgrade ROCm or NVIDIA's driver, or build in the older form that the finding names.",
    command: "kcheck check LIBRARY --runtime VERSION",
    check,
};

const TOO_OLD: Case = Case::new("too-old", Level::Error, Effect::Fails);
const UNSURE: Case = Case::new("unsure", Level::Note, Effect::Fails);

const SONAME: Case = Case::new("soname", Level::Error, Effect::Fails);
const NOT_YET: Case = Case::new("not-yet", Level::Error, Effect::Fails);

/// The images that have one requirement that the runtime may not meet.
struct Unmet<'a> {
    level: Level,
    images: Vec<&'a Image>,
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for platform in Platform::ALL {
        if let Some(runtime) = context.system.runtime(platform) {
            for group in inventory.groups.values() {
                check_group(context, group, runtime, results);
            }
        } else if inventory
            .images
            .values()
            .any(|image| api::platform_of(&image.target) == Some(platform))
        {
            results.ask_user(
                None,
                format!("no {platform} version is known; name one with --runtime"),
            );
        }
    }

    // Where the code itself is too new, that has the same cause and the same cure.
    let errors = results
        .findings
        .iter()
        .filter(|finding| finding.level == Level::Error);
    let places = errors.flat_map(|finding| &finding.places);
    let told_of: BTreeSet<NodeId> = places.map(|&place| inventory.file_node(place)).collect();
    for link in refusals::other_sonames(context) {
        if link.is_runtime_too_old() && !told_of.contains(&inventory.file_node(link.host.node)) {
            results.add(link.finding(&SONAME, context));
        }
    }

    for group in inventory.groups.values() {
        for (refusal, refused) in refusals::refused_images(context, group) {
            if refusal.has_ended() && refusals::applies(context, refusal) == Some(true) {
                results.add(refusals::finding(&NOT_YET, context, refusal, &refused));
            }
        }
    }
}

fn check_group(context: &Context, group: &Group, runtime: &Runtime, results: &mut Results) {
    let mut all_unmet = BTreeMap::<Requirement, Unmet>::new();
    for &bundle in &group.bundles {
        if context.inventory.bundles[bundle].awaits_link {
            continue;
        }
        for in_use in context.images_in_use(&[bundle]) {
            let may_be_unused = is_spare_fallback(context, bundle, in_use);
            for requirement in in_use.image.requirements() {
                if let Some(level) = level(&requirement, runtime, may_be_unused) {
                    let unmet = all_unmet.entry(requirement).or_insert(Unmet {
                        level,
                        images: Vec::new(),
                    });
                    unmet.level = unmet.level.max(level);
                    unmet.images.push(in_use.image);
                }
            }
        }
    }

    // The requirement that asks for the newest runtime comes first.
    for (requirement, unmet) in all_unmet.into_iter().rev() {
        results.add(finding(&requirement, runtime, &unmet));
    }
}

/// Whether the image is fallback code beside machine code, and no GPU is known to get it.
fn is_spare_fallback(context: &Context, bundle: BundleId, in_use: ImageInUse) -> bool {
    let mut images = context.inventory.bundle_images(bundle);
    in_use.device.is_none()
        && in_use.image.target.is_fallback()
        && images.any(|image| !image.target.is_fallback())
}

/// `None` if the runtime meets the requirement, or has nothing to do with it.
fn level(requirement: &Requirement, runtime: &Runtime, may_be_unused: bool) -> Option<Level> {
    if requirement.platform != runtime.platform {
        return None;
    }
    match requirement.is_met_by(&runtime.versions) {
        Some(true) => None,
        Some(false) if may_be_unused => Some(Level::Warning),
        Some(false) => Some(Level::Error),
        None if requirement.known_to_work.is_none() => Some(Level::Warning),
        None => Some(Level::Note),
    }
}

fn finding(requirement: &Requirement, runtime: &Runtime, unmet: &Unmet) -> Finding {
    let Requirement {
        feature,
        platform,
        remedy,
        ..
    } = requirement;
    let loader = platform.loader();
    let finding = if requirement.is_met_by(&runtime.versions) == Some(false) {
        Finding::new(
            &TOO_OLD,
            format!("{feature} needs {requirement}, and the {loader} is {runtime}"),
        )
    } else if let Some(version) = requirement.known_to_work {
        let message = format!(
            "{feature} is known to load from {platform} {version} on, and the {loader} is {runtime}"
        );
        Finding::new(&UNSURE, message)
    } else {
        Finding::new(
            &UNSURE,
            format!("no version of {platform} is known to load {feature}"),
        )
    };

    finding
        .with_level(unmet.level)
        .amounting_to(Amount::Version(requirement.oldest))
        .in_images(&unmet.images)
        .seen(api::for_platform(*platform).symptoms.runtime_too_old)
        .fix(format!("upgrade the {loader}, or {remedy}"))
}
