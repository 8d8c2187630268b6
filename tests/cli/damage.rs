//! No release passes with code that is lost or was not read.

use crate::support::{Folder, Run, bytes_of, kcheck};

/// Runs `script` beside a healthy library, and checks the folder.
fn check_after(script: &str, flags: &str) -> Run {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "release/liba.so");
    folder.shell(&format!("cd release; {script}"));
    kcheck(&format!("check release --gpu gfx90a {flags}"))
        .inside(&folder)
        .run()
}

#[test]
fn a_library_without_content_is_a_warning_and_no_pass() {
    for (script, cause) in [
        (": >libb.so.1.2", "is empty"),
        ("head -c 9000 /dev/zero >libb.so", "zeros"),
        (
            ": >libb.so; tar czf b.tar.gz libb.so; rm libb.so",
            "is empty",
        ),
        ("cp $FIXTURES/damage/pointer.hsaco .", "Git LFS pointer"),
    ] {
        check_after(script, "")
            .exits(0)
            .says(&["warning[malformed]", cause])
            .omits(&["passed"]);
        check_after(script, "--strict").exits(1);
    }
    check_after(": >__init__.py; : >py.typed", "").says(&["passed"]);
}

#[test]
fn a_zeroed_bundle_between_others_is_an_error() {
    let mut library = bytes_of("amd/libhealthy.so");
    let start = memchr::memmem::rfind(&library, b"__CLANG_OFFLOAD_BUNDLE__").unwrap();
    library[start..][..4096].fill(0);

    let folder = Folder::new();
    folder.write("libhole.so", library);
    kcheck("check libhole.so --gpu gfx90a")
        .inside(&folder)
        .run()
        .exits(1)
        .says(&["error[malformed]"]);
}

#[test]
fn a_zeroed_tail_is_an_error() {
    for file in ["amd/add.hsaco", "amd/libv4.so", "nvidia/sm80.cubin"] {
        let script =
            format!("head -c 1500 $FIXTURES/{file} >cut; truncate -r $FIXTURES/{file} cut");
        check_after(&script, "")
            .exits(1)
            .says(&["error[malformed]"]);
    }
}

#[test]
fn an_archive_that_cannot_be_opened_is_not_passed_over() {
    check_after(r"printf '7z\274\257\047\034rest' >more", "")
        .says(&["warning[unsupported]", "7-Zip"])
        .omits(&["passed"]);
}

#[test]
fn a_sparse_member_is_read_with_its_holes() {
    let script = "cp $FIXTURES/amd/libv4.so holes.so; truncate -s +1M holes.so; \
        tar --format=pax -Scf holes.tar holes.so; rm holes.so";
    check_after(script, "--gpu gfx1100")
        .exits(1)
        .says(&["holes.tar > holes.so", "no code for gfx1100"])
        .omits(&["unsupported"]);
}

#[test]
fn no_baseline_accepts_damage() {
    let folder = Folder::new();
    folder.copy("amd/truncated.hipfb", "k.hipfb");
    kcheck("check k.hipfb --write-baseline b.json")
        .inside(&folder)
        .run()
        .exits(1);
    kcheck("check k.hipfb --baseline b.json")
        .inside(&folder)
        .run()
        .exits(1);
}
