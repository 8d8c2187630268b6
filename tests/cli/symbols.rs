//! What `inspect` lists. The figures are those of `llvm-readelf --notes` and `cuobjdump -res-usage`.

use serde_json::json;

use crate::support::{Folder, bytes_of, column, items, kcheck};

#[test]
fn an_amd_kernel_has_its_resources() {
    let kernel = &kcheck("inspect amd/lds-64k.hsaco --kernels").json()["kernels"][0];
    assert_eq!(
        kernel["arguments"],
        json!([{"size": 8, "offset": 0, "kind": "pointer"}])
    );
    assert_eq!(
        [
            &kernel["shared_memory"],
            &kernel["wavefront_size"],
            &kernel["workgroup_size"]
        ],
        [65536, 64, 1024]
    );
    let kernel = &kcheck("inspect amd/spill.hsaco --kernels").json()["kernels"][0];
    assert_eq!(
        [&kernel["registers"], &kernel["spills"], &kernel["scratch"]],
        [24, 10, 44]
    );
}

#[test]
fn every_code_object_version_gives_the_arguments() {
    for name in ["add-v2", "add-v3", "add", "add-v5", "add-v6"] {
        let kernel = &kcheck(&format!("inspect amd/{name}.hsaco --kernels")).json()["kernels"][0];
        assert_eq!(
            (&kernel["name"], items(&kernel["arguments"]).len()),
            (&json!("add"), 1),
            "{name}"
        );
    }
}

#[test]
fn a_cuda_kernel_has_its_resources() {
    for path in ["nvidia/resources.cubin", "nvidia/resources.ptx"] {
        let kernel = &kcheck(&format!("inspect {path} --kernels")).json()["kernels"][0];
        assert_eq!(
            Vec::from_iter(
                items(&kernel["arguments"])
                    .iter()
                    .map(|argument| &argument["size"])
            ),
            [8, 4, 8, 1]
        );
    }
    let kernel = &kcheck("inspect nvidia/resources.cubin --kernels").json()["kernels"][0];
    assert_eq!(
        [
            &kernel["registers"],
            &kernel["shared_memory"],
            &kernel["scratch"]
        ],
        [24, 2048, 144]
    );
}

#[test]
fn variables_have_a_kind_and_a_size() {
    let variables =
        &kcheck("inspect amd/libvariables.so --variables --sort size").json()["variables"];
    assert_eq!(column(variables, "name"), ["table", "managed", "plain"]);
    assert_eq!(column(variables, "kind"), ["constant", "managed", "global"]);
    assert_eq!(
        Vec::from_iter(items(variables).iter().map(|variable| &variable["size"])),
        [16, 8, 4]
    );
}

#[test]
fn names_are_demangled_unless_asked_not_to() {
    let names = [
        "demo::kernels::add",
        "demo::kernels::scale",
        "demo::Fill<float>",
    ];
    assert_eq!(
        column(
            &kcheck("inspect spirv/mangled.spv --kernels").json()["kernels"],
            "name"
        ),
        names
    );
    kcheck("inspect spirv/mangled.spv --kernels --mangled")
        .run()
        .says(&["_ZTSN4demo4FillIfEE"]);
}

#[test]
fn filters_narrow_the_lists_and_the_totals() {
    let document =
        kcheck("inspect amd/libhealthy.so --kernels --target gfx90a --name kernel_* --sort name")
            .json();
    assert_eq!(
        column(&document["kernels"], "name"),
        ["kernel_a(int*)", "kernel_b(int*)"]
    );
    assert_eq!(document["totals"]["kernels"], 2);
    kcheck("inspect amd/libhealthy.so --target gfx906")
        .run()
        .says(&["the targets are gfx90a, gfx1100"]);
}

#[test]
fn the_oldest_runtime_comes_with_its_reason() {
    kcheck("inspect amd/libccob2.so")
        .run()
        .says(&["compressed bundle v2 needs ROCm 6.2"]);
    kcheck("inspect amd/libccob3.so")
        .run()
        .says(&["at least ROCm 6.4, and is known to load on 6.4.3"]);
}

#[test]
fn spirv_shows_its_version_capabilities_and_imports() {
    kcheck("inspect spirv/import.spv").run().exits(0).says(&[
        "SPIR-V version: 1.",
        "Kernel",
        "imports: missing_fn",
    ]);
}

#[test]
fn the_tree_shows_nesting_and_compression() {
    kcheck("inspect amd/libccob2.so --tree").run().says(&[
        "  .hip_fatbin:",
        "    bundle 2:",
        "of zstd",
        "3 kernels",
    ]);
}

#[test]
fn a_package_shows_which_file_lacks_a_target() {
    let run = kcheck("inspect packages/uneven-1.0-py3-none-any.whl").run();
    let row = run
        .stdout
        .lines()
        .skip_while(|line| !line.starts_with("kernels in"))
        .nth(1)
        .unwrap();
    assert!(
        row.contains("libvariables.so") && row.ends_with('-'),
        "{run}"
    );
}

#[test]
fn a_large_metadata_note_is_still_matched_with_the_symbols() {
    let mut object = bytes_of("amd/many.hsaco");
    assert!(kcheck("check amd/many.hsaco").alarms().is_empty());
    let entry = object
        .windows(12)
        .position(|bytes| bytes == b"\xabkernel42.kd")
        .unwrap();
    object[entry + 8] = b'3';
    assert_eq!(
        kcheck("check")
            .arg(Folder::new().write("edited", object))
            .alarms(),
        ["duplicate-symbol:error"]
    );
}
