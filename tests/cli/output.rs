//! Terminals, pipes and threads.

use std::process::Stdio;

use crate::support::{Folder, kcheck};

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
        assert!(run.stdout.lines().count() > 10, "{run}");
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
fn one_thread_and_many_print_the_same_bytes() {
    for line in [
        "inspect . --kernels --variables --format json",
        "inspect . --all",
        "check . --gpu gfx1100,sm_90 --format sarif",
        "diff kernels needs --all",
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

#[test]
fn a_name_starts_no_ci_command_in_any_format() {
    let folder = Folder::new();
    folder.copy("amd/undefined.hsaco", "in/##[error]\u{202e}\u{9b}.hsaco");
    folder.copy("amd/undefined.hsaco", "::warning::");
    for command in [
        "inspect --tree",
        "inspect --format json",
        "report",
        "extract -o ::out",
        "check --format sarif",
        "check --format junit",
        "check --format markdown",
        "diff --format json",
    ] {
        let run = kcheck(&format!("{command} in ::warning::"))
            .inside(&folder)
            .run();
        assert!(run.status != 2 && !run.stdout.is_empty(), "{run}");
        let run = run.omits(&["##[", "\u{202e}", "\u{9b}"]);
        let is_command = |line: &str| line.trim_start().starts_with("::");
        assert!(!run.stdout.lines().any(is_command), "{run}");
    }
}

#[test]
fn no_lesser_finding_is_shown_while_an_error_is_left_out() {
    let run = kcheck("inspect . --gpu gfx906,sm_75")
        .env("COLUMNS", "40")
        .run();
    run.says(&["not shown: ", "errors ("])
        .omits(&["warning[", "note["]);
}
