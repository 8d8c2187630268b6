//! `show`: one kernel in full.

use object::{Object, ObjectSymbol};

use crate::support::{fixture, kcheck};

#[test]
fn targets_stand_side_by_side() {
    let shown = kcheck("show amd/libhealthy.so kernel_a").run().exits(0);
    let has_both = |line: &str| line.contains("gfx90a") && line.contains("gfx1100");
    assert!(shown.stdout.lines().any(has_both), "{shown}");
}

#[test]
fn a_name_that_no_kernel_has_is_an_error() {
    kcheck("show amd/libhealthy.so absent")
        .run()
        .exits(2)
        .says(&["absent"]);
}

#[test]
fn the_source_line_comes_from_debug_information() {
    kcheck("show kernels/occupancy.hsaco scale")
        .run()
        .says(&["occupancy.hip:11"]);
    kcheck("show kernels/occupancy.cubin spill")
        .run()
        .says(&["occupancy.cu:22"]);
}

#[test]
fn a_uri_and_an_address_name_the_kernel() {
    let library = fixture("amd/libhealthy.so");
    let bytes = std::fs::read(&library).unwrap();
    let offset = memchr::memmem::find(&bytes, b"\x7fELF\x02\x01\x01\x40").unwrap();
    let image = object::File::parse(&bytes[offset..]).unwrap();
    let address = image.symbol_by_name("_Z8kernel_aPi").unwrap().address() + 4;

    let uri = format!("file://{}#offset={offset:#x}&size=1", library.display());
    let show = |address: u64| kcheck("show").arg(&uri).arg(format!("{address:#x}"));
    show(address).run().exits(0).says(&["kernel_a(int*)"]);
    let in_process = show(address + 0x7f00_0000).arg("--loaded-at=0x7f000000");
    in_process.run().exits(0).says(&["kernel_a(int*)"]);
    show(0x7f00_0000).run().exits(2).says(&["--loaded-at"]);
}

#[test]
fn a_missing_disassembler_is_named() {
    let show = kcheck("show spirv/ok.spv foo --disassemble").env("PATH", "");
    show.run().exits(2).says(&["install spirv-dis"]);
}
