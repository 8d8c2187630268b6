//! A file that kcheck writes is whole, and replaces none that matters.

use crate::support::{Folder, binary, kcheck, under};

#[test]
fn a_library_is_not_overwritten_with_a_result() {
    let folder = Folder::new();
    folder.copy("amd/add.hsaco", "input");
    kcheck("check input -o input")
        .inside(&folder)
        .run()
        .exits(2)
        .says(&["not overwritten"]);
    kcheck("check input").inside(&folder).run().exits(0);
}

#[test]
fn no_output_replaces_a_file_that_the_command_reads() {
    let folder = Folder::new();
    folder.copy("nvidia/undefined.ptx", "code/k.ptx");
    folder.copy("rocminfo/gfx90a.txt", "paste.txt");
    folder.write("kcheck.toml", "");
    folder.write("other.toml", "");
    folder.shell("ln -s code/k.ptx link; ln code/k.ptx twin");
    let run = |line: &str| kcheck(line).inside(&folder).run();
    run("check code --write-baseline base.json");
    let before = folder.shell("cat code/k.ptx *.txt *.toml *.json; ls -A");

    for line in [
        "check code/k.ptx -o code/k.ptx",
        "inspect code -o link",
        "diff code code -o twin",
        "check code --write-baseline code/k.ptx",
        "report code --rocminfo paste.txt --zip paste.txt",
        "inspect code -o kcheck.toml",
        "check code --config other.toml -o other.toml",
        "check code --baseline base.json -o base.json",
    ] {
        run(line).exits(2).says(&["not overwritten"]);
    }
    for line in [
        "report code -o new --zip code/../new",
        "check code --write-baseline new -o ./new",
    ] {
        run(line).exits(2).says(&["same file"]);
    }
    assert_eq!(
        folder.shell("cat code/k.ptx *.txt *.toml *.json; ls -A"),
        before
    );
}

#[test]
fn a_full_disk_is_no_pass() {
    kcheck("check spirv/ok.spv -o /dev/full")
        .run()
        .exits(2)
        .says(&["/dev/full"]);
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.write("result.json", "the earlier result");
    let limit = ["sh", "-c", "trap '' XFSZ; ulimit -f 1; exec \"$@\"", "sh"];
    under(&limit, "inspect amd/libhealthy.so --format json -o")
        .arg(folder.path("result.json"))
        .run()
        .exits(2);
    assert_eq!(folder.read("result.json"), "the earlier result");
    assert_eq!(folder.shell("ls -A"), "result.json\n");
}

#[test]
fn no_flag_overwrites_a_library() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "build/lib.so");
    for command in [
        "check build --write-baseline",
        "check build -o",
        "report build --zip",
    ] {
        kcheck(command)
            .arg("build/lib.so")
            .inside(&folder)
            .run()
            .exits(2)
            .says(&["not overwritten"]);
    }
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_no_file() {
    // Past the limit on a file's size, a write fails as on a full disk, or else a signal comes.
    for trap in ["trap '' XFSZ", ":"] {
        let folder = Folder::new();
        let left = folder.shell(&format!(
            "mkdir out; echo old >out/old.json
            limited() {{ ({trap}; ulimit -c 0; ulimit -f 1; '{}' \"$@\" $FIXTURES/amd/libv4.so); }}
            limited extract -o out >&2 && exit 1
            limited inspect --kernels --format json -o out/new.json >&2 && exit 1
            limited inspect --kernels --format json -o out/old.json >&2 && exit 1
            ls -A out; cat out/old.json",
            binary().display()
        ));
        assert_eq!(left, "old.json\nold\n", "{trap}");
    }
}
