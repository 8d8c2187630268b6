//! Device code that a host file keeps as plain data.

use std::fs;

use crate::support::{Folder, bytes_of, column, files_in, kcheck};

fn locations(file: &str) -> Vec<String> {
    let document = kcheck(&format!("inspect embedded/{file}")).json();
    let locations = column(&document["images"], "location").into_iter();
    locations
        .map(|location| location.split_once(" > ").unwrap().1.to_owned())
        .collect()
}

#[test]
fn an_item_is_named_by_its_symbol_in_every_kind_of_host() {
    for file in ["i386.o", "windows.obj", "windows.dll"] {
        assert_eq!(locations(file), ["shader"], "{file}");
    }
}

#[test]
fn an_item_without_a_symbol_is_named_by_its_offset() {
    let host = bytes_of("embedded/libhidden.so");
    let offset = memchr::memmem::find(&host, b"\x03\x02\x23\x07").unwrap();
    for file in ["libhidden.so", "libno-sections.so"] {
        assert_eq!(locations(file), [format!("offset {offset:#x}")], "{file}");
    }
}

#[test]
fn extract_gives_back_the_bytes_that_were_embedded() {
    let folder = Folder::new();
    let out = folder.path("out");
    kcheck("extract embedded/liball.so -o")
        .arg(&out)
        .run()
        .exits(0);

    let files = files_in(out.to_str().unwrap()).into_iter();
    let extracted: Vec<Vec<u8>> = files.map(|path| fs::read(path).unwrap()).collect();
    for original in [
        "spirv/shader.spv",
        "spirv/ok.spv",
        "spirv/dg2.zebin",
        "amd/add.hsaco",
        "nvidia/sm80.cubin",
    ] {
        assert!(extracted.contains(&bytes_of(original)), "{original}");
    }
}

#[test]
fn a_candidate_that_does_not_parse_is_neither_code_nor_a_fault() {
    let alarms = kcheck("check embedded/libdecoys.so --gpu gfx90a").alarms();
    assert_eq!(alarms, ["no-device-code:error"]);
}

#[test]
fn data_does_not_make_up_for_registered_code() {
    let alarms = kcheck("check embedded/libtuned.so --gpu gfx942").alarms();
    assert_eq!(alarms, ["isa-mismatch:error"]);
}

#[test]
fn data_does_not_make_up_for_another_vendors_build() {
    let folder = Folder::new();
    folder.copy("nvidia/libhealthy.so", "libcuda-build.so");
    folder.copy("embedded/libvariants.so", "libvariants.so");

    let check = |paths| kcheck(&format!("check {paths} --gpu gfx942")).inside(&folder);
    assert_eq!(check(".").alarms(), ["isa-mismatch:error"]);
    check("libvariants.so").run().exits(0);
}

#[test]
fn a_file_without_section_headers_still_registers_its_bundles() {
    let check = |gpu| kcheck(&format!("check embedded/libno-sections-hip.so --gpu {gpu}"));
    assert_eq!(check("gfx1101").alarms(), ["isa-mismatch:error"]);
    check("gfx1100").run().exits(0);
}

#[test]
fn a_report_that_hides_names_hides_those_of_arrays_too() {
    kcheck("report embedded/libvariants.so --gpu gfx90a --hide-names")
        .run()
        .exits(0)
        .omits(&["> duplicate"]);
    kcheck("report embedded/libvariants.so --gpu gfx90a")
        .run()
        .says(&["> duplicate"]);
}

#[test]
fn code_that_its_library_links_as_it_runs_may_import_a_function() {
    let check = kcheck("check stores/libjit-link.so --gpu sm_90 --runtime cuda-13.0 --strict");
    check.run().exits(0).says(&["no findings; 2 kernels"]);
}
