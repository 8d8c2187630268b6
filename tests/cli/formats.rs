//! Every format gives the counts that its source has, and no alarm.

use crate::support::{Folder, bytes_of, column, findings, items, kcheck, text_of, utf16};

/// `TARGET:IMAGES/KERNELS/VARIABLES`, for each target.
#[track_caller]
fn holds(paths: &str, expected: &str) {
    for path in paths.split_whitespace() {
        let document = kcheck(&format!("check {path}")).json();
        let row = |row: &serde_json::Value| {
            format!(
                "{}:{}/{}/{}",
                row["target"].as_str().unwrap(),
                row["images"],
                row["kernels"],
                row["variables"]
            )
        };
        assert_eq!(
            Vec::from_iter(items(&document["targets"]).iter().map(row)).join(" "),
            expected,
            "{path}"
        );
        assert!(
            findings(&document)
                .iter()
                .all(|finding| finding.ends_with(":note")),
            "{path}: {document}"
        );
    }
}

const TWO_UNITS: &str = "gfx90a:2/6/2 gfx1100:2/6/2";
const ONE_MODULE: &str = "gfx90a:1/1/1 gfx1100:1/1/1";

#[test]
fn offload_bundles_plain_and_compressed() {
    holds(
        "amd/libhealthy.so amd/libccob2.so amd/libccob3.so amd/libzlib.so",
        TWO_UNITS,
    );
    holds(
        "amd/add.hipfb amd/add-ccob2.hipfb amd/add-ccob3.hipfb amd/add-zlib.hipfb",
        ONE_MODULE,
    );
    // No runtime loads the first version, which still has to be read.
    assert_eq!(
        kcheck("inspect amd/libccob1.so").json()["totals"]["kernels"],
        12
    );
    holds("amd/amdgcnspirv.hipfb", "gfx90a:1/1/1 amdgcnspirv:1/1/1");
    holds("amd/libgeneric.so", "gfx11-generic:2/6/2");
    holds(
        "amd/libxnack-both.so",
        "gfx90a:xnack-:1/3/1 gfx90a:xnack+:1/3/1",
    );
}

#[test]
fn code_objects_of_every_version() {
    holds("amd/add-v2.hsaco", "gfx906:xnack+:1/1/1");
    holds("amd/add-v3.hsaco", "gfx906:sramecc+:xnack+:1/1/1");
    holds(
        "amd/add.hsaco amd/add-v5.hsaco amd/add-v6.hsaco amd/unlinked.o",
        "gfx90a:1/1/1",
    );
}

#[test]
fn a_new_gpu_is_unknown_and_not_corrupt() {
    holds("amd/future-gpu.hipfb", "gfx90a:1/1/1 gfx1399:1/1/1");
    kcheck("check amd/future-gpu.hipfb --gpu gfx1399")
        .run()
        .exits(0);
}

#[test]
fn hosts_of_every_kind() {
    holds("amd/no-pie amd/unit.o amd/libaarch64.so", "gfx90a:1/3/1");
    holds(
        "amd/windows.dll amd/windows.obj amd/windows-big.obj",
        "gfx90a:1/3/1 gfx1100:1/3/1",
    );
}

#[test]
fn a_debug_only_file_is_not_damaged() {
    assert_eq!(
        kcheck("check amd/libhealthy.so.debug").alarms(),
        ["no-device-code:error"]
    );
    kcheck("check amd/libhealthy.so.debug amd/libhealthy.so")
        .run()
        .exits(0);
}

#[test]
fn relocatable_code_and_the_new_driver() {
    holds(
        "amd/rdc.o amd/module-19.bc amd/module-22.bc packages/libstatic.a",
        "gfx90a:1/1/1",
    );
    holds(
        "amd/openmp-19.o amd/openmp-22.o amd/libopenmp-19.so amd/libopenmp-22.so",
        "gfx90a:1/1/1",
    );
    holds(
        "amd/new-driver.o amd/offload-v1.bin amd/offload-v2.bin",
        ONE_MODULE,
    );
    holds(
        "amd/libnew-driver-19.so amd/libnew-driver-22.so",
        "gfx90a:2/6/2",
    );
    holds(
        "amd/libnew-driver-rdc-19.so amd/libnew-driver-rdc-22.so amd/libcuid-1.so",
        "gfx90a:1/5/2",
    );
}

#[test]
fn spirv_kernels_and_shaders() {
    holds(
        "spirv/ok.spv spirv/big-endian.spv spirv/unknown-opcode.spv spirv/v1.6.spv",
        "spirv:1/2/0",
    );
    holds("spirv/vars.spv", "spirv:1/2/2");
    holds(
        "spirv/shader.spv formats/no-types.spv",
        "spirv-shader:1/1/0",
    );
    holds("spirv/two-stages.spv", "spirv-shader:1/2/0");
}

#[test]
fn intel_binaries_and_sycl_libraries() {
    holds("intel/dg2.zebin", "dg2:1/2/2");
    holds("intel/dg2-ir.zebin", "dg2:1/2/2 spirv:1/2/2");
    holds("intel/fat-ir.ar", "tgllp:1/2/2 dg2:1/2/2 spirv:1/2/2");
    holds("intel/tgllp-tokens-ir.bin", "gen12lp:1/2/0 spirv:1/2/2");
    holds(
        "intel/libsycl-ld.so intel/libsycl-lld.so intel/libsycl-zstd.so",
        "spirv:2/2/0",
    );
    holds("intel/sycl.dll", "spirv:1/1/0");
}

#[test]
fn fatbins_cubins_and_ptx() {
    holds(
        "nvidia/sm90.cubin nvidia/sm90-old-header.cubin nvidia/unlinked.cubin",
        "sm_90:1/1/1",
    );
    holds(
        "nvidia/sm90.fatbin nvidia/sm90-lz4.fatbin nvidia/sm90-zstd.fatbin",
        "sm_90:1/1/1",
    );
    holds("nvidia/sm90a.cubin nvidia/sm90a.fatbin", "sm_90a:1/1/1");
    holds(
        "nvidia/sm80-ptx.fatbin nvidia/sm80-ptx-lz4.fatbin",
        "sm_80:1/1/1 compute_80:1/1/1",
    );
    holds("nvidia/module-19.bc nvidia/module-22.bc", "sm_80:1/1/1");
    holds("nvidia/lto90.fatbin", "lto_90:1/0/0");
    holds("nvidia/libhealthy.so", "sm_80:2/4/2 sm_90:2/4/2");
    holds("nvidia/rdc.o", "sm_90:1/2/1");
    holds("nvidia/librdc.so", "sm_90:1/1/2");
}

#[test]
fn the_newer_forms_of_cuda_code() {
    holds(
        "formats/concat.fatbin",
        "sm_80:1/1/1 sm_90:1/1/1 compute_80:1/1/1 compute_90:1/1/1",
    );
    holds("formats/toolkit12-sm100.cubin", "sm_100:1/1/0");
    holds("formats/toolkit12-sm100a.cubin", "sm_100a:1/1/0");
}

#[test]
fn a_cubin_needs_a_driver_of_its_toolkits_major_version() {
    for (cubin, too_old, oldest) in [
        ("nvidia/sm90-old-header.cubin", "11.8", "12.0"),
        ("formats/toolkit12-sm100.cubin", "11.8", "12.0"),
        ("nvidia/sm90.cubin", "12.9", "13.0"),
    ] {
        let alarms = |version| kcheck(&format!("check {cubin} --runtime cuda-{version}")).alarms();
        assert_eq!(alarms(too_old), ["runtime-too-old:error"], "{cubin}");
        assert!(alarms(oldest).is_empty(), "{cubin}");
    }
}

#[test]
fn the_processors_of_llvm_23() {
    for target in ["gfx1170", "gfx1310", "gfx13-generic"] {
        holds(
            &format!("formats/{target}.hsaco"),
            &format!("{target}:1/1/1"),
        );
    }
    kcheck("check formats/gfx13-generic.hsaco --gpu gfx1310")
        .run()
        .exits(0);
}

#[test]
fn the_triples_and_offload_binaries_of_llvm_24() {
    holds("formats/module-24.bc", "gfx1100:1/1/1");
    holds("formats/gfx1250-strict.hsaco", "gfx1250-strict:1/1/1");
    holds(
        "formats/offload-v3.o formats/offload-v3-zstd.bin formats/offload-v3-zlib.bin",
        ONE_MODULE,
    );
}

#[test]
fn ptx_is_found_behind_comments_of_any_length() {
    let folder = Folder::new();
    // The shorter ones put each of the first tokens across the end of the file's head.
    for length in (3840..4100).step_by(4).chain([100_000]) {
        let comment = format!("/*{}*/", "-".repeat(length));
        let text = [comment.as_bytes(), &bytes_of("nvidia/compute80.ptx")].concat();
        folder.write(format!("{length}.ptx"), text);
        folder.write(format!("{length}.h"), comment + "int version;");
    }
    holds(folder.path("").to_str().unwrap(), "compute_80:66/66/66");
}

#[test]
fn packages_count_a_linked_file_once() {
    for name in [
        "tree",
        "tree.tar.gz",
        "tree.tar.xz",
        "tree.tar.zst",
        "nested.tar.gz",
        "demo_1.0_amd64.deb",
    ] {
        holds(&format!("packages/{name}"), TWO_UNITS);
    }
    holds(
        "packages/demo-1.0-py3-none-any.whl packages/demo-1.0-0.conda",
        TWO_UNITS,
    );
}

#[test]
fn a_location_names_the_package_the_file_and_the_bundle() {
    let document = kcheck("inspect packages/demo-1.0-py3-none-any.whl").json();
    let location = "packages/demo-1.0-py3-none-any.whl > lib/libhealthy.so > bundle 2 > gfx90a";
    assert!(column(&document["images"], "location").contains(&location));
}

#[test]
fn a_library_leads_to_its_kpack_archives() {
    holds("packages/kpack packages/kpack/lib/libdemo.so", TWO_UNITS);
    holds("packages/kpack/.kpack/demo_gfx90a.kpack", "gfx90a:2/6/2");
}

#[test]
fn the_extension_does_not_matter() {
    let folder = Folder::new();
    folder.copy("amd/add.hipfb", "notes.txt");
    folder.write("text.so", "__CLANG_OFFLOAD_BUNDLE__ starts a bundle\n");
    holds(folder.path("").to_str().unwrap(), ONE_MODULE);
}

#[test]
fn ptx_reads_the_same_as_windows_saves_it() {
    let text = text_of("nvidia/compute80.ptx");
    let folder = Folder::new();
    for path in [
        folder.write("bom", format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        folder.write("utf16", utf16(&text)),
    ] {
        holds(path.to_str().unwrap(), "compute_80:1/1/1");
    }
}

#[test]
fn rarer_forms_of_packages() {
    let folder = Folder::new();
    folder.shell("tar --format=v7 -cf v7.tar -C $FIXTURES/amd libhealthy.so");
    let skippable_frame = b"\x50\x2a\x4d\x18\x04\0\0\0\0\0\0\0";
    folder.write(
        "parallel.tar.zst",
        [&skippable_frame[..], &bytes_of("packages/tree.tar.zst")].concat(),
    );
    folder.write(
        "app.pyz",
        [
            &b"#!/usr/bin/env python3\n"[..],
            &bytes_of("packages/demo-1.0-py3-none-any.whl"),
        ]
        .concat(),
    );
    for name in ["v7.tar", "parallel.tar.zst", "app.pyz"] {
        holds(folder.path(name).to_str().unwrap(), TWO_UNITS);
    }
}

#[test]
fn ptx_that_no_compiler_would_write_is_read_as_ptxas_reads_it() {
    let folder = Folder::new();
    folder.write(
        "hand.ptx",
        r#".version 7.0
        .target sm_53
        .address_size 64
        .global .align 16 .v4 .f32 a_vector;
        .global .f16x2 b_pair;
        .global .b8 c_bytes[0x10];
        .global .u32 d_first[2], e_second;
        .global .u64 f_pointer = generic(e_second);
        .entry k() { .pragma "a//b}"; ret; }"#,
    );
    let document = kcheck("inspect hand.ptx --variables")
        .inside(&folder)
        .json();
    let variables = items(&document["variables"]).iter();
    let mut sizes = Vec::from_iter(
        variables.map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["size"])),
    );
    sizes.sort();
    assert_eq!(
        sizes,
        [
            "a_vector 16",
            "b_pair 4",
            "c_bytes 16",
            "d_first 8",
            "e_second 4",
            "f_pointer 8"
        ]
    );
    assert_eq!(document["totals"]["kernels"], 1);
}
