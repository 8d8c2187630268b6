//! Files for Windows and for AArch64 are checked as fully as others, and get advice that suits them.

use std::path::Path;

use crate::support::{Folder, Kcheck, kcheck};

#[test]
fn no_variable_of_hsa_is_advised_for_windows() {
    let folder = Folder::new();
    folder.copy("hosts/gfx1030.dll", "demo/demo.dll");
    folder.copy("amd/add.hipfb", "demo/add.hipfb");
    folder.copy("amd/add.hipfb", "alone/add.hipfb");
    let check = |line| {
        kcheck(&format!("check {line}"))
            .inside(&folder)
            .run()
            .exits(1)
    };

    check("demo/demo.dll --gpu gfx1031")
        .says(&["--offload-arch=gfx1031"])
        .omits(&["HSA_"]);
    check("demo --gpu gfx1101").omits(&["HSA_"]);
    check("alone --gpu gfx1101").says(&["HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
}

#[test]
fn what_was_seen_only_on_linux_is_marked() {
    const MARK: &[&str] = &["known of HIP on Linux"];
    let check = |file| kcheck(&format!("check {file} --gpu gfx90a --runtime rocm-5.2")).run();
    check("amd/windows.dll").exits(1).says(MARK);
    check("amd/libhealthy.so").exits(1).omits(MARK);
}

#[test]
fn no_jetson_is_offered_for_windows() {
    kcheck("matrix hosts/cudnn_cnn64_9.dll --format markdown")
        .run()
        .says(&["sm_80"])
        .omits(&["Jetson", "sm_87"]);
}

#[test]
fn no_jetson_is_offered_for_plain_data_in_a_library_for_x86() {
    kcheck("matrix support/libdata-7.4.so --format markdown")
        .run()
        .says(&["sm_80"])
        .omits(&["Jetson", "sm_87"]);
}

#[test]
fn a_library_is_known_by_its_windows_name() {
    let folder = Folder::new();
    folder.copy("hosts/cudnn_cnn64_9.dll", "cudnn_cnn64_9.dll");
    folder.copy("hosts/cudnn_cnn64_9.dll", "other.dll");
    let alarms = |file| {
        kcheck(&format!("check {file} --gpu sm_80"))
            .inside(&folder)
            .alarms()
    };
    assert!(alarms("cudnn_cnn64_9.dll").is_empty());
    assert_eq!(alarms("other.dll"), ["partial-coverage:warning"]);
}

#[test]
fn libraries_for_two_cpus_share_no_handle() {
    let folder = Folder::new();
    folder.copy("hosts/libmissing-arm.so", "libone.so");
    folder.copy("amd/libscale-d.so", "libtwo.so");
    let alarms = kcheck("check . --gpu gfx90a").inside(&folder).alarms();
    assert!(alarms.is_empty(), "{alarms:?}");
}

/// A program with its DLL, and a Windows folder.
fn installed() -> Folder {
    let folder = Folder::new();
    folder.copy("hosts/app/app.exe", "app/app.exe");
    folder.copy("hosts/app/solver.dll", "app/solver.dll");
    folder.write("Windows/System32/other.dll", "");
    folder
}

fn on_windows(folder: &Folder, line: &str) -> Kcheck {
    let path = format!(
        "{};{}",
        folder.path("none").display(),
        folder.path("sdk").display()
    );
    kcheck(line)
        .inside(folder)
        .env("SystemRoot", folder.path("Windows"))
        .env("PATH", path)
}

#[test]
fn a_program_is_judged_with_the_dlls_beside_it() {
    kcheck("check hosts/app/app.exe --gpu gfx90a")
        .run()
        .exits(1)
        .says(&["no code for gfx90a", "loaded as app.exe > solver.dll"])
        .omits(&["KERNEL32"]);
}

#[test]
fn the_first_copy_of_hip_in_the_order_of_windows_wins() {
    let folder = installed();
    let check = || on_windows(&folder, "check app/app.exe --deps --gpu gfx1100").run();
    check().exits(1).says(&[
        "Windows will not find amdhip64_7.dll",
        "app.exe > solver.dll > amdhip64_7.dll",
    ]);

    for place in ["sdk", "", "Windows", "Windows/System32", "app"] {
        let path = Path::new(place).join("AMDHIP64_7.DLL");
        folder.copy("hosts/hip/amdhip64_7.dll", &path);
        let document = on_windows(&folder, "check app/app.exe --deps --gpu gfx1100").json();
        let source = document["runtimes"][0]["source"].as_str().unwrap();
        assert_eq!(Path::new(source), path);
        check().exits(0).says(&["runtime: ROCm 7"]);
    }
}

#[test]
fn a_delayed_dll_may_be_absent() {
    let folder = installed();
    folder.copy("hosts/delayed.dll", "delayed.dll");
    folder.copy("hosts/missing.dll", "at-start.dll");
    let alarms = |file| on_windows(&folder, &format!("check {file} --deps --gpu gfx90a")).alarms();
    assert!(alarms("delayed.dll").is_empty());
    assert_eq!(alarms("at-start.dll"), ["missing-library:error"]);
}

#[test]
fn another_system_cannot_tell_that_a_dll_is_absent() {
    kcheck("check hosts/app/app.exe --deps --gpu gfx1100")
        .env_remove("SystemRoot")
        .run()
        .exits(0)
        .says(&["not found here: amdhip64_7.dll"]);
}

#[test]
fn a_package_is_judged_by_the_hip_that_it_brings() {
    let folder = Folder::new();
    folder.copy("hosts/app/solver.dll", "demo/solver.dll");
    folder.copy("hosts/hip/amdhip64_7.dll", "demo/amdhip64_7.dll");
    folder.shell("tar -cf demo.tar demo");
    for path in ["demo", "demo.tar"] {
        let check = kcheck(&format!("check {path} --gpu gfx1100 --all")).inside(&folder);
        check.run().exits(0).omits(&["no ROCm version is known"]);
    }
}

#[test]
fn rocblas_for_windows_needs_its_folder_too() {
    let alarms = kcheck("check hosts/rocblas.dll --gpu gfx1100").alarms();
    assert_eq!(alarms, ["missing-side-file:error"]);
}
