//! Code that is kept as plain data. A library chooses among it as it runs, so it is judged as a set.

use super::{LITTLE_DATA, NO_DATA};
use crate::base::wording::count;
use crate::judge::rules::{Context, Results, support};
use crate::model::api;
use crate::model::{Device, Finding, Group, Image, Lacking, Level, Remedy};

/// Applies if the group has such code for the GPU's vendor, and the GPU can use little or none of it.
pub fn little_is_usable(context: &Context, group: &Group, device: &Device) -> Option<Finding> {
    let inventory = context.inventory;
    let is_for_its_vendor = |image: &&Image| {
        let vendor = image.vendor();
        vendor.is_some() && vendor == device.gpu.vendor() && !image.is_empty()
    };
    let bundles = support::substantial(inventory, &group.data);
    let images: Vec<&Image> = inventory.images_of(&bundles).collect();
    let own: Vec<&Image> = images.iter().copied().filter(is_for_its_vendor).collect();

    let mut suited = images;
    suited.retain(|image| {
        image.target.suits(&device.gpu) && !image.target.is_shader() && !image.is_empty()
    });
    if own.is_empty() {
        return None;
    }
    let (case, amount) = if suited
        .iter()
        .all(|image| context.is_too_new(image, &device.gpu))
    {
        (&NO_DATA, "none")
    } else if support::is_mostly_too_new(context, &bundles, device) {
        (&LITTLE_DATA, "little")
    } else {
        return None;
    };

    let message = format!(
        "{device} can use {amount} of the code that is kept as plain data ({})",
        count(own.len(), "image")
    );
    let api = api::for_gpu(&device.gpu);
    let finding = Finding::new(case, message)
        .on(device)
        .between(group.files.iter().map(|&file| inventory.files[file].node))
        .built_for(own.iter().map(|image| &image.target))
        .detail("a library chooses among such code as it runs, and may be able to do without");

    let mut files = group.files.iter();
    if files.all(|&file| context.chooses_kernels_by_gpu(file))
        && context.has_code_for(&group.bundles, &device.gpu)
    {
        return Some(finding.with_level(Level::Note));
    }
    if suited.is_empty() {
        let fix = Remedy::rebuild(Lacking::Data, &device.gpu);
        return Some(finding.seen(api.symptoms.no_code).fix(fix));
    }

    let finding = finding
        .detail("the code for this GPU is too new for the runtime")
        .seen(api.symptoms.runtime_too_old);
    let runtime = context.runtime_of_gpu(group.node, &device.gpu);
    let last = api::possible_releases(&device.gpu).newest;
    let can_upgrade =
        last.is_none_or(|last| runtime.is_some_and(|it| it.versions.ends_before(last)));
    Some(finding.fix(if can_upgrade {
        "if the GPU needs that code, upgrade the runtime"
    } else {
        "if the GPU needs that code, build it with a toolkit that is no newer than its last driver"
    }))
}

/// Judges the shaders that the group keeps as plain data.
pub fn check_shaders(context: &Context, group: &Group, device: &Device, results: &mut Results) {
    let inventory = context.inventory;
    let mut shaders: Vec<&Image> = inventory.images_of(&group.data).collect();
    shaders.retain(|image| image.target.is_shader());
    if shaders.is_empty() {
        return;
    }

    if device.vulkan.is_none() {
        // Beside other code for the GPU, they are most likely a toolkit's, for drawing windows.
        let mut others = inventory.images.values();
        if !others.any(|image| !image.target.is_shader() && image.target.suits(&device.gpu)) {
            results.leave_undecided(Some(group.node), device, api::vulkan::DEVICE_NOT_KNOWN);
        }
    } else if !shaders.iter().any(|image| api::can_take(image, device)) {
        let message = format!(
            "{device} can use none of the code that is kept as plain data ({})",
            count(shaders.len(), "shader module")
        );
        let finding = Finding::new(&NO_DATA, message)
            .on(device)
            .at([group.node])
            .detail("each needs a feature or a size that the driver lacks; --all shows which")
            .seen(api::vulkan::API.symptoms.no_code)
            .fix("update the driver, or ship variants that need less");
        results.add(finding);
    }
}
