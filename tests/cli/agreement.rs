//! The commands give one answer, on every fixture and GPU.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Folder, bytes_of, column, files_in, fixture, items, kcheck};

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
    inputs().par_iter().for_each(|input| {
        let check = |flags: &str| {
            kcheck(&format!("check --runtime {RUNTIMES} {flags}"))
                .arg(input)
                .json()
        };
        let whole = check(&format!("--gpu {GPUS}"));
        // With few GPUs at a time, a quick scan has images to leave out.
        for gpus in ["gfx90a,sm_87", "gfx90a:xnack-,sm_89", "gfx1151,sm_103"] {
            let quick = check(&format!("--quick --gpu {gpus}"));
            for gpu in gpus.split(',') {
                assert_eq!(
                    lacks(&quick, gpu),
                    lacks(&whole, gpu),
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
    inputs().par_iter().for_each(|input| {
        let check = kcheck(&format!("check --gpu {GPUS} --runtime {RUNTIMES}"))
            .arg(input)
            .json();
        let size = kcheck(&format!("size --keep {GPUS}")).arg(input).run();
        let is_sound = !column(&check["findings"], "rule")
            .iter()
            .any(|rule| ["malformed", "unsupported", "no-device-code"].contains(rule));
        for gpu in GPUS.split(',').filter(|_| is_sound) {
            let keeps_none = size.stderr.contains(&format!("no code for {gpu},"));
            let has_none = lacks(&check, gpu).contains("isa-mismatch");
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
fn a_pass_that_rests_on_a_sibling_says_so() {
    let folder = Folder::new();
    folder.copy("nvidia/sm80.cubin", "add_sm80.cubin");
    folder.copy("nvidia/sm90.cubin", "add_sm90.cubin");
    let check = kcheck("check . --gpu sm_90 --strict").inside(&folder).run();
    check.exits(0).says(&[
        "add_sm80.cubin",
        "sibling file",
        "differ only in the name of a target",
    ]);
}

#[test]
fn a_folder_of_cubins_is_a_choice_only_if_no_gpu_has_every_kernel() {
    let status = |names: &[(&str, &str)]| {
        let folder = Folder::new();
        for (gpu, name) in names {
            folder.write(name, bytes_of(&format!("nvidia/{gpu}.cubin")));
        }
        kcheck("check . --gpu sm_80,sm_90")
            .inside(&folder)
            .run()
            .status
    };
    assert_eq!(
        status(&[
            ("sm80", "attendSm80Tile64.cubin"),
            ("sm90", "attendSm90Tile128.cubin")
        ]),
        0
    );
    assert_eq!(
        status(&[
            ("sm80", "addSm80.cubin"),
            ("sm90", "addSm90.cubin"),
            ("sm90", "mulSm90.cubin")
        ]),
        1
    );
    assert_eq!(
        status(&[("sm80", "attend64.cubin"), ("sm90", "attend128.cubin")]),
        1
    );
}

#[test]
fn one_build_option_serves_all_the_gpus() {
    let check = kcheck("check --gpu dg2,pvc")
        .arg(fixture("intel/tgllp.zebin"))
        .run();
    check.exits(1).says(&["ocloc's -device dg2,pvc"]);
}
