//! The commands give one answer, on every fixture and GPU.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Folder, column, files_in, fixture, items, kcheck};

/// Every kind of choice: native, compatible, generic and compiled code, settings and stand-ins.
const GPUS: &str = "gfx906,gfx90a,gfx90a:xnack+,gfx90a:xnack-,gfx942,gfx1030,gfx1100,gfx1151,\
    sm_80,sm_86,sm_87,sm_89,sm_90,sm_100,sm_103,sm_120";
const RUNTIMES: &str = "rocm-7.2,cuda-13.2";

/// The fixtures that a runtime could be given.
fn inputs() -> Vec<PathBuf> {
    let mut inputs = [files_in("fixtures/amd"), files_in("fixtures/nvidia")].concat();
    inputs.retain(|path| {
        let ending = path.extension().unwrap_or_default();
        ["so", "hipfb", "hsaco", "fatbin", "cubin", "ptx"]
            .iter()
            .any(|known| ending == *known)
    });
    inputs
}

/// Each input, with what `check` says of it for all the GPUs.
static CHECKED: LazyLock<Vec<(PathBuf, Value)>> = LazyLock::new(|| {
    let check = |input: PathBuf| {
        let check = kcheck(&format!("check --gpu {GPUS} --runtime {RUNTIMES}"));
        let document = check.arg(&input).json();
        (input, document)
    };
    inputs().into_par_iter().map(check).collect()
});

/// The rules that find that `gpu` has no code, or less than it should.
fn lacks(document: &Value, gpu: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for finding in items(&document["findings"]) {
        let rule = finding["rule"].as_str().unwrap();
        let is_of_coverage = ["isa-mismatch", "partial-coverage"].contains(&rule);
        if is_of_coverage && finding["gpu"] == gpu && finding["level"] != "note" {
            found.insert(rule.to_owned());
        }
    }
    found
}

#[test]
fn a_quick_check_finds_the_same_code_for_each_gpu() {
    CHECKED.par_iter().for_each(|(input, whole)| {
        // With few GPUs at a time, a quick scan has images to leave out.
        for gpus in ["gfx90a,sm_87", "gfx90a:xnack-,sm_89", "gfx1151,sm_103"] {
            let quick = kcheck(&format!("check --quick --gpu {gpus} --runtime {RUNTIMES}"));
            let quick = quick.arg(input).json();
            for gpu in gpus.split(',') {
                assert_eq!(
                    lacks(&quick, gpu),
                    lacks(whole, gpu),
                    "{} on {gpu}",
                    input.display()
                );
            }
        }
    });
}

#[test]
fn a_quick_check_reads_the_code_of_a_stand_in() {
    let document =
        kcheck("check nvidia/libhealthy.so --quick --gpu sm_87 --runtime cuda-13.2").json();
    let mut targets = items(&document["targets"]).iter();
    let sm80 = targets.find(|row| row["target"] == "sm_80").unwrap();
    assert_ne!(sm80["kernels"], 0);
}

#[test]
fn size_keeps_the_code_of_each_gpu_that_check_finds_code_for() {
    CHECKED.par_iter().for_each(|(input, check)| {
        let is_sound = !column(&check["findings"], "rule")
            .iter()
            .any(|rule| ["malformed", "unsupported", "no-device-code"].contains(rule));
        if !is_sound {
            return;
        }
        let size = kcheck(&format!("size --keep {GPUS}"))
            .arg(input)
            .run()
            .exits(0);
        for gpu in GPUS.split(',') {
            let keeps_none = size.stderr.contains(&format!("no code for {gpu},"));
            let has_none = lacks(check, gpu).contains("isa-mismatch");
            assert_eq!(keeps_none, has_none, "{} on {gpu}", input.display());
        }
    });
}

#[test]
fn size_keeps_both_images_while_a_setting_is_open() {
    let saving = |gpu: &str| {
        let document = kcheck(&format!("size amd/libxnack-both.so --keep {gpu}")).json();
        let mut savings = items(&document["savings"]).iter();
        savings.find(|saving| saving["kind"] == "keep").unwrap()["stored"].clone()
    };
    assert_eq!(saving("gfx90a"), 0);
    assert_ne!(saving("gfx90a:xnack-"), 0);
}

#[test]
fn a_harmless_rename_changes_no_verdict() {
    let verdicts = |names: [&str; 2], inputs: &[PathBuf]| {
        let folder = Folder::new();
        for (name, input) in names.iter().zip(inputs) {
            folder.write(name, std::fs::read(input).unwrap());
        }
        kcheck(&format!("check . --gpu {GPUS}"))
            .inside(&folder)
            .json()["verdicts"]
            .clone()
    };

    let names = [
        ["libhash_sm3.so", "libhash_sm4.so"],
        ["game.x86_64", "notes.txt"],
        ["gfx1/ops", "gfx2/ops"],
        ["libfft_cu32.so", "libfft_cu64.so"],
        ["compute_1.bin", "compute_2.bin"],
    ];
    inputs()
        .par_chunks_exact(2)
        .enumerate()
        .for_each(|(index, pair)| {
            let renamed = names[index % names.len()];
            assert_eq!(
                verdicts(renamed, pair),
                verdicts(["one", "two"], pair),
                "{pair:?} as {renamed:?}"
            );
        });
}

#[test]
fn a_quick_check_finds_what_a_full_one_finds_for_that_gpu() {
    let faults = |folder: &str, flags: &str| {
        let document = kcheck(&format!("check {flags}"))
            .arg(fixture(folder))
            .json();
        let mut faults = BTreeSet::new();
        for finding in items(&document["findings"]) {
            if finding["level"] != "note" && !finding["gpu"].is_null() {
                faults.insert(format!("{} in {}", finding["case"], finding["locations"]));
            }
        }
        faults
    };
    for (folder, gpu) in [("amd", "gfx1100"), ("amd", "gfx1201"), ("nvidia", "sm_90")] {
        let full = faults(folder, &format!("--gpu {gpu}"));
        assert!(!full.is_empty());
        assert_eq!(faults(folder, &format!("--gpu {gpu} --quick")), full);
    }
}
