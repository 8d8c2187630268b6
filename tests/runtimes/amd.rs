//! `load` and `devices` on HIP.

use crate::simulated::{HIP_VERSIONS, on_amd};
use crate::support::{Folder, column, findings};

#[test]
#[ignore = "needs the HIP runtimes"]
fn every_version_resolves_a_healthy_library() {
    for hip in HIP_VERSIONS {
        for flags in ["", "--host"] {
            let load = &on_amd(
                "gfx90a",
                hip,
                &format!("load amd/libv4.so {flags} --format json"),
            )
            .run()
            .exits(0)
            .json()["load"];
            // The two units share the handle of their template kernel.
            assert_eq!(
                [&load["resolved"], &load["variables_resolved"]],
                [if flags.is_empty() { 6 } else { 5 }, 2]
            );
            assert!(
                load["backends"][0]["version"]
                    .as_str()
                    .unwrap()
                    .starts_with(&hip[..3]),
                "{load}"
            );
        }
    }
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn variables_of_every_kind_resolve() {
    for flags in ["", "--host"] {
        let load = &on_amd(
            "gfx90a",
            "6.3.3",
            &format!("load amd/libvariables.so {flags}"),
        )
        .json()["load"];
        assert_eq!(
            [&load["variables_resolved"], &load["variables_failed"]],
            [if flags.is_empty() { 3 } else { 2 }, 0],
            "{load}"
        );
    }
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn packages_and_side_files_load() {
    for (input, kernels) in [
        ("nested.tar.gz", 6),
        ("demo_1.0_amd64.deb", 6),
        ("tensile", 2),
        ("triton-3", 2),
    ] {
        let run = on_amd(
            "gfx1100",
            "6.3.3",
            &format!("load packages/{input} --format json"),
        )
        .run()
        .exits(0);
        assert_eq!(run.json()["load"]["resolved"], kernels, "{run}");
    }
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn kpack_archives_load_and_their_library_needs_a_newer_runtime() {
    let document = on_amd("gfx1100", "6.3.3", "load packages/kpack").json();
    assert_eq!(document["load"]["resolved"], 6);
    assert_eq!(findings(&document)[0], "runtime-too-old:error");
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn each_kind_of_gpu_is_tried_once_unless_one_is_chosen() {
    let load = |flags| {
        on_amd(
            "gfx90a gfx1100 gfx1100",
            "6.3.3",
            &format!("load amd/libhealthy.so {flags}"),
        )
    };
    assert_eq!(load("").json()["load"]["resolved"], 12);
    load("--gpu gfx1100")
        .run()
        .exits(0)
        .says(&["6 of 6", "not tried: 2 images: they are for other GPUs"]);
    load("--gpu gfx90a,gfx906")
        .run()
        .says(&["not tried: 1 GPU: gfx906 is not here"]);
    load("--gpu gfx906")
        .run()
        .exits(2)
        .says(&["no such GPU", "gfx1100"]);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_refusal_stands_beside_the_finding_that_explains_it() {
    let run = on_amd("gfx90a", "6.3.3", "load amd/undefined.hsaco amd/add.hsaco")
        .run()
        .exits(1);
    run.says(&[
        "error[undefined-symbol]",
        "error[load-failed]",
        "hipError",
        "is undefined",
        "see undefined-symbol",
        "1 of 2",
    ]);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_crash_is_a_finding_and_the_run_goes_on() {
    let document = on_amd("gfx90a", "6.1.0", "load amd/add-ccob2.hipfb amd/add.hsaco").json();
    assert_eq!(
        findings(&document)[..2],
        ["runtime-too-old:error", "load-failed:error"]
    );
    assert_eq!(
        [&document["load"]["resolved"], &document["load"]["failed"]],
        [1, 1]
    );
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn libraries_opened_after_the_gpu_has_started_resolve() {
    let run = on_amd(
        "gfx90a",
        "6.3.3",
        "load --host amd/libscale-c.so amd/libscale-e.so",
    )
    .run();
    run.exits(0).says(&["runs the constructors", "6 of 6"]);
    let run = on_amd("gfx1100", "6.3.3", "load --host amd/libmissing-kernel.so").run();
    run.exits(1).says(&[
        "error[load-failed]",
        "kernel_b",
        "Cannot find Symbol",
        "4 of 5",
    ]);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_variable_registered_twice_aborts_before_rocm_6_3() {
    let load = |hip| on_amd("gfx90a", hip, "load --host amd/libinline-twice.so").run();
    load("6.1.0").exits(1).says(&[
        "SIGABRT",
        "Cannot register Static Global Var, error:13",
        "see variable-registered-twice",
    ]);
    load("6.3.3").exits(0);
}

/// A `PATH` whose rocminfo fails.
fn without_rocminfo(folder: &Folder) -> String {
    folder.shell("ln -s /bin/false rocminfo");
    let path = std::env::var("PATH").unwrap();
    format!("{}:{path}", folder.path("").display())
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn local_gpus_come_from_rocminfo_or_else_from_sysfs() {
    let devices = on_amd("gfx90a:xnack+", "5.2.3", "devices").json();
    assert_eq!(
        column(&devices["devices"], "target"),
        ["gfx90a:sramecc+:xnack+"]
    );
    assert_eq!(devices["runtimes"][0]["oldest"], "5.2");

    let folder = Folder::new();
    let devices = on_amd("gfx1100 gfx1036", "6.3.3", "devices")
        .env("PATH", without_rocminfo(&folder))
        .json();
    assert_eq!(
        column(&devices["devices"], "target"),
        ["gfx1100", "gfx1036"]
    );
    assert_eq!(
        [
            &devices["devices"][0]["source"],
            &devices["runtimes"][0]["oldest"]
        ],
        ["KFD sysfs", "6.3"]
    );
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_report_includes_the_test_load() {
    on_amd("gfx90a", "6.3.3", "report amd/undefined.hsaco --load")
        .run()
        .exits(0)
        .says(&["### Test-load", "load-failed", "hip 6.3"]);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hidden_gpus_are_left_out_and_the_rest_are_numbered_as_hip_does() {
    let folder = Folder::new();
    for path in [without_rocminfo(&folder), std::env::var("PATH").unwrap()] {
        let check =
            || on_amd("gfx906 gfx1030 gfx90a", "6.3.3", "check amd/libv4.so").env("PATH", &path);
        check()
            .env("ROCR_VISIBLE_DEVICES", "1,2")
            .run()
            .exits(1)
            .says(&["HIP_VISIBLE_DEVICES=1,"]);
        check()
            .env("HIP_VISIBLE_DEVICES", "GPU-0000000000000003")
            .run()
            .exits(0)
            .says(&["gfx90a"]);
    }
}
