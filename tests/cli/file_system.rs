//! Odd things in the file system.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Folder, bytes_of, kcheck, under};

#[test]
fn an_unreadable_path_is_named_and_the_others_are_still_read() {
    // Reading this one fails even for root.
    for path in ["absent.so", "/proc/self/mem"] {
        let run = kcheck(&format!("check {path} amd/add.hsaco --format json"))
            .run()
            .exits(2);
        assert!(run.stderr.contains(path));
        assert_eq!(
            (&run.json()["verdict"], &run.json()["totals"]["kernels"]),
            (&"unknown".into(), &1.into())
        );
    }
}

#[test]
fn link_loops_and_fifos_in_a_folder_are_passed_over() {
    let folder = Folder::new();
    folder.copy("amd/add.hsaco", "a/add.hsaco");
    folder.shell(
        "ln -s .. a/up; ln -s self self; ln -s gone dangling; ln a/add.hsaco hard; mkfifo fifo",
    );
    let run = kcheck("check . --format json")
        .inside(&folder)
        .run()
        .exits(0);
    assert_eq!(run.json()["totals"]["images"], 1);
    kcheck("check fifo")
        .inside(&folder)
        .run()
        .exits(2)
        .says(&["fifo: it is neither"]);
    kcheck("check self")
        .inside(&folder)
        .run()
        .exits(2)
        .says(&["self: Too many levels"]);
}

#[test]
fn a_path_need_not_be_utf_8() {
    let folder = Folder::new();
    let path = folder.copy("amd/undefined.hsaco", OsStr::from_bytes(b"caf\xe9.hsaco"));
    kcheck("check --format sarif")
        .arg(&path)
        .run()
        .exits(1)
        .says(&["caf%E9.hsaco"]);
    kcheck("extract -o out")
        .arg(&path)
        .inside(&folder)
        .run()
        .exits(0);
}

#[test]
fn temporary_files_are_gone_afterwards() {
    let folder = Folder::new();
    kcheck("check packages/nested.tar.gz")
        .env("TMPDIR", folder.path(""))
        .run()
        .exits(0);
    assert_eq!(folder.shell("ls -A"), "");
}

#[test]
fn a_temporary_folder_without_room_is_named() {
    let folder = Folder::new();
    let mut library = bytes_of("amd/libhealthy.so");
    library.resize(20 << 20, 0);
    folder.write("large.so", library);
    folder.shell("gzip -1 large.so");
    let full = ["sh", "-c", "trap '' XFSZ; ulimit -f 64; exec \"$@\"", "sh"];
    under(&full, "check large.so.gz")
        .inside(&folder)
        .run()
        .exits(2)
        .says(&["large.so.gz", "set TMPDIR"]);
}

#[test]
fn the_kernels_folders_are_not_walked() {
    kcheck("check /proc/self")
        .run()
        .exits(2)
        .says(&["/proc/self", "the kernel's"]);

    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "dev/libdemo.so");
    folder.shell("ln -s /proc/self a; ln -s /sys b; ln -s /dev c; ln -s /proc/kmsg d");
    let document = kcheck("check . --gpu gfx90a --strict")
        .inside(&folder)
        .json();
    assert_eq!(document["totals"]["images"], 4);
    assert_eq!(document["verdicts"][0]["verdict"], "pass");
}
