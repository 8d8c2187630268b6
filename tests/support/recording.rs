//! Programs for `kcheck run` to watch.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Folder, Kcheck, items, root, scripted};

/// `tests/programs/caller.c`, built on first use.
pub fn caller() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("caller");
        let built = path.with_extension(std::process::id().to_string());
        let mut compiler = Command::new("cc");
        compiler
            .args(["tests/programs/caller.c", "-ldl", "-o"])
            .arg(&built);
        assert!(compiler.status().unwrap().success());
        std::fs::rename(built, &path).unwrap();
        path
    });
    &PATH
}

/// The failed calls in the JSON of `run`, as `function status`.
pub fn failed_calls(document: &Value) -> Vec<String> {
    let calls = items(&document["program"]["failed_calls"]).iter();
    calls
        .map(|call| format!("{} {}", call["function"].as_str().unwrap(), call["status"]))
        .collect()
}

/// Builds `tests/programs/linked.c` in every way with `compiler`, and expects `run` to see its call.
pub fn expect_every_way_to_be_seen(compiler: &str, run: impl Fn(&Folder, &str) -> Kcheck) {
    const BUILDS: [&str; 5] = [
        "-Wl,-z,lazy",
        "-Wl,-z,now",
        "-fno-plt",
        "-fno-pie -no-pie",
        "-pg",
    ];
    const CHILDREN: [&str; 10] = [
        "thread",
        "fork",
        "vfork",
        "execv",
        "execvp",
        "execle",
        "execlp",
        "posix_spawn",
        "system",
        "popen",
    ];

    let folder = Folder::new();
    let tests = root().join("tests");
    let build = |source: &str, flags: &str| {
        folder.shell(&format!(
            "{compiler} -w {}/{source} {flags}",
            tests.display()
        ));
    };
    let link = "-L. -l:calls.so -Wl,-rpath,'$ORIGIN' -ldl -pthread";
    let expect_call = |command: &str, how: &str| {
        let run = run(&folder, command)
            .env("cuModuleLoad", "301")
            .inside(&folder)
            .run();
        assert_eq!(
            failed_calls(&run.json()),
            ["cuModuleLoad 301"],
            "{how}: {run}"
        );
        assert_eq!(run.json()["program"]["status"], 0, "{how}: {run}");
    };

    for hash in ["sysv", "gnu"] {
        build(
            "mocks/calls.c",
            &format!("-shared -fPIC -Wl,--hash-style={hash} -o calls.so"),
        );
        build(
            "programs/linked.c",
            &format!("-DPLUG_IN -shared -fPIC -fno-plt {link} -o plug-in.so"),
        );
        build("programs/linked.c", "-DHOST -ldl -o host");
        expect_call("./host", hash);
    }
    for flags in BUILDS.into_iter().rev() {
        build("programs/linked.c", &format!("{flags} {link} -o linked"));
        expect_call("./linked", flags);
    }
    for way in CHILDREN {
        expect_call(&format!("./linked {way}"), way);
    }
}

/// Runs `command` on a mock machine, for the JSON.
pub fn run_for_json(_: &Folder, command: &str) -> Kcheck {
    scripted(&format!("$MACHINE=gfx90a run --format json -- {command}"))
}
