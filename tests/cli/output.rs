//! Terminals, pipes and threads.

use std::process::Stdio;

use crate::support::kcheck;

#[test]
fn colour_is_for_terminals_and_no_color_wins() {
    let check = || kcheck("check spirv/import.spv");
    check().run().omits(&["\x1b"]);
    check().env("CLICOLOR_FORCE", "1").run().says(&["\x1b["]);
    check()
        .env("CLICOLOR_FORCE", "1")
        .env("NO_COLOR", "1")
        .run()
        .omits(&["\x1b"]);
}

#[test]
fn every_line_fits_the_width() {
    for line in [
        "inspect . --kernels --variables --tree",
        "check . --gpu gfx906",
        "diff amd/libold.so amd/libnew.so",
        "explain",
    ] {
        let run = kcheck(line).env("COLUMNS", "80").run();
        assert_eq!(
            run.stdout.lines().find(|line| line.chars().count() > 80),
            None
        );
    }
}

#[test]
fn names_reach_a_terminal_as_text() {
    for line in [
        "inspect spirv/hostile-names.spv --kernels",
        "check spirv/hostile-names.spv --max-name-length 1 --all",
    ] {
        kcheck(line)
            .run()
            .says(&["\\u{1b}[31mred"])
            .omits(&["\x1b", "\x07", "\n::error"]);
    }
    kcheck("check absent\x1b[2J")
        .run()
        .exits(2)
        .omits(&["\x1b"]);
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut check = kcheck("check spirv/import.spv");
    check.0.stdout(writer).stderr(Stdio::piped());
    assert_eq!(check.run().exits(1).stderr, "");
}

#[test]
fn a_library_is_not_overwritten_with_a_result() {
    let folder = crate::support::Folder::new();
    folder.copy("amd/add.hsaco", "input");
    kcheck("check input -o input")
        .inside(&folder)
        .run()
        .exits(2)
        .says(&["not overwritten"]);
    kcheck("check input").inside(&folder).run().exits(0);
}

#[test]
fn a_full_disk_is_no_pass() {
    kcheck("check spirv/ok.spv -o /dev/full")
        .run()
        .exits(2)
        .says(&["/dev/full"]);
}

#[test]
fn one_thread_and_many_print_the_same_bytes() {
    for line in [
        "inspect . --kernels --variables --format json",
        "inspect . --all",
        "check . --gpu gfx1100,sm_90 --format sarif",
        "diff amd nvidia --all",
    ] {
        let [one, many] =
            ["1", "16"].map(|threads| kcheck(line).env("RAYON_NUM_THREADS", threads).run().stdout);
        assert!(one == many && !one.is_empty(), "{line}");
    }
}

#[test]
fn inspect_and_report_exit_0_whatever_they_find() {
    for command in ["inspect", "report"] {
        kcheck(&format!("{command} amd/truncated.hipfb"))
            .run()
            .exits(0)
            .says(&["error[malformed]"]);
    }
}
