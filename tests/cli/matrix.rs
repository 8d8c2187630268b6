//! What `matrix` says that each GPU gets, and from which runtime on.

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Folder, files_in, fixture, items, kcheck};

fn cell(document: &Value, gpu: &str) -> Value {
    let mut cells = items(&document["packages"][0]["verdicts"]).iter();
    cells
        .find(|cell| cell["gpu"] == gpu)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn each_gpu_has_its_own_range_of_runtimes() {
    let kepler = kcheck("matrix support/kepler-7.4.ptx").json();
    assert_eq!(cell(&kepler, "sm_37")["runtime"]["newest"], "11.4");
    assert_eq!(cell(&kepler, "sm_80")["runtime"]["oldest"], "11.4");
    assert_eq!(cell(&kepler, "sm_120")["runtime"]["oldest"], "12.8");
    assert_eq!(
        cell(&kcheck("matrix nvidia/sm80.fatbin").json(), "sm_87")["runtime"]["oldest"],
        "13.2"
    );
}

#[test]
fn no_floor_is_older_than_its_gpu() {
    let folder = Folder::new();
    folder.shell("sed 's/^.version 7.4/.version 7.0/' $FIXTURES/support/kepler-7.4.ptx >k.ptx");
    let ptx = kcheck("matrix k.ptx").inside(&folder).json();
    assert_eq!(cell(&ptx, "sm_80")["runtime"]["oldest"], "11.0");
    assert_eq!(cell(&ptx, "sm_87")["runtime"]["oldest"], "11.4");
    let cubin = kcheck("matrix nvidia/sm100.cubin").json();
    assert_eq!(cell(&cubin, "sm_107")["runtime"]["oldest"], "13.4");
}

#[test]
fn kernels_that_are_plain_data_have_a_floor() {
    for (input, floor, verdict_on_k80) in [
        ("7.4", "11.4", "pass"),
        ("7.8", "11.8", "unknown"),
        ("both", "11.4", "pass"),
    ] {
        let matrix = kcheck(&format!("matrix support/libdata-{input}.so")).json();
        assert_eq!(cell(&matrix, "sm_80")["runtime"]["oldest"], floor);
        assert_eq!(cell(&matrix, "sm_80")["rules"], Value::Array(Vec::new()));
        assert_eq!(cell(&matrix, "sm_37")["verdict"], verdict_on_k80);
    }
}

#[test]
fn ptx_with_no_symbols_sets_no_floor() {
    let matrix = kcheck("matrix support/libhost-unit.so").json();
    assert_eq!(cell(&matrix, "sm_80")["runtime"]["oldest"], "13.0");
}

#[test]
fn probes_and_helpers_are_not_support() {
    let document = kcheck("matrix support/libprobe.so").json();
    assert_eq!(cell(&document, "sm_61"), Value::Null);
    assert_eq!(cell(&document, "sm_80")["runtime"]["oldest"], "11.0");
}

#[test]
fn the_matrix_gives_a_share_unless_an_exception_covers_the_rest() {
    kcheck("matrix amd/libpartial.so")
        .run()
        .says(&["50% of kernels"]);

    let folder = Folder::new();
    let config = folder.write(
        "kcheck.toml",
        "[[exceptions]]\nrule = \"partial-coverage\"\nreason = \"chosen at run time\"",
    );
    let matrix = kcheck("matrix amd/libpartial.so --config")
        .arg(config)
        .run();
    matrix.says(&["gfx1100  native"]).omits(&["of kernels"]);
}

#[test]
fn the_matrix_agrees_with_check_in_every_cell() {
    let mut inputs = [
        files_in("fixtures/amd"),
        files_in("fixtures/nvidia"),
        files_in("fixtures/support"),
    ]
    .concat();
    inputs.retain(|path| {
        path.extension()
            .is_some_and(|ending| ending == "so" || ending == "fatbin" || ending == "ptx")
    });
    // It has no code of its own, and so no matrix.
    inputs.retain(|path| !path.ends_with("libopens.so"));
    inputs.push(fixture("libraries/toolkits"));

    inputs.par_iter().for_each(|input| {
        let matrix = kcheck("matrix").arg(input).json();
        let mut cells = items(&matrix["packages"][0]["verdicts"]).to_vec();
        cells.sort_by_key(|cell| cell["runtime"].to_string());

        for alike in cells.chunk_by(|one, other| one["runtime"] == other["runtime"]) {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            let gpus = Vec::from_iter(alike.iter().map(|cell| text(&cell["gpu"]))).join(",");
            let flag = match &alike[0]["runtime"] {
                Value::Null => String::new(),
                range => format!(
                    "--runtime {}-{}",
                    text(&range["platform"]),
                    text(&range["oldest"])
                ),
            };
            let check = kcheck(&format!("check --gpu {gpus} {flag}"))
                .arg(input)
                .json();
            for own in alike {
                let checked = cell(&check, &text(&own["gpu"]));
                assert_eq!(
                    own["verdict"],
                    checked["verdict"],
                    "{} {own}",
                    input.display()
                );
            }
        }
    });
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
