use crate::support::{Folder, column, kcheck};

fn suspects(text: &str) -> Vec<String> {
    column(&kcheck("explain").arg(text).json()["rules"], "rule")
        .into_iter()
        .map(String::from)
        .collect()
}

#[test]
fn a_rule_has_a_cause_a_symptom_and_a_fix() {
    kcheck("explain partial-coverage")
        .run()
        .exits(0)
        .says(&["Cause", "At run time", "Fix"]);
}

#[test]
fn a_page_names_the_releases_that_it_is_about() {
    let page = |rule| kcheck("explain").arg(rule).run();
    page("variable-registered-twice").says(&["before ROCm 6.3"]);
    page("partial-coverage").says(&["ROCm 6.0"]);
}

#[test]
fn an_error_leads_to_its_rules_in_any_case_and_wrapping() {
    assert_eq!(
        suspects("RuntimeError: HIP error: INVALID DEVICE\n  function")[0],
        "isa-mismatch"
    );
    assert!(suspects("CUDA error 222").contains(&"runtime-too-old".into()));
    assert!(suspects("-46").contains(&"kernel-dropped".into()));
}

#[test]
fn a_log_cannot_put_a_command_into_the_one_that_is_suggested() {
    let log = "hipErrorNoBinaryForGpu in /opt/a;id;/libdemo.so on gfx90a";
    let run = kcheck("explain").arg(log).run();
    run.says(&["kcheck check '/opt/a;id;/libdemo.so' --gpu gfx90a"]);
}

#[test]
fn a_line_number_is_no_error_code() {
    kcheck("explain File train.py, line 209")
        .run()
        .exits(2)
        .says(&["no error that kcheck knows"]);
}

#[test]
fn a_log_that_lists_many_libraries_is_read_quickly() {
    let folder = Folder::new();
    let listing = "/opt/libfine.so\n".repeat(50_000);
    folder.write("log", listing + "/opt/libbad.so: invalid device function\n");

    let start = std::time::Instant::now();
    let run = kcheck("explain log").inside(&folder).run();
    run.says(&["kcheck check /opt/libbad.so"]);
    assert!(start.elapsed().as_secs() < 30);
}
