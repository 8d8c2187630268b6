//! `doctor` with real runtimes, and what the other commands make of the same machines.

use rayon::prelude::*;

use crate::simulated::{HIP_VERSIONS, on_amd, on_current_intel, vulkan_launcher};
use crate::support::under;

#[test]
#[ignore = "needs the HIP runtimes"]
fn every_hip_loads_the_kernel_on_chips_with_and_without_features() {
    HIP_VERSIONS.par_iter().for_each(|hip| {
        let run = on_amd("gfx1030 gfx90a gfx900", hip, "doctor").run();
        run.exits(0).says(&["loads on 3 GPUs", "passed"]);
    });
    let run = on_amd("gfx1201", "6.3.3", "doctor").run();
    run.says(&["compiles for 1 GPU", "passed: no findings"]);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn variables_hide_the_gpus_that_they_hide_from_hip() {
    for (name, list) in [
        ("HIP_VISIBLE_DEVICES", "1,0"),
        ("HIP_VISIBLE_DEVICES", "0, 1"),
        ("HIP_VISIBLE_DEVICES", "1,1,0"),
        ("CUDA_VISIBLE_DEVICES", "1"),
        ("ROCR_VISIBLE_DEVICES", "0, 1"),
        ("ROCR_VISIBLE_DEVICES", "1,1,0"),
    ] {
        let listed = |line| {
            on_amd("gfx1100 gfx1102", "7.2.4", line)
                .env(name, list)
                .gpus()
        };
        let predicted = listed("devices");
        assert!(predicted.starts_with("gfx110"), "{name}={list}");
        assert_eq!(predicted, listed("doctor"), "{name}={list}");
    }
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hip_finds_no_gpu_under_a_bad_variable_and_does_after_the_fix() {
    let doctor = |name, value| on_amd("gfx1103", "7.2.4", "doctor").env(name, value).run();
    for (name, bad, fix, good) in [
        (
            "HSA_OVERRIDE_GFX_VERSION",
            "gfx1102",
            "HSA_OVERRIDE_GFX_VERSION=11.0.2",
            "11.0.2",
        ),
        (
            "HSA_OVERRIDE_GFX_VERSION",
            "10.3.9",
            "no such chip",
            "11.0.2",
        ),
        ("HIP_VISIBLE_DEVICES", "00", "whose number is 0", "0"),
    ] {
        doctor(name, bad)
            .exits(1)
            .says(&["hip does not start", fix]);
        doctor(name, good).exits(0).says(&["passed: no findings"]);
    }
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn forcing_spirv_fails_a_bundle_and_spares_a_bare_code_object() {
    for hip in ["6.4.3", "7.2.4"] {
        for (file, status) in [("amd/add.hipfb", 1), ("amd/add.hsaco", 0)] {
            for command in ["check", "load"] {
                let command = on_amd("gfx90a", hip, &format!("{command} {file}"));
                command
                    .env("HIP_FORCE_SPIRV_CODEOBJECT", "1")
                    .run()
                    .exits(status);
            }
        }
    }
}

#[test]
#[ignore = "needs Intel's driver and Mesa's"]
fn gpus_of_the_other_apis_load_the_kernel() {
    let intel = on_current_intel("dg2", "doctor").run();
    intel
        .exits(0)
        .says(&["level-zero", "loads on 1 GPU", "passed"]);
    let radv = under(&vulkan_launcher("navi21"), "doctor").run();
    radv.exits(0)
        .says(&["gfx1030", "vulkan", "loads on 1 GPU", "passed"]);
    // A CPU is no GPU.
    under(&vulkan_launcher("lavapipe"), "doctor")
        .env("KCHECK_SYSROOT", "runtimes/machines/no-gpu")
        .env("LD_LIBRARY_PATH", "/usr/lib/x86_64-linux-gnu")
        .run()
        .exits(1);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn doctor_names_a_second_gpu_that_the_runtime_leaves_out() {
    on_amd("gfx1030 gfx1100", "5.2.3", "doctor")
        .run()
        .says(&["warning[unsupported-gpu]", "does not know gfx1100"]);
    on_amd("gfx1030 gfx90a", "5.2.3", "doctor")
        .run()
        .exits(0)
        .omits(&["unsupported-gpu"]);
}
