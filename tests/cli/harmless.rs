//! A program under `run` behaves as it does without kcheck.

use crate::support::{Folder, binary, fixture};

/// What `script` prints. In it, `$RUN` is the prefix of a command.
fn output(folder: &Folder, run: &str, script: &str) -> String {
    let machine = fixture("runtimes/machines/gfx90a");
    let machine = machine.display();
    folder.shell(&format!(
        "export KCHECK_SYSROOT={machine} TMPDIR=$PWD; set +e; RUN='{run}'\n{script}\ntrue"
    ))
}

fn under_kcheck(script: &str) -> String {
    let run = format!("{} run -o /dev/null --", binary().display());
    output(&Folder::new(), &run, script)
}

#[track_caller]
fn expect_no_difference(script: &str) {
    let alone = output(&Folder::new(), "env", script);
    assert!(!alone.is_empty());
    assert_eq!(under_kcheck(script), alone);
}

#[test]
fn variables_and_descriptors_are_its_own() {
    expect_no_difference(
        "$RUN sh -c 'env | grep -c -e LD_ -e kcheck-; env -i env; ls /proc/self/fd' 7</dev/null",
    );
    expect_no_difference(
        "LD_PRELOAD=libm.so.6 $RUN sh -c 'echo $LD_PRELOAD; LD_PRELOAD= env | grep ^LD_P'",
    );
    expect_no_difference(
        "$RUN sh -c 'exec 3>own; /bin/echo hello >&3; readlink /proc/self/fd/2 | grep -c log' 2>log; cat own log",
    );
}

#[test]
fn joined_streams_keep_their_order() {
    let lines = "sh -c 'for i in $(seq 500); do echo out $i; echo err $i >&2; done'";
    expect_no_difference(&format!("$RUN {lines} 2>&1 | cat"));
    expect_no_difference(&format!("$RUN {lines} >log 2>&1; cat log"));
}

#[test]
fn a_closed_pipe_ends_it() {
    expect_no_difference("$RUN sh -c 'yes; echo $? >status' | head -1; cat status");
    expect_no_difference("$RUN sh -c 'yes >&2; echo $? >status' 2>&1 | head -1; cat status");
}

#[test]
fn its_reader_notices_when_it_closes_its_output() {
    let program = "echo last; exec >&-; until [ -e go ]; do sleep 0.05; done";
    let script = format!(
        "mkfifo pipe; $RUN sh -c '{program}' >pipe & timeout 20 cat pipe; echo $?; touch go; wait"
    );
    expect_no_difference(&script);
}

#[test]
fn a_child_that_outlives_kcheck_stays_clean_and_keeps_its_streams() {
    let late = "until [ -e go ]; do sleep 0.05; done; /bin/echo out; /bin/echo err >&2";
    expect_no_difference(&format!(
        "{{ $RUN sh -c '({late}) &'; touch go; }} 2>&1 | cat"
    ));
}

#[test]
fn an_ignored_signal_stays_ignored() {
    expect_no_difference("trap '' HUP; $RUN sh -c 'kill -HUP $$; echo alive'");
    expect_no_difference("trap '' PIPE; $RUN sh -c 'kill -PIPE $$; echo alive'");
}

#[test]
fn a_script_needs_no_first_line_that_names_its_shell() {
    expect_no_difference("echo 'echo hello $1' >script; chmod +x script; $RUN ./script world");
}

#[test]
fn a_signal_arrives_once_whether_it_is_for_kcheck_or_for_the_group() {
    let program =
        "trap \"echo got\" USR1; : >ready; while [ ! -e stop ]; do sleep 0.1 & wait; done";
    for target in ["$!", "-$!"] {
        expect_no_difference(&format!(
            "setsid $RUN sh -c '{program}' 2>/dev/null &
            until [ -e ready ]; do sleep 0.05; done; sleep 0.5
            kill -USR1 {target}; sleep 1; touch stop; wait"
        ));
    }
}

#[test]
fn it_does_not_outlive_a_kill() {
    let script = "$RUN sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 30' >/dev/null 2>&1 &
        until [ -e pid ]; do sleep 0.05; done; sleep 0.5; kill -KILL $!
        for i in $(seq 100); do [ -e /proc/$(cat pid)/exe ] && sleep 0.1; done
        [ -e /proc/$(cat pid)/exe ] || echo gone";
    expect_no_difference(script);
}

#[test]
fn a_killed_program_never_gives_status_0() {
    for ending in ["kill -TERM $$", "kill -36 $$", "exit 143"] {
        assert_eq!(
            under_kcheck(&format!("$RUN sh -c '{ending}'; echo $?")),
            "1\n"
        );
    }
}

#[test]
fn nothing_is_left_in_the_temporary_folder() {
    expect_no_difference("mkdir tmp; TMPDIR=$PWD/tmp $RUN true; ls -a tmp");
}

#[test]
fn outputs_are_checked_first_and_each_rank_has_its_own() {
    let run = format!("{} run", binary().display());
    let script = "$RUN --report absent/r.md -- touch ran 2>/dev/null; echo $?
        for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 $RUN -o out --report r.md -- true; done; ls";
    assert_eq!(
        output(&Folder::new(), &run, script),
        "2\nout.rank0\nout.rank1\nr.rank0.md\nr.rank1.md\n"
    );
}
