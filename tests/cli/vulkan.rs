//! Shaders, and the devices that vulkaninfo describes.

use serde_json::json;

use crate::support::{Folder, kcheck, text_of};

fn verdict(input: &str, flags: &str) -> String {
    let document = kcheck(&format!("check {input} {flags}")).json();
    document["verdict"].as_str().unwrap().into()
}

#[test]
fn text_and_json_describe_the_same_device() {
    for (shader, expected) in [
        ("plain", "pass"),
        ("ballot", "pass"),
        ("fp64", "pass"),
        ("partition", "fail"),
        ("shared-48k", "fail"),
        ("push-512", "fail"),
        ("group-2048", "fail"),
        ("group-specialized", "unknown"),
        ("shared-specialized", "unknown"),
    ] {
        for paste in ["lavapipe.txt", "lavapipe.json"] {
            let input = format!("vulkan/{shader}.spv");
            let flags = format!("--system vulkan/{paste}");
            assert_eq!(verdict(&input, &flags), expected, "{shader} {paste}");
        }
    }
}

#[test]
fn a_chips_name_or_a_summary_cannot_judge_a_shader() {
    for flags in ["--gpu gfx1100", "--system vulkan/lavapipe-summary.txt"] {
        for input in ["vulkan/plain.spv", "vulkan/libvariants.so"] {
            assert_eq!(verdict(input, flags), "unknown", "{input} {flags}");
        }
    }
}

#[test]
fn a_paste_that_is_cut_short_does_not_make_features_absent() {
    let folder = Folder::new();
    let text = text_of("vulkan/lavapipe.txt");
    let path = folder.write(
        "cut.txt",
        &text[..text.find("Device Extensions: count = 1").unwrap()],
    );
    let flags = format!("--system {}", path.display());
    assert_eq!(verdict("vulkan/fp64.spv", &flags), "unknown");
}

#[test]
fn a_mangled_paste_gives_the_same_verdicts() {
    let folder = Folder::new();
    let text = text_of("vulkan/lavapipe.txt");
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let mangled = format!("Here is mine:\r\n{}", lines.join("\r\n\r\n").to_uppercase());
    let flags = format!("--system {}", folder.write("paste.txt", mangled).display());
    assert_eq!(verdict("vulkan/ballot.spv", &flags), "pass");
    assert_eq!(verdict("vulkan/shared-48k.spv", &flags), "fail");
}

#[test]
fn inspect_shows_what_a_shader_expects() {
    let document = kcheck("inspect vulkan/bindings.spv vulkan/push-128.spv --kernels").json();
    assert_eq!(
        document["images"][0]["shader"]["bindings"],
        json!([
            {"set": 0, "binding": 0, "kind": "storage buffer", "count": 1},
            {"set": 0, "binding": 1, "kind": "combined image sampler", "count": 4},
            {"set": 0, "binding": 2, "kind": "storage image", "count": 1},
            {"set": 0, "binding": 4, "kind": "uniform texel buffer", "count": 1},
            {"set": 2, "binding": 3, "kind": "uniform buffer", "count": 1},
        ])
    );
    assert_eq!(document["images"][1]["shader"]["push_constants"], 128);
    assert_eq!(document["kernels"][0]["stage"], "GLCompute");
    assert_eq!(document["kernels"][0]["workgroup_size"], 64);

    let document =
        kcheck("inspect vulkan/shared-specialized.spv vulkan/shared-48k.spv --kernels").json();
    assert_eq!(
        document["images"][0]["shader"]["specialization_constants"],
        json!([7])
    );
    assert_eq!(document["kernels"][0]["shared_memory"], json!(null));
    assert_eq!(document["kernels"][1]["shared_memory"], 49152);
}

#[test]
fn opencl_spirv_is_no_vendors_unless_sycl_ships_it() {
    assert_eq!(verdict("spirv/ok.spv", "--gpu gfx1100"), "unknown");
    assert_eq!(verdict("needs/libsycl-fp64.so", "--gpu gfx1100"), "fail");
}
