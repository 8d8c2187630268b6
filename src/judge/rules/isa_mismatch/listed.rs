//! A package with no code at all for the vendor of a GPU that the config lists for it.

use super::OTHER_VENDOR;
use crate::base::conventions;
use crate::judge::rules::{Context, Results};
use crate::model::{Device, Finding, Inventory, Lacking, NodeId, PackageId, Remedy};

/// Another package's code does not make up for a GPU that the config lists for this one.
pub fn check(context: &Context, results: &mut Results) {
    for (id, package) in context.inventory.packages.iter() {
        let terms = context.terms_for(package.node);
        for device in terms.devices.iter().filter(|_| terms.is_listed) {
            results.extend(lacks_listed_gpu(
                context.inventory,
                id,
                device,
                &results.findings,
            ));
        }
    }
}

/// The finding for a package with no code for `device`, unless one of the `known` says so already.
fn lacks_listed_gpu(
    inventory: &Inventory,
    id: PackageId,
    device: &Device,
    known: &[Finding],
) -> Option<Finding> {
    let package = &inventory.packages[id];
    let is_reported = known
        .iter()
        .any(|finding| says_the_same(finding, package.node, device));
    if is_reported || inventory.package_concerns(id, &device.gpu) || is_excused(inventory, id) {
        return None;
    }

    let message = format!("this package has no code for {device}");
    let finding = Finding::new(&OTHER_VENDOR, message)
        .on(device)
        .at([package.node])
        .detail(format!("{} lists the GPU for it", device.source))
        .fix(Remedy::rebuild(Lacking::Package, &device.gpu));
    Some(finding)
}

fn says_the_same(finding: &Finding, package: NodeId, device: &Device) -> bool {
    let is_here = finding.places.is_empty() || finding.places == [package];
    *finding.case == OTHER_VENDOR && finding.gpu.as_ref() == Some(&device.gpu) && is_here
}

/// Whether the package's code is elsewhere or was not read, or it is rightly built without any.
fn is_excused(inventory: &Inventory, id: PackageId) -> bool {
    let is_inside = |node: NodeId| inventory.package_of(node) == id;
    let package = &inventory.packages[id];
    let is_source = package.release.is_none() && inventory.package_images(id).next().is_none();

    let mut external_code = inventory.external_code.iter();
    let mut problems = inventory.problems.iter();
    external_code.any(|code| is_inside(code.node))
        || problems.any(|problem| is_inside(problem.node))
        || is_source
        || conventions::is_wheel_for_macos(&package.name)
}
