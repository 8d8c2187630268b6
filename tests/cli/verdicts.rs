//! What a verdict claims, for each GPU and each package.

use crate::support::{column, items, kcheck};

#[test]
fn strict_mode_fails_on_anything_less_than_a_pass() {
    for (line, status) in [
        ("amd/libhealthy.so --gpu gfx90a", 0),
        ("amd/libhealthy.so", 1),
        ("libraries/libcompiles.so --gpu gfx90a", 1),
        (
            "amd/unknown-payload.hipfb amd/add.hsaco --gpu gfx90a,gfx1100",
            1,
        ),
    ] {
        kcheck(&format!("check {line} --strict"))
            .run()
            .exits(status);
    }
}

#[test]
fn only_judged_code_is_said_to_have_passed() {
    kcheck("check amd/libhealthy.so")
        .run()
        .exits(0)
        .omits(&["passed"]);
    kcheck("check amd/libhealthy.so --gpu gfx90a")
        .run()
        .says(&["passed"]);
}

#[test]
fn each_wheel_has_its_own_verdict() {
    for folder in ["one-empty", "one-for-nvidia"] {
        let document = kcheck(&format!("check releases/{folder} --gpu gfx1100")).json();
        let packages = items(&document["packages"]).iter();
        let verdicts: Vec<_> = packages
            .map(|package| column(&package["verdicts"], "verdict"))
            .collect();
        assert_eq!(verdicts, [["pass"], ["fail"]], "{folder}");
    }
}

#[test]
fn wheels_that_cannot_be_installed_together_share_no_handles() {
    let check = kcheck("check releases/one-for-nvidia --gpu gfx1100");
    assert_eq!(check.alarms(), ["isa-mismatch:error"]);
}

#[test]
fn one_cause_is_shown_once_for_all_gpus_and_files() {
    let run = kcheck("check amd/libv4.so amd/add.hsaco --gpu gfx1100,gfx1201").run();
    assert_eq!(
        run.stdout.matches("error[isa-mismatch]").count(),
        1,
        "{run}"
    );
}

#[test]
fn builds_for_several_toolkits_are_judged_by_the_runtime() {
    let check = "check libraries/toolkits --gpu gfx90a,gfx1100";
    assert_eq!(kcheck(check).verdicts(), "pass unknown");
    for (runtime, expected) in [
        ("6.0", "pass fail"),
        ("6.3", "pass fail"),
        ("6.4", "pass pass"),
        ("7.2", "pass pass"),
    ] {
        assert_eq!(
            kcheck(&format!("{check} --runtime rocm-{runtime}")).verdicts(),
            expected
        );
    }
}

#[test]
fn many_gpus_with_one_result_share_a_row() {
    kcheck("check amd/libhealthy.so --gpu gfx908,gfx90a,gfx942,gfx1100,gfx1201")
        .run()
        .says(&["gfx908, gfx942, gfx1201\n", "gfx90a, gfx1100\n"]);
}

#[test]
fn a_filter_changes_no_verdict() {
    let verdicts = |filter: &str| {
        let line = format!("inspect amd/unknown-payload.hipfb --gpu gfx90a,gfx1100 {filter}");
        let document = kcheck(&line).json();
        ["verdict", "verdicts", "packages", "findings"].map(|field| document[field].clone())
    };
    let unfiltered = verdicts("");
    assert_eq!(unfiltered[0], "unknown");
    assert_eq!(verdicts("--target gfx90a"), unfiltered);
    assert_eq!(verdicts("--name absent"), unfiltered);
}

#[test]
fn the_table_of_verdicts_agrees_with_the_last_line() {
    kcheck("check amd/libhealthy.so nvidia/undefined.ptx --gpu gfx90a")
        .run()
        .exits(1)
        .says(&[
            "fail     1 error   (code for other GPUs)",
            "failed: 1 error",
        ]);
}

#[test]
fn each_gpu_has_its_own_verdict() {
    let check = kcheck("check amd/libhealthy.so --gpu gfx90a,gfx906");
    assert_eq!(check.verdicts(), "pass fail");
}

#[test]
fn a_gpu_whose_code_was_not_read_gets_no_pass() {
    let check = kcheck("check amd/unknown-payload.hipfb --gpu gfx90a,gfx1100");
    assert_eq!(check.verdicts(), "pass unknown");
}

#[test]
fn a_fault_in_the_fallback_spares_a_gpu_with_its_own_code() {
    let check = kcheck("check amd/libnative-generic.so --gpu gfx1100,gfx1101 --runtime rocm-6.3");
    assert_eq!(check.verdicts(), "pass fail");
}

#[test]
fn a_gpu_that_gets_little_or_none_of_the_code_does_not_pass() {
    for (input, gpu, verdict) in [
        ("support/liblittle.so", "gfx1100", "unknown"),
        ("amd/libpartial.so", "gfx1100", "pass"),
        ("support/libprobe.so", "sm_61", "unknown"),
        ("support/libprobe.so", "sm_80", "pass"),
    ] {
        let document = kcheck(&format!(
            "check {input} --gpu {gpu} --runtime rocm-6.4,cuda-12.0"
        ))
        .json();
        assert_eq!(
            document["verdicts"][0]["verdict"], verdict,
            "{input} on {gpu}"
        );
    }
}
