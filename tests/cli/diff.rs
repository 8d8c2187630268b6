//! `diff`: what changed between two builds.

use crate::support::{Folder, column, items, kcheck};

fn changes(builds: &str) -> Vec<String> {
    let change = |change: &serde_json::Value| {
        format!("{} {}", change["kind"], change["symbol"]).replace('"', "")
    };
    items(&kcheck(&format!("diff {builds}")).json()["changes"])
        .iter()
        .map(change)
        .collect()
}

#[test]
fn each_kind_of_change_is_found() {
    let found = changes("amd/libold.so amd/libnew.so");
    for change in [
        "target-gained null",
        "runtime null",
        "kernel-lost removed",
        "kernel-gained added",
        "arguments fill",
        "spills heavy",
        "scratch heavy",
        "registers heavy",
        "code-size heavy",
    ] {
        assert!(found.contains(&change.into()), "no {change} in {found:?}");
    }
    assert_eq!(
        found
            .iter()
            .find(|change| change.starts_with("code-size"))
            .unwrap(),
        "code-size heavy"
    );
    assert!(!found.iter().any(|change| change.ends_with("same")));
}

#[test]
fn a_kernel_lost_on_one_target_names_it() {
    kcheck("diff amd/libhealthy.so amd/libmissing-kernel.so")
        .run()
        .exits(0)
        .says(&["kernel_b(int*)  on gfx1100"]);
}

#[test]
fn hash_suffixes_and_packaging_are_no_change() {
    assert_eq!(changes("amd/libcuid-1.so amd/libcuid-2.so"), [""; 0]);
    assert_eq!(
        changes("packages/demo-1.0-py3-none-any.whl packages/demo_1.0_amd64.deb"),
        [""; 0]
    );
}

#[test]
fn one_library_cannot_cover_for_another() {
    let folder = Folder::new();
    for (fixture, name) in [
        ("libhealthy", "old/liba.so.1"),
        ("libhealthy", "old/libb.so"),
        ("libv4", "new/liba.so.2"),
        ("libhealthy", "new/libb.so"),
    ] {
        folder.copy(&format!("amd/{fixture}.so"), name);
    }
    let diff = || {
        kcheck("diff old new --fail-on target-lost")
            .inside(&folder)
            .run()
            .exits(1)
    };
    diff().says(&["gfx1100 in liba.so.2"]).omits(&["libb.so"]);
    folder.shell("rm new/liba.so.2");
    diff()
        .says(&["gfx90a, gfx1100 in liba.so.1"])
        .omits(&["libb.so"]);
}

#[test]
fn fail_on_makes_it_a_gate() {
    kcheck("diff amd/libold.so amd/libnew.so --fail-on kernel-lost")
        .run()
        .exits(1);
    kcheck("diff amd/libold.so amd/libnew.so --fail-on target-lost")
        .run()
        .exits(0);
    kcheck("diff amd/libnew.so amd/libold.so --fail-on spills,runtime")
        .run()
        .exits(0);
    kcheck("diff amd/libold.so amd/libold.so --fail-on any")
        .run()
        .exits(0);
}

#[test]
fn what_cannot_be_read_is_not_compared_in_silence() {
    kcheck("diff amd/add.hipfb amd/truncated.hipfb")
        .run()
        .exits(2)
        .says(&["truncated.hipfb"]);
    kcheck("diff amd/add.hipfb absent")
        .run()
        .exits(2)
        .says(&["absent"]);
}

#[test]
fn a_namesake_in_another_folder_cannot_cover_either() {
    let folder = Folder::new();
    for name in [
        "old/python3.11/_C.so",
        "old/python3.12/_C.so",
        "new/python3.11/_C.so",
    ] {
        folder.copy("amd/libhealthy.so", name);
    }
    folder.copy("amd/libv4.so", "new/python3.12/_C.so");
    kcheck("diff old new --fail-on target-lost")
        .inside(&folder)
        .run()
        .exits(1)
        .says(&["gfx1100 in python3.12/_C.so"]);
    folder.shell("rm -r old/python3.11; mv new/python3.11 new/python3.13");
    kcheck("diff old new --fail-on target-lost")
        .inside(&folder)
        .run()
        .exits(1)
        .says(&["gfx1100 in python3.12/_C.so"]);
}

#[test]
fn a_copy_lost_on_one_target_is_a_loss_and_on_all_it_is_not() {
    let folder = Folder::new();
    folder.shell("cd $FIXTURES/amd; ar qS $OLDPWD/two.a add.hipfb add-ccob2.hipfb; ar qS $OLDPWD/uneven.a add.hipfb add.hsaco; ar qS $OLDPWD/one.a add.hipfb");
    let diff = |new| {
        kcheck("diff --fail-on kernel-lost two.a")
            .arg(new)
            .inside(&folder)
            .run()
    };
    diff("uneven.a").exits(1).says(&["2 copies → 1 on gfx1100"]);
    diff("one.a").exits(0);
}

#[test]
fn an_instance_with_other_template_arguments_is_compared_with_its_old_self() {
    let diff = |flags| {
        kcheck(&format!(
            "diff kernels/tile-100.hsaco kernels/tile-10000.hsaco {flags}"
        ))
        .run()
    };
    diff("")
        .says(&[
            "tile<10000, float>",
            "100 → 10000",
            "shared memory 400 → 40,000",
        ])
        .says(&["shared memory 800 → 80", "worse (1)", "changed (1)"])
        .omits(&["lost (", "gained ("]);
    // Callers name the instance, so it is gone all the same.
    diff("--fail-on kernel-lost").exits(1);
}

#[test]
fn each_kernel_is_listed_once() {
    let run = kcheck("diff amd/libold.so amd/libnew.so").run();
    assert_eq!(run.stdout.matches("heavy").count(), 1, "{}", run.stdout);
    assert!(run.stdout.find("heavy") < run.stdout.find("fill"));
}

#[test]
fn a_threshold_lets_a_small_regression_pass() {
    for (flags, status) in [
        ("registers --threshold 20", 0),
        ("registers --threshold 19", 1),
        ("registers --threshold 500%", 0),
        ("registers --threshold 499%", 1),
        ("registers --threshold registers=20,0", 0),
        ("registers,spills --threshold registers=20", 1),
        ("spills --threshold 1000%", 1),
        ("kernel-lost --threshold 100", 1),
        ("registers --threshold wave-size=1", 2),
        ("registers --threshold much", 2),
    ] {
        let line = format!("diff amd/libold.so amd/libnew.so --fail-on {flags}");
        kcheck(&line).run().exits(status);
    }
}

#[test]
fn instructions_are_compared_for_one_kernel_only() {
    kcheck("diff amd/libold.so amd/libnew.so --disassemble")
        .run()
        .exits(2)
        .says(&["the code of 2 kernels has changed", "--name"]);
}

#[test]
fn a_variable_that_no_other_source_file_can_name_is_no_loss() {
    let folder = Folder::new();
    folder.copy("nvidia/compute80.ptx", "new.ptx");
    for (name, status) in [
        ("_ZN34_INTERNAL_0a1b2c3d_4_a_cu_5e6f7a8b6thrust3seqE", 0),
        ("_ZN6thrust3seqE", 1),
    ] {
        let variable = format!(".global .align 1 .b8 {name}[1];\n");
        folder.write("old.ptx", folder.read("new.ptx") + &variable);
        kcheck("diff old.ptx new.ptx --fail-on regression")
            .inside(&folder)
            .run()
            .exits(status);
    }
}

#[test]
fn the_one_package_of_each_build_is_not_named_for_each_kernel() {
    let folder = Folder::new();
    for (fixture, archive) in [("libold", "first.tar"), ("libnew", "second.tar")] {
        folder.copy(&format!("amd/{fixture}.so"), "liba.so");
        folder.copy("amd/libhealthy.so", "libb.so");
        folder.shell(&format!("tar cf {archive} liba.so libb.so"));
    }
    let diff = || kcheck("diff first.tar second.tar").inside(&folder);
    diff().run().says(&[" in liba.so"]).omits(&["> liba.so"]);
    let document = diff().json();
    let files = column(&document["changes"], "file");
    assert!(files.contains(&"second.tar > liba.so"), "{files:?}");
}

#[test]
fn diff_tells_of_a_floor_that_rose_on_some_gpus() {
    let diff = kcheck("diff support/kepler-7.4.ptx support/kepler-7.8.ptx --fail-on runtime").run();
    diff.exits(1)
        .says(&["no CUDA on sm_35, sm_37", "CUDA 11.8", "on sm_50"])
        .omits(&["sm_120"]);
}
