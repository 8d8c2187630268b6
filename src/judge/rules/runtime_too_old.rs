use std::collections::{BTreeMap, BTreeSet};

use super::context::ImageInUse;
use super::{Context, Results, Rule, refusals};
use crate::base::facts::{Platform, Requirement, Versions};
use crate::base::wording::list;
use crate::model::api;
use crate::model::{
    Amount, BundleId, Case, Device, Effect, Finding, Group, Level, Remedy, Runtime,
};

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

const SONAME: Case = Case::new("soname", Level::Error, Effect::Fails).following_from(&TOO_OLD);
const NOT_YET: Case = Case::new("not-yet", Level::Error, Effect::Fails);

/// The images that have one requirement that the runtime may not meet.
struct Unmet<'a> {
    runtime: Runtime,
    level: Level,
    uses: Vec<ImageInUse<'a>>,
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for platform in platforms_without_version(context) {
        results.ask_user(
            None,
            format!("no {platform} version is known; name one with --runtime"),
        );
    }
    for group in inventory.groups.values() {
        results
            .extend(context.with_claims(group.node, |context| unmet_requirements(context, group)));
    }
    for host in &inventory.hosts {
        results.extend(context.with_claims(host.node, |context| {
            let links = refusals::other_sonames(context, host).into_iter();
            let too_new = links.filter(|link| link.is_runtime_too_old());
            too_new.map(|link| link.finding(&SONAME, context)).collect()
        }));
    }
    for group in inventory.groups.values() {
        results.extend(context.with_claims(group.node, |context| not_yet_loaded(context, group)));
    }
}

fn platforms_without_version(context: &Context) -> BTreeSet<Platform> {
    let mut platforms = BTreeSet::new();
    for image in context.inventory.images.values() {
        let mut claimed = context.terms_for(image.node).claimed_runtimes.iter();
        if let Some(platform) = api::platform_of(&image.target)
            && context.runtime_for(image.node, platform).is_none()
            && !claimed.any(|runtime| runtime.platform == platform)
        {
            platforms.insert(platform);
        }
    }
    platforms
}

pub(super) fn not_yet_loaded(context: &Context, group: &Group) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ((refusal, applies), refused) in refusals::refused_images(context, group) {
        if refusal.has_ended() && applies == Some(true) {
            findings.push(refusals::finding(&NOT_YET, context, refusal, &refused));
        }
    }
    findings
}

pub(super) fn unmet_requirements(context: &Context, group: &Group) -> Vec<Finding> {
    let mut all_unmet = BTreeMap::<(Requirement, Versions), Unmet>::new();
    for &bundle in &group.bundles {
        if context.inventory.bundles[bundle].awaits_link {
            continue;
        }
        for in_use in context.images_in_use(&[bundle]) {
            if in_use.image.is_never_needed() {
                continue;
            }
            let gpu = in_use.device.map(|device| &device.gpu);
            let may_be_unused = is_spare_fallback(context, bundle, in_use);
            for requirement in in_use.image.requirements() {
                if let Some(runtime) =
                    context.runtime_on(in_use.image.node, requirement.platform, gpu)
                    && let Some(level) = level(&requirement, &runtime, may_be_unused)
                {
                    let unmet = all_unmet
                        .entry((requirement, runtime.versions))
                        .or_insert(Unmet {
                            runtime,
                            level,
                            uses: Vec::new(),
                        });
                    unmet.level = unmet.level.max(level);
                    unmet.uses.push(in_use);
                }
            }
        }
    }

    // The requirement that asks for the newest runtime comes first.
    let newest_first = all_unmet.iter().rev();
    newest_first
        .map(|((requirement, _), unmet)| finding(requirement, unmet))
        .collect()
}

/// Whether the image is fallback code beside machine code, and no GPU is known to get it.
fn is_spare_fallback(context: &Context, bundle: BundleId, in_use: ImageInUse) -> bool {
    let mut images = context.inventory.bundle_images(bundle);
    in_use.device.is_none()
        && in_use.image.target.is_fallback()
        && images.any(|image| !image.target.is_fallback())
}

/// `None` if the runtime meets the requirement.
fn level(requirement: &Requirement, runtime: &Runtime, may_be_unused: bool) -> Option<Level> {
    match requirement.is_met_by(&runtime.versions) {
        Some(true) => None,
        Some(false) if may_be_unused => Some(Level::Warning),
        Some(false) => Some(Level::Error),
        None if requirement.known_to_work.is_none() => Some(Level::Warning),
        None => Some(Level::Note),
    }
}

fn finding(requirement: &Requirement, unmet: &Unmet) -> Finding {
    let runtime = &unmet.runtime;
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

    let images = Vec::from_iter(unmet.uses.iter().map(|in_use| in_use.image));
    let devices = unmet.uses.iter().filter_map(|in_use| in_use.device);
    let finding = finding
        .with_level(unmet.level)
        .amounting_to(Amount::Version(requirement.oldest))
        .in_images(&images)
        .affecting(devices.clone())
        .seen(api::for_platform(*platform).symptoms.runtime_too_old);

    let is_stranded =
        |device: &Device| api::possible_releases(&device.gpu).ends_before(requirement.oldest);
    if !finding.affected.is_empty() && devices.clone().all(is_stranded) {
        let gpus = list(&finding.affected, 3);
        return finding
            .detail(format!("no newer {loader} runs {gpus}"))
            .fix(*remedy);
    }
    finding.fix(Remedy::upgrade(*platform, None)).fix(*remedy)
}
