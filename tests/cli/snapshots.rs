//! The whole output of every command and format.
//!
//! A file in `tests/snapshots` is a transcript: each line that starts with `$ ` is run, and what it
//! prints has to be what follows. `KCHECK_UPDATE=1 cargo test` rewrites the transcripts.

use std::path::Path;

use rayon::prelude::*;

use crate::cases::{firing_lines, with_flag};
use crate::support::{Folder, column, files_in, kcheck, mocks, root, scripted, suits_binary};

const PROMPT: &str = "$ kcheck ";

/// Runs `line`, in which `$OUT` is an empty folder, and returns its part of a transcript.
fn transcribe(line: &str) -> String {
    let folder = Folder::new();
    let out = folder.path("out").display().to_string();
    let mut command = scripted(&line.replace("$OUT", &out)).env("HOME", "/");
    // A bug report hides the name of its author, wherever that occurs.
    for name in ["LD_LIBRARY_PATH", "USER", "LOGNAME", "SUDO_USER"] {
        if !line.contains(&format!("{name}=")) {
            command = command.env_remove(name);
        }
    }
    // Where a line wraps would depend on the length of the path to the mocks.
    let columns = if ["$MOCKS", "$CUDA", "LD_LIBRARY_PATH="]
        .iter()
        .any(|it| line.contains(it))
    {
        "1000"
    } else {
        "100"
    };
    let run = command.env("COLUMNS", columns).run();

    let printed = format!("{}{}", run.stdout, run.stderr)
        .replace(&out, "$OUT")
        .replace(mocks().canonicalize().unwrap().to_str().unwrap(), "$MOCKS")
        .replace(root().to_str().unwrap(), "$ROOT");
    let lines: Vec<&str> = printed.lines().map(without_local_facts).collect();
    format!(
        "{PROMPT}{line}\n{}\n[exit {}]\n\n",
        lines.join("\n"),
        run.status
    )
}

/// Says where the transcript of `lines` first differs from the one at `path`.
fn compare(path: &Path, lines: &[String]) -> Option<String> {
    let lines = lines.par_iter().filter(|line| suits_binary(line));
    let actual: String = lines.map(|line| transcribe(line)).collect();
    if std::env::var_os("KCHECK_UPDATE").is_some() {
        std::fs::write(path, &actual).unwrap();
    }

    let stored = std::fs::read_to_string(path).unwrap_or_default();
    let stored = suitable_parts(&stored);
    if stored == actual {
        return None;
    }
    let same_lines = stored
        .lines()
        .zip(actual.lines())
        .take_while(|(old, new)| old == new)
        .count();
    Some(format!(
        "{}:{}\n  stored: {}\n  actual: {}",
        path.display(),
        same_lines + 1,
        stored.lines().nth(same_lines).unwrap_or_default(),
        actual.lines().nth(same_lines).unwrap_or_default(),
    ))
}

fn suitable_parts(transcript: &str) -> String {
    let parts = transcript.split(PROMPT).skip(1);
    let suitable = parts.filter(|part| part.lines().next().is_some_and(suits_binary));
    suitable.map(|part| format!("{PROMPT}{part}")).collect()
}

#[track_caller]
fn expect_none(differences: Vec<String>) {
    assert!(
        differences.is_empty(),
        "{}\nKCHECK_UPDATE=1 cargo test accepts these changes",
        differences.join("\n")
    );
}

#[test]
fn commands_print_what_they_did() {
    let mut differences = Vec::new();
    for path in files_in("tests/snapshots/commands") {
        let transcript = std::fs::read_to_string(&path).unwrap();
        let lines: Vec<String> = transcript
            .lines()
            .filter_map(|line| line.strip_prefix(PROMPT))
            .map(String::from)
            .collect();
        differences.extend(compare(&path, &lines));
    }
    expect_none(differences);
}

#[test]
fn findings_read_as_they_did() {
    let mut differences = Vec::new();
    for rule in column(&kcheck("explain").json()["rules"], "rule") {
        let lines: Vec<String> = firing_lines(rule)
            .into_iter()
            .map(|line| with_flag(&line, "--all"))
            .collect();
        differences.extend(compare(
            &root().join(format!("tests/snapshots/rules/{rule}.txt")),
            &lines,
        ));
    }
    expect_none(differences);
}

/// Stands in for a line that depends on the machine, or on who runs the tests.
fn without_local_facts(line: &str) -> &str {
    if (line.ends_with("x86_64") || line.ends_with("aarch64"))
        && (line.contains(", kernel ") || line.contains(", build "))
    {
        "$OS"
    } else if line.contains("--group-add") || line.contains("sudo chgrp") {
        "$FIX_FOR_THE_GROUP_THAT_OWNS_THE_CHECKOUT"
    } else {
        line
    }
}
