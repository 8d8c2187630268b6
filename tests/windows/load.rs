//! `load`, on Vulkan's real driver for CPUs and on stubs.

use std::fs::File;

use crate::support::{Folder, Kcheck, column, fixture};
use crate::{folder_with, kcheck, on_drive, stub};

/// The stubs are found on `PATH`, as an SDK's DLLs are.
fn load(folder: &Folder, runtime: &str, file: &str, flags: &str) -> Kcheck {
    let command = kcheck(folder, &format!("load {flags}")).arg(fixture(file));
    command.env("WINEPATH", on_drive(&stub(runtime)))
}

fn load_on_hip(folder: &Folder, fault: &str, flags: &str) -> Kcheck {
    load(folder, "7.1", "amd/libhealthy.so", flags).env("STUB_FAULT", fault)
}

#[test]
#[ignore = "needs Wine"]
fn vulkan_builds_a_pipeline() {
    let folder = Folder::new();
    let command = kcheck(&folder, "load --backend vulkan").arg(fixture("vulkan/plain.spv"));
    let driver = "/usr/share/vulkan/icd.d/lvp_icd.json";
    let document = command.env("VK_ICD_FILENAMES", driver).json();
    assert_eq!(document["load"]["resolved"], 1, "{document}");
    assert_eq!(document["load"]["failed"], 0);
}

#[test]
#[ignore = "needs Wine"]
fn hip_and_cuda_load_or_refuse() {
    let folder = Folder::new();
    for (runtime, file) in [
        ("7.1", "amd/libhealthy.so"),
        ("cuda", "nvidia/libhealthy.so"),
    ] {
        let sound = load(&folder, runtime, file, "").json();
        assert!(sound["load"]["resolved"].as_u64() > Some(0), "{sound}");
        assert_eq!(sound["load"]["failed"], 0);

        let refused = load(&folder, runtime, file, "").env("STUB_FAULT", "refuse");
        refused.run().exits(1).says(&["error[load-failed]"]);
    }
    let refused = load_on_hip(&folder, "refuse", "").run();
    refused.says(&["the stub refuses this image"]);
}

#[test]
#[ignore = "needs Wine"]
fn a_crash_names_its_kernel_and_the_run_goes_on() {
    let folder = Folder::new();
    let document = load_on_hip(&folder, "crash", "").json();
    assert_eq!(column(&document["findings"], "rule")[0], "load-failed");
    assert_eq!(document["findings"][0]["symbols"][0], "_Z8kernel_aPi");
    assert!(document["findings"][0].to_string().contains("0xC0000005"));
    assert_eq!(
        [&document["load"]["resolved"], &document["load"]["failed"]],
        [5, 1]
    );
}

#[test]
#[ignore = "needs Wine"]
fn a_hang_ends_the_worker_and_its_children() {
    let folder = folder_with(&["app.exe"]);
    let hung = load_on_hip(&folder, "hang", "--timeout 15").run();
    hung.exits(1).says(&["error[load-failed]", "kernel_a"]);

    // The child has made the file, and no longer holds it.
    assert!(File::open(folder.path("held")).is_ok());
    crate::start("wine", &folder, "app.exe create held")
        .run()
        .exits(0);
}

#[test]
#[ignore = "needs Wine"]
fn a_runtime_that_is_still_working_has_not_failed() {
    let folder = Folder::new();
    let slow = load_on_hip(&folder, "slow", "--timeout 15").run();
    slow.exits(0).says(&["not finished"]).omits(&["error["]);
}

#[test]
#[ignore = "needs Wine"]
fn a_dll_is_opened_and_its_kernels_are_found_by_their_addresses() {
    let folder = Folder::new();
    let library = stub("kernels.dll");
    let document = load(&folder, "7.1", library.to_str().unwrap(), "--host").json();
    assert!(
        document["load"]["resolved"].as_u64() > Some(0),
        "{document}"
    );
    assert_eq!(document["load"]["failed"], 0, "{document}");
}

#[test]
#[ignore = "needs Wine"]
fn an_absent_runtime_has_its_windows_name() {
    let folder = Folder::new();
    let absent = kcheck(&folder, "load --backend hip").arg(fixture("amd/libhealthy.so"));
    absent
        .run()
        .exits(2)
        .says(&["amdhip64_7.dll is not in PATH"]);
}
