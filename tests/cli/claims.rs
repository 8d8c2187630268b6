//! A package is held to the GPUs and runtimes that it claims, or that the config gives it.

use crate::support::{Folder, kcheck};

#[test]
fn a_deb_is_judged_on_the_gpus_that_it_lists() {
    let check = |name: &str| kcheck(&format!("check claims/{name}_1.0_amd64.deb"));
    assert_eq!(check("honest").verdicts(), "pass pass");
    assert_eq!(check("boastful").verdicts(), "pass fail pass");
    check("boastful")
        .run()
        .exits(1)
        .says(&["no code for gfx942", "X-ROCm-GPU-Architecture"]);
}

#[test]
fn a_claim_of_a_generic_target_is_one_of_each_gpu_in_its_family() {
    let check = |name: &str| kcheck(&format!("check claims/{name}_1.0_amd64.deb")).run();
    check("family")
        .exits(0)
        .says(&["gfx1101", "gfx1151", "passed"]);
    check("narrow")
        .exits(1)
        .says(&["no code for gfx1101, gfx1102"]);
}

#[test]
fn a_wheel_is_judged_by_the_runtime_in_its_version_or_its_requirements() {
    let check = |name: &str| kcheck(&format!("check claims/{name}-py3-none-any.whl")).run();
    check("old-1.0+rocm6.2")
        .exits(1)
        .says(&["runtime-too-old", "claims ROCm 6.2 in its version"]);
    check("new-1.0+rocm7.2")
        .exits(0)
        .omits(&["runtime-too-old"]);
    check("pinned-1.0")
        .exits(1)
        .says(&["runtime-too-old", "claims CUDA 11.8"]);
    // The requirement of an extra is no claim.
    check("optional-1.0")
        .exits(0)
        .says(&["no CUDA version is known"]);
}

#[test]
fn a_packages_entry_in_the_config_takes_the_place_of_the_configs_own() {
    let folder = Folder::new();
    let alarms = |name: &str, runtime: &str| {
        let config = format!(
            "gpus = ['gfx906']\nruntime = 'rocm-6.4'
            [[packages]]\nname = '{name}'\ngpus = ['gfx90a']\nruntime = '{runtime}'"
        );
        let check = kcheck("check packages/demo-1.0-py3-none-any.whl --config");
        check.arg(folder.write("kcheck.toml", config)).alarms()
    };
    assert_eq!(alarms("demo-*", "rocm-6.4"), [""; 0]);
    assert_eq!(alarms("demo-*", "rocm-5.2"), ["runtime-too-old:error"]);
    assert_eq!(alarms("other-*", "rocm-5.2"), ["isa-mismatch:error"]);
}
