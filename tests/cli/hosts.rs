//! Files for Windows and for AArch64 are checked as fully as others, and get advice that suits them.

use crate::support::{Folder, kcheck};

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
