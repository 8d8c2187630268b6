//! What kcheck says of each kernel's size, resources and occupancy.

use serde_json::{Value, json};

use crate::support::{items, kcheck, scripted};

/// The first kernel of that name that `inspect` lists.
fn kernel(arguments: &str, name: &str) -> Value {
    let document = kcheck(&format!("inspect --kernels {arguments}")).json();
    let mut kernels = items(&document["kernels"]).iter();
    kernels.find(|each| each["name"] == name).unwrap().clone()
}

/// Its waves, and what limits them.
fn occupancy(arguments: &str, name: &str) -> Value {
    let occupancy = &kernel(arguments, name)["occupancy"];
    json!([occupancy["waves"], occupancy["limit"]])
}

#[test]
fn an_empty_kernel_does_not_take_the_size_of_the_one_at_its_address() {
    let size = |name| kernel("kernels/occupancy.hsaco", name)["code_size"].clone();
    assert_eq!(size("empty"), Value::Null);
    assert_eq!(size("scale"), 88);
}

#[test]
fn a_triton_kernel_has_the_shared_memory_of_its_cache_entry() {
    let kernel = kernel("packages/triton-3-shared", "triton_add_s");
    assert_eq!(kernel["shared_memory"], 131_072);
    assert_eq!(kernel["occupancy"]["waves"], 0);
    assert_eq!(kernel["occupancy"]["block_size"], 128);
}

#[test]
fn spills_of_each_kind_are_those_that_the_compiler_reports() {
    let scalar = kernel("kernels/occupancy.hsaco", "broadcast");
    assert_eq!([&scalar["spills"], &scalar["scalar_spills"]], [0, 11]);

    assert_eq!(kernel("kernels/occupancy.cubin", "spill")["spills"], 52 / 4);
    assert_eq!(kernel("kernels/occupancy.cubin", "scale")["spills"], 0);
}

#[test]
fn spills_that_an_old_ptxas_did_not_mark_are_unknown() {
    let spills = |name| kernel("kernels/unmarked-spills.cubin", name)["spills"].clone();
    assert_eq!(spills("spill"), Value::Null);
    assert_eq!(spills("scale"), 0);
}

#[test]
fn occupancy_names_its_limit() {
    for (file, name, expected) in [
        ("hsaco", "scale", json!([8, null])),
        ("hsaco", "transpose", json!([3, "shared-memory"])),
        ("hsaco", "accumulate", json!([4, "registers"])),
        ("cubin", "scale", json!([64, null])),
        ("cubin", "transpose", json!([28, "shared-memory"])),
        ("cubin", "accumulate", json!([32, "registers"])),
        ("cubin", "pipeline", json!([16, "barriers"])),
    ] {
        let path = format!("kernels/occupancy.{file}");
        assert_eq!(occupancy(&path, name), expected, "{name} in {path}");
    }
}

#[test]
fn occupancy_follows_the_launch() {
    for (flags, name, expected) in [
        ("--block-size 32", "scale", json!([32, "block-size"])),
        (
            "--block-size 1024",
            "transpose",
            json!([28, "shared-memory"]),
        ),
        (
            "--block-size 256 --dynamic-shared 100KiB",
            "scale",
            json!([16, "shared-memory"]),
        ),
        (
            "--dynamic-shared 1MiB",
            "scale",
            json!([0, "shared-memory"]),
        ),
    ] {
        let arguments = format!("kernels/occupancy.cubin {flags}");
        assert_eq!(occupancy(&arguments, name), expected, "{flags}");
    }
}

#[test]
fn a_budget_does_not_pass_on_a_value_that_was_not_read() {
    for (arguments, config) in [
        ("intel/tgllp-tokens.bin --gpu tgllp", "no-scratch"),
        ("kernels/unmarked-spills.cubin --gpu sm_80", "no-spills"),
        ("nvidia/compute80.ptx --gpu sm_90", "half-occupancy"),
    ] {
        let line = format!("check {arguments} --config $CONFIGS/{config}.toml");
        scripted(&line).run().says(&["unknown"]).omits(&["passed"]);
        scripted(&line).arg("--strict").run().exits(1);
        kcheck(&format!("check {arguments} --strict"))
            .run()
            .exits(0);
    }
}

#[test]
fn a_narrow_terminal_keeps_occupancy_and_its_limit() {
    let run = kcheck("inspect kernels/occupancy.hipfb amd/libhealthy.so --kernels")
        .env("COLUMNS", "80")
        .run()
        .says(&["occ  limit", "3/8    LDS", "no room for: "]);
    assert!(run.stdout.lines().all(|line| line.chars().count() <= 80));
}

#[test]
fn a_block_size_over_the_launch_bound_is_told() {
    let run = |command| kcheck(&format!("{command} --block-size 512 --target gfx90a")).run();
    run("show kernels/occupancy.hipfb scale")
        .says(&["cannot be launched with 512 threads: it takes at most 256"])
        .omits(&["8 of 8"]);
    run("inspect kernels/occupancy.hipfb --name scale").says(&["none  bound"]);
    kcheck("show kernels/occupancy.hipfb scale --dynamic-shared 1MiB")
        .run()
        .says(&["cannot be launched: one block needs more LDS"]);
}

#[test]
fn show_says_what_would_raise_the_occupancy() {
    let show = |name| {
        kcheck(&format!(
            "show kernels/occupancy.hipfb {name} --target gfx90a"
        ))
        .run()
    };
    show("transpose").says(&["with 3,616 B less LDS, occupancy rises to 4 of 8"]);
    show("accumulate").says(&["with at most 96 registers, occupancy rises to 5 of 8"]);
    show("scale").omits(&["On gfx90a"]);
}

#[test]
fn a_selection_narrows_the_notes() {
    let inspect = |flags| kcheck(&format!("inspect amd/libhealthy.so {flags}")).run();
    inspect("--name kernel_a").omits(&["duplicate-symbol", "1 note"]);
    inspect("--name helper")
        .says(&["duplicate-symbol"])
        .omits(&["scale<float>"]);
}

#[test]
fn the_json_and_the_advice_agree_on_which_kernels_cannot_take_the_launch() {
    for (launch, can_launch) in [
        ("--block-size=256", true),
        ("--block-size=512", false),
        ("--dynamic-shared=100000", false),
    ] {
        let flags = format!("kernels/occupancy.hipfb --target gfx90a {launch}");
        assert_eq!(
            kernel(&flags, "scale")["can_launch"],
            can_launch,
            "{launch}"
        );

        let shown = kcheck(&format!("show {flags} scale")).run().exits(0);
        assert_eq!(
            shown.stdout.contains("cannot be launched"),
            !can_launch,
            "{shown}"
        );
    }
}
