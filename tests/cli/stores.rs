//! Code that a library keeps in a store of its own, or that a runtime other than the GPU's takes.

use std::io::Write;

use flate2::write::ZlibEncoder;

use crate::support::{Folder, bytes_of, column, files_in, items, kcheck};

#[test]
fn a_compressed_catalogue_is_read_like_a_plain_one() {
    let folder = Folder::new();
    for path in files_in("fixtures/packages/tensile-incomplete") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let bytes = std::fs::read(&path).unwrap();
        if name.ends_with(".dat") {
            let mut encoder = ZlibEncoder::new(Vec::new(), Default::default());
            encoder.write_all(&bytes).unwrap();
            folder.write(format!("{name}.zlib"), encoder.finish().unwrap());
        } else {
            folder.write(name, bytes);
        }
    }

    let alarms = |gpu: &str| {
        kcheck(&format!("check . --gpu {gpu}"))
            .inside(&folder)
            .alarms()
    };
    assert_eq!(alarms("gfx90a"), [""; 0]);
    assert_eq!(alarms("gfx1100"), ["missing-side-file:error"]);

    // This takes only a part of the stream's checksum.
    folder.shell("truncate -s -1 TensileLibrary_Type_SS_gfx90a.dat.zlib");
    assert_eq!(alarms("gfx90a"), ["malformed:error"]);
}

#[test]
fn aotritons_stores_are_one_set_in_one_package() {
    let document = kcheck("check stores/aotriton --gpu gfx90a,gfx1100,gfx942").json();
    assert_eq!(document["totals"]["kernels"], 2);
    assert_eq!(items(&document["packages"]).len(), 1);
    assert_eq!(
        column(&document["verdicts"], "verdict"),
        ["pass", "pass", "unknown"]
    );
}

#[test]
fn a_kpack_archive_hides_another_only_on_the_gpus_that_it_fits() {
    let folder = Folder::new();
    folder.shell("tar -xf $FIXTURES/stores/kpack-hidden.tar.gz");
    let check = |gpu: &str| kcheck(&format!("check lib/libdemo.so --gpu {gpu}")).inside(&folder);
    check("gfx90a:sramecc+:xnack-")
        .run()
        .exits(1)
        .says(&["demo_gfx90a:xnack-.kpack"]);
    check("gfx90a:xnack+").run().exits(0);
    check("gfx90a").run().exits(0);
}

#[test]
fn the_payload_of_rpm_6_has_its_names_in_the_header() {
    let document = kcheck("inspect stores/demo-6.0-1.x86_64.rpm").json();
    assert_eq!(
        document["totals"],
        kcheck("inspect amd/libhealthy.so").json()["totals"]
    );
    assert!(column(&document["files"], "location")[0].ends_with("> opt/demo/libdemo.so.1.0"));
}

#[test]
fn a_tile_kernels_cubin_runs_on_its_own_gpu_alone() {
    for flags in ["", "--quick"] {
        let line = format!("check stores/tile.fatbin --gpu sm_90,sm_100,sm_103 {flags}");
        assert_eq!(kcheck(&line).verdicts(), "fail pass unknown");
    }
}

#[test]
fn a_triton_kernel_has_no_more_threads_than_its_registers_allow() {
    let folder = Folder::new();
    folder.shell("cp -R $FIXTURES/stores/triton-narrow cache");
    let with_warps = |warps: u32| {
        let metadata = format!(r#"{{"num_warps": {warps}, "name": "k", "shared": 0}}"#);
        folder.write("cache/entry/k.json", metadata);
        kcheck("check cache --gpu sm_100").inside(&folder).alarms()
    };
    assert_eq!(with_warps(32), [""; 0]);
    assert_eq!(with_warps(64), ["resource-limit:error"]);
}

#[test]
fn a_spirv_module_may_have_no_kernel() {
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let [capability, memory_model, source] = [2 << 16 | 17, 3 << 16 | 14, 3 << 16 | 3];
    let start = words(&[
        0x0723_0203,
        0x10000,
        0,
        1,
        0,
        capability,
        6,
        memory_model,
        2,
        2,
    ]);

    let folder = Folder::new();
    folder.write("ok.spv", bytes_of("spirv/ok.spv"));
    folder.write(
        "none.spv",
        [start.clone(), words(&[source, 3, 200])].concat(),
    );
    assert_eq!(kcheck("check .").inside(&folder).alarms(), [""; 0]);
    folder.write("none.spv", start);
    assert_eq!(
        kcheck("check .").inside(&folder).alarms(),
        ["malformed:error"]
    );
}

#[test]
fn what_another_release_of_intels_driver_takes_is_not_guessed() {
    for (module, release, verdict) in [
        ("extension-2d-blocks", "26.27", "pass"),
        ("extension-2d-blocks", "26.40", "pass"),
        ("extension-2d-blocks", "25.18", "unknown"),
        ("version-1.6", "25.18", "unknown"),
        ("extension-common", "25.18", "pass"),
        ("extension-unknown", "26.27", "fail"),
        ("extension-unknown", "26.40", "unknown"),
    ] {
        let line = format!("check needs/{module}.spv --gpu pvc --runtime intel-{release}");
        assert_eq!(kcheck(&line).verdicts(), verdict, "{line}");
    }
}
