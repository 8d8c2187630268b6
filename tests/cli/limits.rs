//! Bombs are refused quickly, in little memory, with the flag that would let them in.

use std::io::{Cursor, Write};
use std::time::{Duration, Instant};

use crate::support::{Folder, Run, bytes_of, under};

/// Runs `check` with 400 MB for all its heaps and buffers, beside the threads' untouched stacks.
fn check_capped(bytes: impl AsRef<[u8]>, flags: &str) -> Run {
    let (folder, start) = (Folder::new(), Instant::now());
    folder.write("bomb", bytes);
    let capped = [
        "RAYON_NUM_THREADS=2",
        "sh",
        "-c",
        "ulimit -d 480000; exec \"$@\"",
        "sh",
    ];
    let run = under(&capped, &format!("check bomb --no-detect {flags}"))
        .inside(&folder)
        .run();
    assert!(start.elapsed() < Duration::from_secs(30), "{run}");
    run
}

/// A zstd frame: `head`, then blocks of 128 KiB of zeros, which take four bytes each.
fn inflating(head: &[u8], blocks: usize) -> Vec<u8> {
    let block_header = |size: usize, kind: usize| (size << 3 | kind).to_le_bytes()[..3].to_vec();
    let zeros = [block_header(128 << 10, 2), vec![0]].concat();
    [
        b"\x28\xb5\x2f\xfd\x00\x38",
        &block_header(head.len(), 0)[..],
        head,
        &zeros.repeat(blocks),
        &block_header(0, 1),
    ]
    .concat()
}

fn compressed_bundle(frame: &[u8], declared: u64) -> Vec<u8> {
    [
        b"CCOB\x03\0\x01\0",
        &(frame.len() as u64 + 32).to_le_bytes()[..],
        &declared.to_le_bytes(),
        &[0; 8],
        frame,
    ]
    .concat()
}

fn zipped(member: &[u8], copies: usize) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for copy in 0..copies {
        zip.start_file(copy.to_string(), zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(member).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

const BLOCKS_IN_64_GIB: usize = 512 << 10;

#[test]
fn a_bundle_that_inflates_to_64_gib() {
    let bomb = compressed_bundle(&inflating(b"", BLOCKS_IN_64_GIB), 64 << 30);
    check_capped(bomb, "")
        .exits(2)
        .says(&["bomb: it unpacks to more than", "--max-unpacked"]);
}

#[test]
fn a_stream_that_declares_no_size() {
    check_capped(
        inflating(&bytes_of("amd/add.hsaco"), BLOCKS_IN_64_GIB),
        "--max-unpacked 64MiB",
    )
    .exits(2)
    .says(&["--max-unpacked"]);
}

#[test]
fn a_header_that_lies_about_its_size() {
    for (blocks, declared) in [(BLOCKS_IN_64_GIB, 4096), (1, 200 << 20), (1, 900 << 20)] {
        check_capped(compressed_bundle(&inflating(b"", blocks), declared), "")
            .exits(1)
            .says(&["error[malformed]"]);
    }
}

#[test]
fn a_zip_of_zips() {
    let wide = (0..8).fold(b"PK\x03\x04".to_vec(), |inner, _| zipped(&inner, 10));
    check_capped(wide, "--max-entries 2000")
        .exits(2)
        .says(&["--max-entries"]);
    let deep = (0..30).fold(bytes_of("amd/add.hsaco"), |inner, _| zipped(&inner, 1));
    check_capped(&deep, "").exits(2).says(&["--max-depth"]);
    check_capped(&deep, "--max-depth 40").exits(0);
}

#[test]
fn many_entries_that_share_one_payload() {
    let (payload, id, entries) = (
        bytes_of("amd/many.hsaco"),
        b"hipv4-amdgcn-amd-amdhsa--gfx90a",
        200_000,
    );
    let fields = [32 + entries * (24 + id.len()), payload.len(), id.len()]
        .map(usize::to_le_bytes)
        .concat();
    let bundle = [
        b"__CLANG_OFFLOAD_BUNDLE__",
        &entries.to_le_bytes()[..],
        &[&fields[..], id].concat().repeat(entries),
        &payload,
    ];
    check_capped(bundle.concat(), "")
        .exits(2)
        .says(&["--max-unpacked"]);
}

#[test]
fn a_name_that_demangles_without_end() {
    let doubling: String = ('0'..='9')
        .chain('A'..='Z')
        .map(|step| format!("S_IS{step}_S{step}_E"))
        .collect();
    for name in [
        format!("_Z1f1pIiiE{doubling}"),
        format!("_Z1f{}i", "P".repeat(60_000)),
        format!("_R{}", "I".repeat(60_000)),
    ] {
        let ptx = format!(".version 8.0\n.target sm_90\n.entry {name}() {{ ret; }}\n");
        check_capped(ptx, "--max-name-length 1")
            .exits(1)
            .says(&[&name[..20]]);
    }
}

fn ptx_with(names: impl Iterator<Item = String>) -> String {
    let entries = names.map(|name| format!(".entry {name}() {{ ret; }}\n"));
    format!(
        ".version 8.0\n.target sm_90\n{}",
        String::from_iter(entries)
    )
}

#[test]
fn a_name_of_over_a_megabyte() {
    let ptx = |length| ptx_with(["k".repeat(length)].into_iter());
    check_capped(ptx(1 << 20), "").exits(0);
    check_capped(ptx((1 << 20) + 1), "")
        .exits(2)
        .says(&["a symbol's name is over the limit of 1.0 MiB"]);
}

#[test]
fn a_tar_member_with_a_huge_name() {
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    tar.append_data(&mut header, "n".repeat(2 << 20), &[][..])
        .unwrap();
    check_capped(tar.into_inner().unwrap(), "")
        .exits(2)
        .says(&["name"]);
}

#[test]
fn a_limit_on_the_address_space_costs_threads_and_not_the_job() {
    for mebibytes in [400, 1088, 1152, 1536] {
        let script = format!(r#"ulimit -v {}; exec "$0" "$@""#, mebibytes << 10);
        let line =
            "check packages/tree.tar.xz packages/demo_1.0_amd64.deb --gpu gfx90a --no-detect";
        let check = under(&["sh", "-c", &script], line);
        check.env("RAYON_NUM_THREADS", "16").run().exits(0);
    }
}
