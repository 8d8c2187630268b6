//! Baselines.

use crate::support::{Folder, kcheck};

const VERSION_1: &str = include_str!("../released/baseline-1.json");

const VERSION_2: &str = include_str!("../released/baseline-2.json");

const GATE: &str = "check build --gpu gfx1100 --baseline accepted.json";

fn checkout(library: &str, name: &str) -> Folder {
    let folder = Folder::new();
    folder.copy(library, format!("build/{name}"));
    folder.write("accepted.json", VERSION_1);
    folder
}

/// Accepts what is in `build` now, and returns a command that checks against that.
fn accept(folder: &Folder, options: &str) -> String {
    kcheck(&format!(
        "check build {options} --write-baseline accepted.json"
    ))
    .inside(folder)
    .run()
    .exits(0);
    format!("check build {options} --baseline accepted.json")
}

#[test]
fn it_is_written_in_version_2() {
    let folder = checkout("amd/libmissing-kernel.so", "libdemo-1.0.so");
    kcheck("check build --gpu gfx1100 --write-baseline new.json")
        .inside(&folder)
        .run()
        .exits(0);
    assert_eq!(folder.read("new.json"), VERSION_2);
}

#[test]
fn every_released_version_opens() {
    let folder = checkout("amd/libmissing-kernel.so", "libdemo-1.0.so");
    for text in [VERSION_1, VERSION_2] {
        folder.write("accepted.json", text);
        let document = kcheck(GATE).inside(&folder).json();
        assert_eq!(document["baselined"], 1, "{text}");
    }
}

#[test]
fn it_survives_a_new_version_in_another_folder() {
    let folder = checkout("amd/libmissing-kernel.so", "libdemo-2.1.so.2");
    assert!(kcheck(GATE).inside(&folder).alarms().is_empty());
}

#[test]
fn a_new_name_or_file_is_a_new_finding() {
    let folder = checkout("amd/libempty-gfx1100.so", "libdemo-1.0.so");
    kcheck(&format!("{GATE} --allow partial-coverage"))
        .inside(&folder)
        .run()
        .says(&["warning[missing-device-symbol]", "1 name from the baseline"]);
    let folder = checkout("amd/libmissing-kernel.so", "libother-1.0.so");
    assert_eq!(
        kcheck(GATE).inside(&folder).alarms(),
        ["missing-device-symbol:warning"]
    );
}

#[test]
fn it_holds_when_warnings_are_denied_later() {
    let folder = checkout("amd/libmissing-kernel.so", "libdemo-1.0.so");
    kcheck(GATE)
        .arg("--deny=warnings")
        .inside(&folder)
        .run()
        .exits(0);
}

#[test]
fn a_finding_that_became_graver_is_new() {
    let folder = checkout("amd/libinline-twice.so", "libdemo.so");
    accept(&folder, "");
    kcheck("check build --baseline accepted.json --runtime rocm-6.2")
        .inside(&folder)
        .run()
        .exits(1);
}

#[test]
fn it_survives_a_rebuild_that_changes_hash_suffixes() {
    let folder = checkout("amd/libcuid-1.so", "libdemo.so");
    accept(&folder, "--max-name-length 20");
    folder.copy("amd/libcuid-2.so", "build/libdemo.so");
    kcheck("check build --max-name-length 20")
        .inside(&folder)
        .run()
        .exits(1);
    kcheck("check build --max-name-length 20 --baseline accepted.json")
        .inside(&folder)
        .run()
        .exits(0);
}

#[test]
fn a_fixed_finding_is_counted() {
    let folder = checkout("amd/libhealthy.so", "libdemo-1.0.so");
    kcheck(GATE)
        .inside(&folder)
        .run()
        .exits(0)
        .says(&["1 fixed since the baseline"]);
}

#[test]
fn a_finding_of_a_file_that_was_not_checked_is_not_counted_as_fixed() {
    let folder = checkout("amd/libhealthy.so", "libother-1.0.so");
    kcheck(GATE)
        .inside(&folder)
        .run()
        .exits(0)
        .omits(&["fixed since the baseline"]);
}

#[test]
fn it_cannot_accept_a_build_without_device_code() {
    let folder = checkout("amd/host-only", "libdemo.so");
    kcheck("check build --write-baseline accepted.json")
        .inside(&folder)
        .run()
        .exits(1);
    kcheck(GATE).inside(&folder).run().exits(1);
}

#[test]
fn a_wrong_file_is_refused() {
    let folder = checkout("amd/libhealthy.so", "libdemo.so");
    for (text, cause) in [
        (r#"{"version": 3}"#, "upgrade"),
        (
            r#"{"version": 2, "findings": [], "ignore": []}"#,
            "unknown field `ignore`",
        ),
        ("<<<<<<< HEAD", "not a baseline"),
    ] {
        folder.write("accepted.json", text);
        kcheck(GATE)
            .inside(&folder)
            .run()
            .exits(2)
            .says(&["accepted.json", cause]);
    }
}

#[test]
fn files_that_differ_only_in_a_version_are_told_apart() {
    for [one, other] in [
        ["python3.11/_C.so", "python3.12/_C.so"],
        ["lib-1.0+rocm6.2.so", "lib-1.0+rocm7.0.so"],
    ] {
        let folder = checkout("amd/libv4.so", one);
        folder.copy("amd/libhealthy.so", format!("build/{other}"));
        accept(&folder, "--gpu gfx1100");
        folder.shell("for file in build/lib-1.0*; do [ ! -e $file ] || mv $file build/lib-1.1${file#*1.0}; done");
        kcheck(GATE).inside(&folder).run().exits(0);
        folder.copy(
            "amd/libv4.so",
            format!("build/{}", other.replace("1.0", "1.1")),
        );
        kcheck(GATE).inside(&folder).run().exits(1);
    }
}

#[test]
fn namesakes_from_two_arguments_are_told_apart() {
    let folder = checkout("amd/libv4.so", "a/lib.so");
    folder.copy("amd/libhealthy.so", "build/b/lib.so");
    let check = |flag| {
        kcheck("check build/a build/b --gpu gfx1100")
            .arg(flag)
            .arg("accepted.json")
            .inside(&folder)
            .run()
    };
    check("--write-baseline").exits(0);
    folder.copy("amd/libv4.so", "build/b/lib.so");
    check("--baseline").exits(1);
}

#[test]
fn a_requirement_that_rose_is_new() {
    let folder = checkout("amd/add-v5.hsaco", "kernel");
    let check = |flag| {
        kcheck("check build --runtime rocm-5.0")
            .arg(flag)
            .arg("accepted.json")
            .inside(&folder)
            .run()
    };
    check("--write-baseline")
        .exits(0)
        .says(&["1 accepted by the baseline"]);
    folder.copy("amd/add-v6.hsaco", "build/kernel");
    check("--baseline").exits(1);
    check("--write-baseline").exits(0);
    folder.copy("amd/add-v5.hsaco", "build/kernel");
    check("--baseline").exits(0);
}

#[test]
fn it_holds_when_a_namesake_comes_or_goes() {
    let folder = checkout("amd/libv4.so", "python3.11/_C.so");
    folder.copy("amd/libv4.so", "build/python3.12/_C.so");
    accept(&folder, "--gpu gfx1100");
    folder.shell("rm -r build/python3.11");
    kcheck(GATE).inside(&folder).run().exits(0);
    folder.copy("amd/libhealthy.so", "build/python3.13/_C.so");
    kcheck(GATE).inside(&folder).run().exits(0);
}

#[test]
fn each_kernel_is_held_to_its_own_scratch() {
    let folder = checkout("amd/spill.hsaco", "kernel");
    folder.write("kcheck.toml", "[budgets]\nscratch = 1");
    accept(&folder, "");
    kcheck("check build --baseline accepted.json")
        .inside(&folder)
        .run()
        .exits(0);
    let mut baseline: serde_json::Value =
        serde_json::from_str(&folder.read("accepted.json")).unwrap();
    baseline["findings"][0]["up_to"] = "2".into();
    folder.write("accepted.json", baseline.to_string());
    kcheck("check build --baseline accepted.json")
        .inside(&folder)
        .run()
        .exits(1);
}

#[test]
fn an_accepted_fault_is_not_called_a_pass() {
    let folder = checkout("amd/libv4.so", "libdemo.so");
    let gate = accept(&folder, "--gpu gfx1100 --strict");
    kcheck(&gate)
        .inside(&folder)
        .run()
        .exits(0)
        .says(&["accepted"])
        .omits(&["passed"]);
}

#[test]
fn one_entry_serves_one_file() {
    let folder = checkout("amd/libv4.so", "libdemo-1.0.so");
    let gate = accept(&folder, "--gpu gfx1100");
    folder.copy("amd/libv4.so", "build/libdemo-2.0.so");
    assert_eq!(
        kcheck(&gate).inside(&folder).alarms(),
        ["isa-mismatch:error"]
    );
}

#[test]
fn it_survives_new_tags() {
    for [old, new] in [
        [
            "_C.cpython-311-x86_64-linux-gnu.so",
            "_C.cpython-313t-aarch64-linux-gnu.so",
        ],
        [
            "demo-1.0-cp311-cp311-linux_x86_64.whl",
            "demo-1.1-2-cp312-abi3-manylinux_2_28_x86_64.whl",
        ],
    ] {
        let fixture = if old.ends_with(".so") {
            "amd/libv4.so"
        } else {
            "packages/demo-1.0-py3-none-any.whl"
        };
        let folder = checkout(fixture, old);
        let gate = accept(&folder, "--gpu gfx1201");
        folder.shell(&format!("mv build/{old} build/{new}"));
        kcheck(&gate).inside(&folder).run().exits(0);
    }
}
