//! A package with no code at all for the vendor of a GPU that the config lists for it.

use super::{OTHER_VENDOR, RULE};
use crate::api;
use crate::model::{Device, Finding, Inventory, NodeId, PackageId};

/// `known` are the findings so far, of which one may say so already.
pub fn lacks_listed_gpu(
    inventory: &Inventory,
    id: PackageId,
    device: &Device,
    known: &[Finding],
) -> Option<Finding> {
    let package = &inventory.packages[id];
    let is_told = known.iter().any(|finding| {
        let is_here = finding.places.is_empty() || finding.places == [package.node];
        *finding.case == OTHER_VENDOR && finding.gpu.as_ref() == Some(&device.gpu) && is_here
    });
    if is_told || inventory.package_concerns(id, &device.gpu) || is_excused(inventory, id) {
        return None;
    }

    let message = format!("this package has no code for {device}");
    let finding = Finding::new(&OTHER_VENDOR, message)
        .on(device)
        .at([package.node])
        .detail(format!("{} lists the GPU for it", device.source))
        .fix(format!("build it with {}", api::build_option(&device.gpu)));
    Some(Finding {
        rule: RULE.id,
        ..finding
    })
}

/// Whether the package's code is elsewhere or was not read, or it is rightly built without any.
fn is_excused(inventory: &Inventory, id: PackageId) -> bool {
    let is_inside = |node: NodeId| inventory.package_of(node) == id;
    let package = &inventory.packages[id];
    let is_source = package.release.is_none() && inventory.package_images(id).next().is_none();

    inventory
        .external_code
        .iter()
        .any(|code| is_inside(code.node))
        || inventory
            .problems
            .iter()
            .any(|problem| is_inside(problem.node))
        || is_source
        || package.name.contains("-macosx_")
}
