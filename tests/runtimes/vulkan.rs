//! What `check` says of a shader from vulkaninfo is what the driver and its validation layer say.

use std::process::Command;

use rayon::prelude::*;

use crate::simulated::vulkan_launcher;
use crate::support::{Folder, files_in, items, kcheck, under};

const DRIVERS: [&str; 4] = ["lavapipe", "polaris10", "navi21", "navi31"];
/// The drivers take it, but the validation layer also counts shared memory that no shader uses.
const EXEMPT: &str = "shared-unused.spv";

fn save_vulkaninfo(driver: &str, folder: &Folder) -> String {
    let mut command = Command::new("env");
    let output = command
        .args(vulkan_launcher(driver))
        .arg("vulkaninfo")
        .output()
        .unwrap();
    assert!(output.status.success(), "vulkaninfo fails on {driver}");
    folder.write(driver, output.stdout).display().to_string()
}

/// The rules of the errors and warnings.
fn rules(document: &serde_json::Value) -> Vec<String> {
    let findings = items(&document["findings"]).iter();
    let alarms = findings.filter(|finding| finding["level"] != "note");
    alarms
        .map(|finding| finding["rule"].as_str().unwrap().into())
        .collect()
}

#[test]
#[ignore = "needs Mesa's Vulkan drivers and the validation layer"]
fn check_and_load_agree_on_every_shader() {
    let folder = Folder::new();
    let mut shaders = files_in("fixtures/vulkan");
    shaders.retain(|path| path.extension() == Some("spv".as_ref()));
    // The number that `docs/evidence.md` gives.
    assert_eq!(shaders.len() * DRIVERS.len(), 76);

    for driver in DRIVERS {
        let paste = save_vulkaninfo(driver, &folder);
        shaders.par_iter().for_each(|shader| {
            let predicted = rules(
                &kcheck(&format!("check --system {paste}"))
                    .arg(shader)
                    .json(),
            );
            let load = under(&vulkan_launcher(driver), "load --backend vulkan")
                .arg(shader)
                .json();
            let mut seen = rules(&load);
            let has_failed = seen.iter().any(|rule| rule == "load-failed");
            seen.retain(|rule| rule != "load-failed");

            let case = format!("{} on {driver}: {}", shader.display(), load["findings"]);
            assert_eq!(seen, predicted, "the driver and vulkaninfo differ: {case}");
            let is_exempt = shader.ends_with(EXEMPT);
            assert_eq!(has_failed, !predicted.is_empty() || is_exempt, "{case}");
        });
    }
}

#[test]
#[ignore = "needs Mesa's Vulkan drivers"]
fn variants_that_the_device_cannot_take_and_graphics_stages_are_not_tried() {
    let line = "load vulkan/libvariants.so spirv/two-stages.spv";
    under(&vulkan_launcher("navi21"), line)
        .run()
        .exits(0)
        .says(&["1 of 1", "2 images: they are variants", "a graphics stage"]);
}

#[test]
#[ignore = "needs Mesa's Vulkan drivers and vulkaninfo"]
fn this_machines_device_is_asked() {
    under(&vulkan_launcher("navi21"), "check vulkan/partition.spv")
        .run()
        .exits(1)
        .says(&["gfx1030", "GroupNonUniformPartitioned"]);
}
