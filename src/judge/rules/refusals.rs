//! Code that a release refuses, and libraries that link another release. Whether the runtime is too
//! old or too new decides which rule tells of them.

use std::collections::BTreeMap;

use super::Context;
use super::context::ImageInUse;
use crate::base::facts::dlls;
use crate::base::facts::{Platform, Refusal, Versions, runtime_files};
use crate::model::{BundleId, Case, Finding, Group, Host, Image, NodeId, Runtime};

/// A host that links a runtime under a soname which the known runtime does not have.
pub struct OtherSoname<'a> {
    pub host: &'a Host,
    pub soname: &'a str,
    /// The releases that it works with.
    pub wanted: Versions,
    pub runtime: &'a Runtime,
}

/// The images of the group that each refusal is about, whatever the runtime.
pub fn refused_images<'a>(
    context: &Context<'a>,
    group: &Group,
) -> BTreeMap<&'static Refusal, Vec<ImageInUse<'a>>> {
    let mut refused = BTreeMap::<_, Vec<_>>::new();
    for &bundle in &group.bundles {
        if context.inventory.bundles[bundle].awaits_link {
            continue;
        }
        for in_use in context.images_in_use(&[bundle]) {
            for refusal in
                Refusal::all().filter(|refusal| is_about(context, refusal, bundle, in_use))
            {
                refused.entry(refusal).or_default().push(in_use);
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

/// Whether the runtime refuses such code. `None` if its version is not known well enough.
pub fn applies(context: &Context, place: NodeId, refusal: &Refusal) -> Option<bool> {
    let runtime = context.runtime_for(place, refusal.feature.platform());
    runtime
        .map_or(Versions::ALL, |runtime| runtime.versions)
        .is_within(&refusal.versions)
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
    } else if let Some(runtime) = context.runtime_for(refused[0].image.node, platform) {
        message += &format!(", and the {} is {runtime}", platform.loader());
    }

    let images: Vec<&Image> = refused.iter().map(|in_use| in_use.image).collect();
    let mut finding = Finding::new(case, message)
        .in_images(&images)
        .seen(refusal.symptom)
        .fix(refusal.remedy);
    for device in refused.iter().filter_map(|in_use| in_use.device) {
        if !finding.affects(&device.gpu) {
            finding.affected.push(device.gpu.clone());
        }
    }
    finding
}

/// Leaves out the libraries that a program will not find, of which `missing-library` tells.
pub fn other_sonames<'a>(context: &Context<'a>, host: &'a Host) -> Vec<OtherSoname<'a>> {
    let mut found = Vec::new();
    for soname in &host.linkage.needed {
        if let Some(platform) = runtime_files::runtime_in(soname)
            && let Some(wanted) = runtime_files::releases_for_soname(soname)
            && let Some(runtime) = context.runtime_for(host.node, platform)
            && runtime.versions.is_within(&wanted) == Some(false)
            && context.is_opened_file(context.inventory.nodes[host.node].file)
            && !(platform == Platform::Rocm && has_another_hip(context, host, soname))
            && !context.inventory.programs.lacks(soname)
        {
            found.push(OtherSoname {
                host,
                soname,
                wanted,
                runtime,
            });
        }
    }
    found
}

/// Whether the host gets a HIP under that soname all the same.
fn has_another_hip(context: &Context, host: &Host, soname: &str) -> bool {
    let mut installed = context.system.installed.iter();
    let is_installed = installed.any(|library| library.soname.as_deref() == Some(soname));
    let programs = &context.inventory.programs.list;
    let mut loaded = programs.iter().flat_map(|program| &program.files);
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
            runtime,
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
            .seen(symptom)
            .fix(format!(
                "install {}, or build with {runtime}",
                platform.describe(wanted)
            ))
    }
}
