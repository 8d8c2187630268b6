//! Terminals, pipes and threads.

use std::process::Stdio;

use crate::support::{Folder, kcheck, under};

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
        let run = run.omits(&["##[", "\u{202e}", "\u{9b}"]);
        let is_command = |line: &str| line.trim_start().starts_with("::");
        assert!(!run.stdout.lines().any(is_command), "{run}");
    }
}

#[test]
fn a_filter_changes_no_verdict() {
    let verdicts = |filter: &str| {
        let line = format!("inspect amd/unknown-payload.hipfb --gpu gfx90a,gfx1100 {filter}");
        let document = kcheck(&line).json();
        ["verdict", "verdicts", "packages", "findings"].map(|field| document[field].clone())
    };
    assert_eq!(verdicts("--target gfx90a"), verdicts(""));
    assert_eq!(verdicts("--name absent"), verdicts(""));
}

#[test]
fn the_table_of_verdicts_agrees_with_the_last_line() {
    kcheck("check amd/libhealthy.so nvidia/undefined.ptx --gpu gfx90a")
        .run()
        .exits(1)
        .says(&[
            "fail     1 error   (code for other GPUs)",
            "failed: 1 error",
        ]);
}

#[test]
fn no_lesser_finding_is_shown_while_an_error_is_left_out() {
    let run = kcheck("inspect . --gpu gfx906,sm_75")
        .env("COLUMNS", "40")
        .run();
    run.says(&["not shown: ", "errors ("])
        .omits(&["warning[", "note["]);
}

#[test]
fn a_bar_in_a_file_name_stays_inside_its_cell_of_the_matrix() {
    let folder = Folder::new();
    folder.copy("amd/libhealthy.so", "a|b.so");
    let run = kcheck("matrix a|b.so --format markdown")
        .inside(&folder)
        .run();
    run.says(&[r"a\|b.so"]).omits(&[r"a\\|b.so"]);
}
