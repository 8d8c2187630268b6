//! `run`, `doctor` and `explain`, on the machines and programs of the fixtures.

use std::process::Stdio;

use crate::support::{Folder, Kcheck, fixture, kcheck, scripted};

/// Runs a program on a machine whose GPU only `libblas.so` has code for.
fn run_on_gfx90a(flags: &str, command: &str) -> Kcheck {
    scripted(&format!("$MACHINE=gfx90a run {flags} -- {command}"))
}

#[test]
fn a_plug_in_of_a_child_is_judged_with_its_chain_and_its_owner() {
    let script = "programs/bin/sound open programs/site-packages/imgops/_C.so invalid device function exit 3; exit $?";
    run_on_gfx90a("", "/bin/sh -c")
        .arg(script)
        .run()
        .exits(1)
        .says(&[
            "the program ended with status 3",
            "sound > _C.so (opened at run time)",
            "imgops-rocm 0.4",
            "the cause is isa-mismatch",
        ])
        .omits(&["libdenoise"]);
}

#[test]
fn a_crash_before_any_call_is_not_put_down_to_missing_code() {
    let run = run_on_gfx90a("", "programs/bin/app crash").run().exits(1);
    run.says(&[
        "SIGSEGV",
        "warning[isa-mismatch]",
        "app > libsolver.so > libfft.so",
        "the cause is not known",
    ]);
}

#[test]
fn a_program_that_makes_no_call_has_not_passed() {
    run_on_gfx90a("", "programs/bin/sound")
        .run()
        .exits(0)
        .says(&["incomplete: the program made no call"]);
}

#[test]
fn a_program_that_never_starts_lacks_a_library() {
    run_on_gfx90a("", "programs/bin/lost")
        .run()
        .exits(1)
        .says(&["the cause is missing-library", "libfft.so"])
        .omits(&["static"]);
    run_on_gfx90a("", "programs/bin/absent")
        .run()
        .exits(2)
        .says(&["programs/bin/absent"]);
}

#[test]
fn a_child_or_a_plug_in_that_lacks_a_library_is_the_cause() {
    let child = "programs/bin/lost; exit $?";
    let error = "libfft.so: cannot open shared object file";
    let open = "programs/bin/sound open programs/plugins/lost.abi3.so";
    let plug_in = format!("{open}; echo {error} >&2; exit 1");
    for script in [child, &plug_in] {
        let run = run_on_gfx90a("", "/bin/sh -c").arg(script).run();
        run.exits(1)
            .says(&["error[missing-library]", "the cause is missing-library"])
            .omits(&["static"]);
    }

    // Healthy programs probe for libraries that they can do without.
    let probe = format!("{open}; echo {error} >&2; exit 0");
    let run = run_on_gfx90a("", "/bin/sh -c").arg(probe).run();
    run.exits(0).omits(&["missing-library"]);
}

#[test]
fn a_static_program_is_unknown() {
    let folder = Folder::new();
    folder.shell("echo 'int main(void) { return 0; }' | cc -static -x c - -o program");
    run_on_gfx90a("", "")
        .arg(folder.path("program"))
        .run()
        .exits(0)
        .says(&["static or set-user-ID", "incomplete"]);
}

#[test]
fn the_program_keeps_its_input_and_output() {
    let mut command = run_on_gfx90a("", "/bin/cat");
    command
        .0
        .stdin(std::fs::File::open(fixture("damage/pointer.hsaco")).unwrap());
    assert!(command.run().stdout.starts_with("version https://git-lfs"));

    let document = run_on_gfx90a("--format json", "/bin/echo hello")
        .run()
        .says(&["hello"])
        .json();
    assert_eq!(document["program"]["status"], 0);
}

#[test]
fn a_signal_reaches_the_program() {
    let script = "trap 'exit 7' TERM; kill -TERM $PPID; /bin/sleep 5 >/dev/null 2>&1 & wait";
    let mut command = run_on_gfx90a("", "/bin/sh -c").arg(format!("/bin/sleep 0.3; {script}"));
    command.0.stdin(Stdio::null());
    command.run().says(&["ended with status 7"]);
}

#[test]
fn a_file_without_a_command_gets_advice() {
    kcheck("programs/bin/app")
        .run()
        .exits(2)
        .says(&["kcheck run -- programs/bin/app"]);
    kcheck("amd/add.hsaco")
        .run()
        .exits(2)
        .says(&["kcheck check amd/add.hsaco"]);
}

#[test]
fn explain_fills_in_what_the_log_names() {
    let log = "step 209 of 500\n:1:hip_fatbin.cpp:114 : Cannot find CO in the bundle /opt/app/libfft.so for ISA: amdgcn-amd-amdhsa--gfx1030\n";
    let folder = Folder::new();
    kcheck("explain")
        .arg(folder.write("log", log))
        .run()
        .exits(0)
        .says(&["kcheck check /opt/app/libfft.so --gpu gfx1030"]);

    let with_bar = format!("loading /opt/app/libother.so\r{}", log.replace('\n', "\r"));
    kcheck("explain")
        .arg(folder.write("with-bar", with_bar))
        .run()
        .says(&["kcheck check /opt/app/libfft.so"]);

    // One number means different things to different APIs.
    kcheck("explain CUDA error 218")
        .run()
        .says(&["undefined-symbol"])
        .omits(&["malformed"]);
    kcheck("explain HIP error 218")
        .run()
        .says(&["malformed"])
        .omits(&["undefined-symbol"]);
}

#[test]
fn json_on_standard_output_is_not_mixed_with_what_the_program_prints() {
    for flags in ["", "-o -", "-o /dev/stdout"] {
        let run = kcheck(&format!("run --format json {flags} -- echo hello")).run();
        assert!(run.json().is_object(), "{run}");
    }
}

#[test]
fn a_program_that_has_started_lacks_no_library() {
    let folder = Folder::new();
    folder.shell(
        "cc -w -shared -fPIC $FIXTURES/../tests/mocks/calls.c -o calls.so
        cc $FIXTURES/../tests/programs/caller.c -Wl,--no-as-needed -L. -l:calls.so -ldl -o caller",
    );
    // By the time it starts the runtime, its variables no longer lead to the library.
    run_on_gfx90a(
        "--all",
        "./caller calls.so set LD_LIBRARY_PATH=gone fail out-of-paper",
    )
    .env("LD_LIBRARY_PATH", ".")
    .inside(&folder)
    .run()
    .says(&["every recorded call into CUDA succeeded"])
    .omits(&["missing-library"]);
}
