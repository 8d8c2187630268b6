//! SARIF, JUnit, GitHub annotations and Markdown.

use crate::support::{Folder, items, kcheck};

/// Every one of its odd names is in a finding.
const HOSTILE: &str = "check spirv/hostile-names.spv --max-name-length 1 --all";

#[test]
fn sarif_has_the_rule_the_file_and_a_fingerprint() {
    let document = kcheck("check amd/undefined.hsaco --format sarif")
        .run()
        .exits(1)
        .json();
    let (run, result) = (&document["runs"][0], &document["runs"][0]["results"][0]);
    assert_eq!(result["ruleId"], "undefined-symbol");
    assert_eq!(
        items(&run["tool"]["driver"]["rules"])[result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        result["ruleId"]
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "amd/undefined.hsaco"
    );
    assert!(result["partialFingerprints"]["kcheck/v1"].is_string());
}

#[test]
fn junit_fails_on_errors_and_shows_skips() {
    kcheck("check amd/undefined.hsaco --format junit")
        .run()
        .exits(1)
        .says(&["failures=\"1\"", "<failure", "<skipped"]);
    kcheck("check spirv/renamed.spv --format junit")
        .run()
        .exits(0)
        .says(&["entry-point-mismatch"])
        .omits(&["<failure"]);
}

#[test]
fn names_stay_text_in_xml() {
    let run = kcheck(HOSTILE)
        .arg("--format=junit")
        .run()
        .omits(&["\x1b", "]]>", "<img>"]);
    assert_eq!(run.stdout.matches("</failure>").count(), 1);
}

#[test]
fn names_start_no_workflow_command() {
    let run = kcheck(HOSTILE)
        .arg("--format=github")
        .run()
        .omits(&["\x1b"]);
    let commands: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| line.trim_start().starts_with("::"))
        .collect();
    assert!(
        matches!(commands[..], [one] if one.starts_with("::error file=spirv/hostile-names.spv,title=long-name::")),
        "{run}"
    );
}

#[test]
fn names_stay_inside_code_blocks_in_markdown() {
    let run = kcheck(HOSTILE)
        .arg("--format=markdown")
        .run()
        .says(&["## kcheck: failed", "<img>"])
        .omits(&["\x1b"]);
    assert!(
        run.stdout
            .split("\n```")
            .step_by(2)
            .all(|prose| !prose.contains("<img>")),
        "{run}"
    );
}

#[test]
fn with_a_file_for_the_service_a_person_still_gets_text() {
    let folder = Folder::new();
    let run = kcheck("check amd/undefined.hsaco --format sarif -o")
        .arg(folder.path("out.sarif"))
        .run();
    run.exits(1).says(&["error[undefined-symbol]"]);
    assert!(folder.read("out.sarif").contains("\"version\": \"2.1.0\""));
}

#[test]
fn unread_code_is_no_pass_beside_code_that_was_read() {
    let folder = Folder::new();
    let check =
        || kcheck("check amd/libhealthy.so --gpu gfx90a").arg(folder.write("thin.a", "!<thin>\n"));
    check().run().exits(0).says(&["incomplete: "]);
    check()
        .arg("--format=junit")
        .run()
        .says(&[r#"<skipped message="not all code was checked" type="undefined-symbol""#]);
}
