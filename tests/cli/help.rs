//! What `--help` says is so.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Folder, kcheck, scripted};

/// A line for each exit status of each command.
#[rustfmt::skip]
const LINES: &[(&str, i32, &str)] = &[
    ("run", 0, "$MACHINE=nvidia run -- /bin/sh -c :"),
    ("run", 1, "$MACHINE=nvidia run -- /bin/sh absent.sh"),
    ("run", 2, "run -- ./absent"),
    ("doctor", 0, "$MACHINE=nvidia LD_LIBRARY_PATH=$MOCKS doctor"),
    ("doctor", 1, "$MACHINE=no-gpu doctor"),
    ("doctor", 2, "doctor --deny nonsense"),
    ("inspect", 0, "inspect amd/truncated.hipfb"),
    ("inspect", 2, "inspect absent"),
    ("check", 0, "check amd/libhealthy.so"),
    ("check", 1, "check amd/libhealthy.so --strict"),
    ("check", 2, "check absent"),
    ("load", 0, "load amd/libv4.so --library $MOCKS/hip.so"),
    ("load", 1, "MOCK_FAULT=late load --host amd/libv4.so --library $MOCKS/hip.so"),
    ("load", 2, "load amd/libv4.so --library absent"),
    ("report", 0, "report amd/undefined.hsaco"),
    ("report", 2, "report absent"),
    ("matrix", 0, "matrix amd/undefined.hsaco"),
    ("matrix", 2, "matrix amd/host-only"),
    ("init", 0, "init amd/libpartial.so -o -"),
    ("init", 2, "init amd/host-only -o -"),
    ("show", 0, "show amd/libhealthy.so kernel_a"),
    ("show", 2, "show amd/libhealthy.so kernel_"),
    ("size", 0, "size amd/libhealthy.so --limit 1KB"),
    ("size", 2, "size amd/truncated.hipfb"),
    ("diff", 0, "diff amd/libold.so amd/libnew.so"),
    ("diff", 1, "diff amd/libold.so amd/libnew.so --fail-on any"),
    ("diff", 2, "diff amd/add.hipfb amd/truncated.hipfb"),
    ("extract", 0, "extract amd/add.hsaco -o $OUT"),
    ("extract", 2, "extract amd/add.hsaco -o $OUT"),
    ("devices", 0, "devices"),
    ("devices", 2, "devices --system /dev/null"),
    ("explain", 0, "explain isa-mismatch"),
    ("explain", 2, "explain nonsense"),
];

/// The first word of each line below a heading of the help.
fn listed(line: &str, heading: &str) -> BTreeSet<String> {
    let help = kcheck(line).run().exits(0).stdout;
    let (_, rest) = help.split_once(heading).unwrap();
    let rows = rest.lines().take_while(|row| !row.is_empty());
    rows.filter(|row| row.starts_with("  ") && !row.starts_with("   "))
        .map(|row| row.split_whitespace().next().unwrap().to_owned())
        .collect()
}

#[test]
fn each_command_gives_the_exit_statuses_that_it_lists() {
    let out = Folder::new();
    let mut seen = BTreeMap::<&str, BTreeSet<String>>::new();
    for &(command, status, line) in LINES {
        let line = line.replace("$OUT", out.path("").to_str().unwrap());
        scripted(&line).run().exits(status);
        seen.entry(command).or_default().insert(status.to_string());
    }

    let mut commands = listed("help", "Commands:\n");
    commands.remove("help");
    assert!(commands.iter().eq(seen.keys()), "{commands:?}");
    for (command, statuses) in seen {
        let line = format!("help {command}");
        assert_eq!(listed(&line, "Exit status:\n"), statuses, "{command}");
    }
}
