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

#[test]
fn a_zeroed_package_or_head_is_no_pass() {
    for name in ["a.rpm", "a.conda", "a.tar.gz", "a.tar", "a.zip", "liba.a"] {
        check_after(&format!("head -c 9000 /dev/zero >{name}"), "--strict")
            .exits(1)
            .says(&[name, "zeros"]);
    }
    for file in ["amd/libv4.so libb.so", "programs/bin/app app"] {
        let zero_head = "dd if=/dev/zero of=$2 count=1 conv=notrunc status=none";
        let script = format!("set {file}; cp $FIXTURES/$1 $2; {zero_head}");
        check_after(&script, "--strict").exits(1).says(&["zeros"]);
    }
    check_after("tar -cf empty.tar -T /dev/null", "--strict").exits(0);
}

#[test]
fn zeros_in_a_tar_archive_are_damage_and_the_rest_is_read() {
    let archive = |flags| {
        format!(
            "echo text >a; cp $FIXTURES/amd/libv4.so b.so; cp b.so c.so; \
            tar {flags} -cf all.tar a b.so c.so; rm a b.so c.so"
        )
    };
    let zero = "dd if=/dev/zero of=all.tar seek=2 count=1 conv=notrunc status=none";
    check_after(&format!("{}; {zero}", archive("")), "--gpu gfx1100")
        .exits(1)
        .says(&["zeros in place of a header", "all.tar > c.so"]);

    let zero_tail = "size=$(wc -c <all.tar); truncate -s 1024 all.tar; truncate -s $size all.tar";
    let folder = Folder::new();
    folder.shell(&format!("{}; {zero_tail}", archive("")));
    kcheck("check all.tar")
        .inside(&folder)
        .run()
        .says(&["all zeros from offset 1024"]);

    for flags in ["-b 1", "-b 126", "-b 2048"] {
        check_after(&archive(flags), "--strict").exits(0);
    }
}

#[test]
fn zeroed_section_headers_are_an_error() {
    let mut library = bytes_of("amd/libv4.so");
    let start = u64::from_le_bytes(library[0x28..0x30].try_into().unwrap()) as usize;
    let all_but_the_names = 64 * (usize::from(library[0x3c]) - 1);
    library[start..][..all_but_the_names].fill(0);

    let folder = Folder::new();
    folder.write("libbare.so", library);
    let check = kcheck("check libbare.so --gpu gfx1100").inside(&folder);
    let document = check.json();
    assert_eq!(document["findings"][0]["rule"], "malformed");
    assert_ne!(document["totals"]["kernels"], 0);
}

#[test]
fn every_member_of_a_zip_with_code_is_held_against_its_checksum() {
    use std::io::Write;

    use zip::CompressionMethod;

    for method in [CompressionMethod::STORE, CompressionMethod::DEFLATE] {
        let mut spoilt = bytes_of("amd/libv4.so");
        spoilt[0] ^= 1;
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        for (name, bytes) in [
            ("liba.so", &bytes_of("amd/libhealthy.so")),
            ("tool", &spoilt),
        ] {
            writer.start_file(name, options).unwrap();
            writer.write_all(bytes).unwrap();
        }
        let mut wheel = writer.finish().unwrap().into_inner();

        let folder = Folder::new();
        let check = |wheel: &[u8]| {
            folder.write("a.zip", wheel);
            kcheck("check a.zip --gpu gfx90a").inside(&folder).run()
        };
        check(&wheel).exits(0);
        let last_record = memchr::memmem::rfind(&wheel, b"PK\x01\x02").unwrap();
        wheel[last_record + 16] ^= 1;
        check(&wheel).exits(1).says(&["a.zip > tool", "checksum"]);
    }
}

#[test]
fn installers_and_disk_images_are_not_passed_over() {
    let script = "{ echo '#!/bin/sh'; seq 3000; echo exit; } >more";
    for (making, kind) in [
        (
            &format!("{script}; tar -cz liba.so >>more")[..],
            "self-extracting script",
        ),
        (
            &format!("{script}; tar -c liba.so >>more"),
            "self-extracting script",
        ),
        (
            r"printf '#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0' >more",
            "SIF",
        ),
        (
            r"head -c 32768 /dev/zero >more; printf '\1CD001\1' >>more",
            "ISO",
        ),
        (
            r"cp $FIXTURES/amd/host-only more; printf 'AI\2' | dd of=more bs=1 seek=8 conv=notrunc",
            "AppImage",
        ),
    ] {
        check_after(making, "--strict")
            .exits(1)
            .says(&["warning[unsupported]", kind]);
    }
    check_after(script, "--strict").exits(0);
}

#[test]
fn a_broken_archive_is_an_error_only_with_a_sign_of_code() {
    let cut = |member: &str, flags: &str| {
        let script = format!("{member}; tar -c {flags} m | head -c 1900 >cut; rm m");
        check_after(&script, "")
    };
    for flags in ["", "-z"] {
        cut("seq 9000 >m", flags)
            .exits(0)
            .says(&["warning[malformed]"])
            .omits(&["passed"]);
        cut("cp liba.so m", flags)
            .exits(1)
            .says(&["error[malformed]"]);
    }
}

#[test]
fn a_cut_that_takes_all_the_code_shows_beside_a_whole_file() {
    let (folder, deb, object) = (
        Folder::new(),
        bytes_of("packages/demo_1.0_amd64.deb"),
        bytes_of("amd/windows.obj"),
    );
    let data_member = deb.windows(8).position(|name| name == b"data.tar").unwrap();
    for cut in [&deb[..data_member], &object[..object.len() - 200]] {
        assert_eq!(
            kcheck("check amd/libhealthy.so")
                .arg(folder.write("cut", cut))
                .alarms(),
            ["malformed:error"]
        );
    }
}

#[test]
fn a_side_file_has_to_hold_the_code() {
    for (tree, damage) in [
        ("tensile", ": >$(ls tree/*gfx1100.co | head -n 1)"),
        (
            "tensile",
            "cp $FIXTURES/amd/add.hsaco $(ls tree/*gfx1100.co | head -n 1)",
        ),
        ("tensile", ": >tree/TensileLibrary_lazy_gfx1100.dat"),
        ("triton-3", ": >$(ls tree/*/*.hsaco | head -n 1)"),
    ] {
        let folder = Folder::new();
        folder.shell(&format!(
            "cp -r $FIXTURES/packages/{tree} tree; {damage}; tar cf tree.tar tree"
        ));
        for input in ["tree", "tree.tar"] {
            kcheck("check").arg(input).inside(&folder).run().exits(1);
        }
    }
}
