//! Code that a release refuses, and libraries that link another release. Whether the runtime is too
//! old or too new decides which rule tells of them.

use std::collections::BTreeMap;

use super::Context;
use super::context::ImageInUse;
use crate::base::facts::dlls;
use crate::base::facts::{Platform, Refusal, Versions, runtime_files};
use crate::model::api;
use crate::model::{BundleId, Case, Device, Finding, Group, Host, Image, Runtime};

/// A host that links a runtime under a soname which the known runtime does not have.
pub struct OtherSoname<'a> {
    pub host: &'a Host,
    pub soname: &'a str,
    /// The releases that it works with.
    pub wanted: Versions,
    pub runtime: Runtime,
    /// The known GPUs on which the host meets that runtime.
    pub devices: Vec<&'a Device>,
}

/// The images of the group that each refusal is about, and whether their runtime refuses them. That
/// is `None` if its version is not known well enough.
pub fn refused_images<'a>(
    context: &Context<'a>,
    group: &Group,
) -> BTreeMap<(&'static Refusal, Option<bool>), Vec<ImageInUse<'a>>> {
    let mut refused = BTreeMap::<_, Vec<_>>::new();
    for &bundle in &group.bundles {
        if context.inventory.bundles[bundle].awaits_link {
            continue;
        }
        for in_use in context.images_in_use(&[bundle]) {
            for refusal in
                Refusal::all().filter(|refusal| is_about(context, refusal, bundle, in_use))
            {
                let runtime = runtime_of(context, refusal, in_use);
                let versions = runtime.map_or(Versions::ALL, |runtime| runtime.versions);
                refused
                    .entry((refusal, versions.is_within(&refusal.versions)))
                    .or_default()
                    .push(in_use);
            }
        }
    }
    refused
}

fn is_about(context: &Context, refusal: &Refusal, bundle: BundleId, in_use: ImageInUse) -> bool {
    let ImageInUse { image, device } = in_use;
    if !image.features.contains(&refusal.feature) {
        return false;
    }

    let inventory = context.inventory;
    let is_bundled = inventory.bundles[bundle].node != image.node;
    let is_its_gpu =
        device.is_some_and(|device| refusal.gpus.contains(&device.gpu.processor().as_str()));
    // Intel's driver compiles the SPIR-V beside machine code that it cannot read.
    let has_way_out = inventory
        .bundle_images(bundle)
        .any(|other| other.target.is_standard_spirv());

    refusal
        .target
        .is_none_or(|target| image.target.processor() == target)
        && (refusal.gpus.is_empty() || is_its_gpu)
        && (is_bundled || !refusal.is_only_in_bundles)
        && !has_way_out
}

fn runtime_of(context: &Context, refusal: &Refusal, in_use: ImageInUse) -> Option<Runtime> {
    let gpu = in_use.device.map(|device| &device.gpu);
    context.runtime_on(in_use.image.node, refusal.feature.platform(), gpu)
}

pub fn finding(
    case: &'static Case,
    context: &Context,
    refusal: &Refusal,
    refused: &[ImageInUse],
) -> Finding {
    let platform = refusal.feature.platform();
    let mut message = format!("{refusal} does not load on {}", refusal.releases());
    if refusal.is_of_all_releases() {
        message = format!("no release of {platform} loads {refusal}");
    } else if let Some(runtime) = runtime_of(context, refusal, refused[0]) {
        message += &format!(", and the {} is {runtime}", platform.loader());
    }

    let images: Vec<&Image> = refused.iter().map(|in_use| in_use.image).collect();
    Finding::new(case, message)
        .in_images(&images)
        .affecting(refused.iter().filter_map(|in_use| in_use.device))
        .seen(refusal.symptom)
        .fix(refusal.remedy)
}

/// Leaves out the libraries that a program will not find, of which `missing-library` tells.
pub fn other_sonames<'a>(context: &Context<'a>, host: &'a Host) -> Vec<OtherSoname<'a>> {
    let mut found = Vec::<OtherSoname>::new();
    for soname in &host.linkage.needed {
        let (Some(platform), Some(wanted)) = (
            runtime_files::runtime_in(soname),
            runtime_files::releases_for_soname(soname),
        ) else {
            continue;
        };
        if platform == Platform::Rocm && has_another_hip(context, host, soname)
            || context.inventory.programs.lacks(soname)
        {
            continue;
        }

        for device in devices_on(context, host, platform) {
            let gpu = device.map(|device| &device.gpu);
            let runtime = context.runtime_on(host.node, platform, gpu);
            let Some(runtime) =
                runtime.filter(|runtime| runtime.versions.is_within(&wanted) == Some(false))
            else {
                continue;
            };
            if !context.is_opened_file(context.inventory.nodes[host.node].file, gpu) {
                continue;
            }
            match found
                .iter_mut()
                .find(|link| link.soname == soname && link.runtime == runtime)
            {
                Some(link) => link.devices.extend(device),
                None => found.push(OtherSoname {
                    host,
                    soname,
                    wanted,
                    runtime,
                    devices: Vec::from_iter(device),
                }),
            }
        }
    }
    found
}

/// The host's GPUs that `platform` drives. If none is known, `None` stands for any.
fn devices_on<'a>(
    context: &Context<'a>,
    host: &Host,
    platform: Platform,
) -> Vec<Option<&'a Device>> {
    let devices = context.devices_for(host.node).iter();
    let own = Vec::from_iter(
        devices
            .filter(|device| api::for_gpu(&device.gpu).platform == Some(platform))
            .map(Some),
    );
    if own.is_empty() { vec![None] } else { own }
}

/// Whether the host gets a HIP under that soname all the same.
fn has_another_hip(context: &Context, host: &Host, soname: &str) -> bool {
    let mut installed = context.system.installed.iter();
    let is_installed = installed.any(|library| library.soname.as_deref() == Some(soname));
    let mut loaded = context.inventory.programs.files();
    let is_loaded = loaded.any(|file| file.name() == soname);

    host.linkage.brings_runtime || is_installed || is_loaded
}

impl OtherSoname<'_> {
    pub fn is_runtime_too_old(&self) -> bool {
        self.runtime.versions.oldest < self.wanted.oldest
    }

    pub fn finding(&self, case: &'static Case, context: &Context) -> Finding {
        let Self {
            host,
            soname,
            wanted,
            ref runtime,
            ..
        } = *self;
        let platform = runtime.platform;
        let message = format!(
            "it links {soname}, which needs {}, and the {} is {runtime}",
            platform.describe(wanted),
            platform.loader()
        );
        let symptom = if platform == Platform::Rocm && dlls::is_dll(soname) {
            format!("as \"{soname} was not found\", or as WinError 126")
        } else if platform == Platform::Rocm {
            format!("as \"{soname}: cannot open shared object file\"")
        } else {
            "as \"CUDA driver version is insufficient for CUDA runtime version\"".into()
        };

        let inventory = context.inventory;
        let images = inventory.file_images(inventory.nodes[host.node].file);
        Finding::new(case, message)
            .at([inventory.file_node(host.node)])
            .built_for(images.map(|image| &image.target))
            .affecting(self.devices.iter().copied())
            .seen(symptom)
            .fix(format!(
                "install {}, or build with {runtime}",
                platform.describe(wanted)
            ))
    }
}
