//! Inputs, packages and Python distributions whose code is all for other vendors' GPUs.

use std::collections::{BTreeMap, BTreeSet};

use super::{OTHER_VENDOR, OTHER_VENDOR_INSTALLED};
use crate::base::bytes::FaultKind;
use crate::base::target::Vendor;
use crate::base::wording::{agree, count, list};
use crate::judge::rules::{Context, Results};
use crate::model::api;
use crate::model::{
    Device, Finding, Image, Inventory, Lacking, Level, Package, PackageKind, Problem, Release,
    Remedy,
};

pub fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let mut is_any_gpu_served = false;
    for device in &context.devices {
        if inventory.images.is_empty() || has_vendors_code(inventory, device) {
            is_any_gpu_served = true;
        } else if !has_taken_code(context, device) {
            no_input_has_code(context, device, results);
        }
    }

    if is_any_gpu_served {
        results.extend(builds_for_other_vendors(context));
        results.extend(installed_for_other_vendors(context));
    }
}

/// Whether a program was seen to load code on a device of no known vendor, which may take any.
fn has_taken_code(context: &Context, device: &Device) -> bool {
    let execution = context.question.execution();
    device.gpu.vendor().is_none() && execution.is_some_and(|it| it.loaded_modules > 0)
}

/// Whether a program can launch something from the image. A stray shader, an empty image or a
/// compiler's bitcode library does not make up for a missing build.
fn has_kernels(image: &Image) -> bool {
    !image.target.is_shader() && (!image.was_read() || !image.contents.kernels.is_empty())
}

/// Whether some input has, refers to or compiles code for the vendor of `device`.
fn has_vendors_code(inventory: &Inventory, device: &Device) -> bool {
    let mut external_code = inventory.external_code.iter();
    if external_code.any(|code| Some(code.vendor()) == device.gpu.vendor()) {
        return true;
    }

    let platform = api::for_gpu(&device.gpu).platform;
    let mut compiling = inventory.compiling_libraries.iter();
    if compiling.any(|library| Some(library.platform) == platform) {
        return true;
    }

    let mut images = main_images(inventory);
    if images.iter().copied().any(has_kernels) {
        images.retain(|image| has_kernels(image));
    }
    images
        .iter()
        .any(|image| image.target.concerns(&device.gpu))
}

/// The images that show which vendors the packages are built for. Code that is kept as plain data
/// counts only in a package that registers no kernel.
fn main_images(inventory: &Inventory) -> Vec<&Image> {
    let is_registered = |image: &Image| !inventory.is_data(image.node);
    let is_launchable = |image: &&Image| is_registered(image) && has_kernels(image);

    let mut all = Vec::new();
    for (package, _) in inventory.packages.iter() {
        let mut images: Vec<&Image> = inventory.package_images(package).collect();
        if images.iter().any(is_launchable) {
            images.retain(|image| is_registered(image));
        }
        all.extend(images);
    }
    all
}

fn no_input_has_code(context: &Context, device: &Device, results: &mut Results) {
    let inventory = context.inventory;
    let images = main_images(inventory);
    if let Some(reason) = reason_for_doubt(inventory, &images) {
        results.leave_undecided(None, device, reason);
        return;
    }

    let fix = Remedy::rebuild(Lacking::Vendor, &device.gpu);
    let mut finding = Finding::new(&OTHER_VENDOR, format!("no input has code for {device}"))
        .on(device)
        .fix(fix);
    let vendors = vendors_of(images.into_iter());
    if !vendors.is_empty() {
        finding = finding.detail(format!("their code is for {} GPUs", list(vendors, 3)));
    }

    // Nobody asked for a GPU that happens to be in this machine, but it was not judged either.
    if device.is_detected {
        let mut devices = context.devices.iter();
        if devices.any(|other| has_vendors_code(inventory, other)) {
            return;
        }
        finding = finding.with_level(Level::Warning);
        let reason = "none of the code is for this machine's GPUs; name one with --gpu";
        results.leave_undecided(None, device, reason);
    }
    results.add(finding);
}

/// Why the inputs may run on a GPU after all, though none of `images` is for its vendor.
fn reason_for_doubt(inventory: &Inventory, images: &[&Image]) -> Option<&'static str> {
    let may_hide_code = |problem: &Problem| {
        problem.fault.kind != FaultKind::Lost && inventory.nodes[problem.node].image.is_none()
    };
    if inventory.problems.iter().any(may_hide_code) {
        return Some("no code for this GPU was found, but some input was not read");
    }

    let is_for_opencl = |image: &&Image| {
        has_kernels(image) && image.target.is_standard_spirv() && image.vendor().is_none()
    };
    if images.iter().any(is_for_opencl) {
        return Some(
            "OpenCL's SPIR-V runs on this GPU only under a driver such as rusticl or PoCL; \
            'kcheck load' asks those that are installed",
        );
    }
    None
}

fn vendors_of<'a>(images: impl Iterator<Item = &'a Image>) -> BTreeSet<Vendor> {
    images
        .filter(|image| has_kernels(image))
        .filter_map(Image::vendor)
        .collect()
}

/// The vendors that a package is built for, if none of their GPUs is known.
fn absent_vendors(context: &Context, package: &Package) -> Option<BTreeSet<Vendor>> {
    let inventory = context.inventory;
    let files = package.files.iter();
    let images = files.flat_map(|&file| inventory.file_images(file));
    let vendors = vendors_of(images.filter(|image| !inventory.is_data(image.node)));

    let devices = context.devices_for(package.node).iter();
    let mut known = devices.filter_map(|device| device.gpu.vendor());
    let is_absent = !vendors.is_empty() && !known.any(|vendor| vendors.contains(&vendor));
    is_absent.then_some(vendors)
}

/// A user installs only one build of a release, so another build cannot cover for it.
fn builds_for_other_vendors(context: &Context) -> Vec<Finding> {
    let mut releases = BTreeMap::<&Release, Vec<&Package>>::new();
    for package in context.inventory.packages.values() {
        if let (PackageKind::Archive, Some(release)) = (package.kind, &package.release) {
            releases.entry(release).or_default().push(package);
        }
    }
    releases.retain(|_, builds| builds.len() > 1);

    let mut findings = Vec::new();
    for package in releases.into_values().flatten() {
        let Some(vendors) = absent_vendors(context, package) else {
            continue;
        };
        let devices = context.devices_for(package.node).iter();
        for device in devices.filter(|device| !device.is_detected) {
            findings.push(wrong_build(package, &vendors, device));
        }
    }
    findings
}

fn wrong_build(package: &Package, vendors: &BTreeSet<Vendor>, device: &Device) -> Finding {
    let message = format!("this build has no code for {device}");
    let detail = format!(
        "its code is for {} GPUs, and no other build can be installed beside it",
        list(vendors, 3)
    );
    Finding::new(&OTHER_VENDOR, message)
        .on(device)
        .at([package.node])
        .detail(detail)
        .fix(Remedy::rebuild(Lacking::Package, &device.gpu))
}

fn installed_for_other_vendors(context: &Context) -> Option<Finding> {
    let mut packages = Vec::new();
    let mut all_vendors = BTreeSet::new();
    for package in context.inventory.packages.values() {
        if package.kind == PackageKind::PythonDistribution
            && let Some(vendors) = absent_vendors(context, package)
        {
            packages.push(package);
            all_vendors.extend(vendors);
        }
    }
    if packages.is_empty() {
        return None;
    }

    let message = format!(
        "{} {} built only for {} GPUs, and there is no such GPU",
        count(packages.len(), "Python distribution"),
        agree(packages.len(), "is", "are"),
        list(all_vendors, 3)
    );
    let finding = Finding::new(&OTHER_VENDOR_INSTALLED, message)
        .at(packages.iter().map(|package| package.node))
        .detail(list(packages.iter().map(|package| &package.name), 8))
        .seen(
            "as a failed import, a missing driver or a fallback to the CPU, if one of them is \
            used",
        )
        .fix("install the builds for this machine's GPUs in their place, or uninstall them");
    Some(finding)
}
