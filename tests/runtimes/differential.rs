//! What `check` predicts is what the real loader does.

use rayon::prelude::*;
use serde_json::Value;

use crate::simulated::{HIP_VERSIONS, on_amd, on_current_intel, on_intel};
use crate::support::{Kcheck, files_in, items, kcheck};

const AMD_GPUS: [&str; 4] = [
    "gfx90a:sramecc+:xnack-",
    "gfx90a:sramecc+:xnack+",
    "gfx906:sramecc+:xnack-",
    "gfx1030",
];
const MODULES: &str = "add.hsaco add-v2.hsaco add-v3.hsaco add-v5.hsaco add-v6.hsaco stripped.hsaco unlinked.o \
    undefined.hsaco undefined-unused.hsaco add.hipfb add-ccob1.hipfb add-ccob2.hipfb add-ccob3.hipfb \
    add-zlib.hipfb mislabelled.hipfb future-gpu.hipfb siblings/add-gfx1030.hsaco libv3.so libv4.so libxnack-on.so \
    libxnack-both.so libgeneric.so libpartial.so";
/// Libraries that are opened together are joined by a comma.
const HOSTS: &str = "libv4.so libvariables.so libinline-once.so libinline-twice.so libweak-a.so,libweak-b.so \
    libmissing-kernel.so libempty-gfx1100.so libpartial.so libccob2.so libccob3.so libnew-driver-rdc-19.so \
    libnew-driver-rdc-22.so";
const INTEL: &str = "spirv/ok.spv spirv/vars.spv spirv/builtin.spv spirv/named.spv spirv/renamed.spv \
    spirv/two-entries.spv spirv/linkage-name.spv spirv/linkage-same.spv spirv/glcompute.spv spirv/import.spv \
    spirv/dead-import.spv \
    spirv/incident5.spv spirv/name-65535.spv intel/tgllp.zebin intel/dg2.zebin intel/dg2-ir.zebin intel/fat.ar \
    intel/fat-tokens-ir.ar intel/tgllp-tokens.bin intel/libsycl-lld.so";

pub struct Pair {
    pub check: String,
    pub load: Kcheck,
}

fn has(document: &Value, is_wanted: impl Fn(&str, &str) -> bool) -> bool {
    items(&document["findings"]).iter().any(|found| {
        is_wanted(
            found["rule"].as_str().unwrap(),
            found["level"].as_str().unwrap(),
        )
    })
}

/// `expected` is the number that `docs/evidence.md` gives.
pub fn expect_agreement(pairs: Vec<Pair>, expected: usize) {
    assert_eq!(pairs.len(), expected);
    let compare = |Pair { check, load }| {
        // Copies that differ load well; it is the result that is wrong.
        let is_predicted = has(&kcheck(&check).json(), |rule, level| {
            level != "note" && rule != "duplicate-symbol"
        });
        let run = load.arg("--format=json").arg("--timeout=20").run();
        let load = &run.json()["load"];
        let has_failed = has(&run.json(), |rule, _| {
            ["load-failed", "kernel-dropped"].contains(&rule)
        });
        assert!(
            has_failed || load["resolved"] != 0,
            "nothing was tried: {run}"
        );
        (
            has_failed,
            (is_predicted != has_failed).then(|| {
                format!(
                    "{check}: predicted {is_predicted}, got {}\n",
                    run.json()["findings"]
                )
            }),
        )
    };
    let (failures, disagreements): (Vec<bool>, Vec<_>) = pairs.into_par_iter().map(compare).unzip();
    println!(
        "{expected} cases, of which {} fail to load",
        failures.iter().filter(|&&has_failed| has_failed).count()
    );
    let disagreements: String = disagreements.into_iter().flatten().collect();
    assert!(disagreements.is_empty(), "{disagreements}");
}

/// HIP 5.2 does not start on a gfx1100.
fn amd_pairs(inputs: &str, gpus: &[&str], mode: &str) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for hip in HIP_VERSIONS {
        for gpu in gpus
            .iter()
            .filter(|&&gpu| (hip, gpu) != ("5.2.3", "gfx1100"))
        {
            for input in inputs.split_whitespace() {
                let paths = format!("amd/{}", input.replace(',', " amd/"));
                let check = format!("check {paths} --gpu {gpu} --runtime rocm-{hip}");
                pairs.push(Pair {
                    check,
                    load: on_amd(gpu, hip, &format!("load {paths} {mode}")),
                });
            }
        }
    }
    pairs
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hip_modules() {
    expect_agreement(amd_pairs(MODULES, &AMD_GPUS, "--force"), 644);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hip_host_libraries() {
    expect_agreement(amd_pairs(HOSTS, &[AMD_GPUS[0], "gfx1100"], "--host"), 156);
}

#[test]
#[ignore = "needs Intel's driver"]
fn intel_modules() {
    let pairs = INTEL.split_whitespace().flat_map(|input| {
        ["level-zero", "opencl"].map(|backend| Pair {
            check: format!("check {input} --gpu tgllp"),
            load: on_intel(&format!("load {input} --force --backend {backend}")),
        })
    });
    expect_agreement(pairs.collect(), 40);
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hip_bundles_with_generic_targets_or_a_long_table() {
    let inputs = "../runtimes/long-table.hipfb ../runtimes/late-entry.hipfb \
        ../runtimes/gfx9-generic.hipfb \
        ../runtimes/gfx9-generic.hsaco ../runtimes/gfx11-generic.hipfb";
    let gpus = [AMD_GPUS[0], AMD_GPUS[2], "gfx1100"];
    expect_agreement(amd_pairs(inputs, &gpus, "--force"), 100);
}

#[test]
#[ignore = "needs Intel's driver 26.27"]
fn intel_modules_on_current_products() {
    let mut inputs = Vec::from_iter(INTEL.split_whitespace().map(String::from));
    for path in files_in("fixtures/needs") {
        inputs.push(format!("needs/{}", path.file_name().unwrap().display()));
    }
    // SYCL's runtime passes over the variants that a GPU cannot take, and `--force` would not.
    inputs.retain(|input| !input.starts_with("needs/libsycl"));

    let mut pairs = Vec::new();
    for product in ["tgllp", "dg2", "pvc", "mtl-h", "lnl-m", "bmg"] {
        // The name alone stands for several chips, of which the driver simulates this one.
        let gpu = if product == "dg2" {
            "dg2-g10-c0"
        } else {
            product
        };
        for input in &inputs {
            pairs.push(Pair {
                check: format!("check {input} --gpu {gpu} --runtime intel-26.27"),
                load: on_current_intel(
                    product,
                    &format!("load {input} --force --backend level-zero"),
                ),
            });
        }
    }
    expect_agreement(pairs, 540);
}
