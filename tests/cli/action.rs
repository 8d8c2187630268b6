//! The script behind the GitHub Action.

use std::process::{Command, Output};

use crate::support::{Folder, binary, root};

/// Runs it beside a folder `dist` with a sound wheel and a library that lacks gfx1100.
fn gate(folder: &Folder, inputs: &[(&str, &str)]) -> Output {
    folder.copy(
        "packages/demo-1.0-py3-none-any.whl",
        "dist/a b/demo-1.0-py3-none-any.whl",
    );
    folder.copy("amd/libv4.so", "dist/libold.so");
    let path = format!("{}:/usr/bin:/bin", binary().parent().unwrap().display());
    let defaults = [
        ("PATH", path.as_str()),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
        ("KCHECK_PATHS", "dist/**/*.whl"),
        ("KCHECK_GPUS", "gfx1100"),
        ("KCHECK_STRICT", "true"),
        ("KCHECK_SARIF", "out.sarif"),
    ];

    let mut command = Command::new(root().join("scripts/github-gate"));
    command.current_dir(folder.path("")).envs(defaults);
    command.envs(inputs.iter().copied()).output().unwrap()
}

#[test]
fn a_pattern_stands_for_its_files() {
    for (paths, status) in [
        ("dist/**/*.whl", 0),
        (" dist/a b\r\n\r\n", 0),
        ("dist/*/*.whl\ndist/*.so", 1),
        ("dist/*/*.whl\ndist/*.deb", 2),
    ] {
        let output = gate(&Folder::new(), &[("KCHECK_PATHS", paths)]);
        assert_eq!(output.status.code(), Some(status), "{paths}: {output:?}");
    }
}

#[test]
fn a_wrong_input_or_a_lost_report_fails_the_step() {
    let folder = Folder::new();
    assert!(
        gate(&folder, &[("KCHECK_STRICT", "False")])
            .status
            .success()
    );
    assert!(folder.read("out.sarif").contains("2.1.0"));

    for (input, cause) in [
        (("KCHECK_STRICT", "yes"), "true or false"),
        (("KCHECK_SARIF", "absent/out.sarif"), "could not be written"),
    ] {
        let output = gate(&folder, &[input]);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause));
    }
}
