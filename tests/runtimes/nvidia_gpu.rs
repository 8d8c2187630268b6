//! `load` on a physical NVIDIA GPU, whichever it is.

use crate::differential::{Pair, expect_agreement};
use crate::support::{fixture, kcheck, under};

/// The flags that name the first GPU and its driver.
fn local() -> String {
    let document = under(&[] as &[&str], "devices").json();
    let gpu = document["devices"][0]["target"]
        .as_str()
        .expect("there is a GPU");
    format!(
        "--gpu {gpu} --runtime cuda-{}",
        document["runtimes"][0]["oldest"].as_str().unwrap()
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn check_and_load_agree_on_every_module() {
    let names = std::fs::read_dir(fixture("nvidia"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let modules = names.filter(|name| {
        [".cubin", ".fatbin", ".ptx"]
            .iter()
            .any(|ending| name.ends_with(ending))
    });
    // A program asks nothing of an empty one.
    let modules = modules.filter(|name| name != "empty.fatbin");
    let local = local();
    let pair = |name: String| Pair {
        check: format!("check nvidia/{name} {local}"),
        load: kcheck(&format!("load nvidia/{name} --force --device 0")),
    };
    expect_agreement(
        modules
            .chain(["libhealthy.so", "libpartial.so", "librdc.so"].map(String::from))
            .map(pair)
            .collect(),
        33,
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_refusal_has_the_drivers_name_number_and_log() {
    let run = kcheck("load nvidia/undefined.ptx").run().exits(1);
    run.says(&[
        "CUDA_ERROR_INVALID_PTX (218)",
        "Unresolved extern function",
        "see undefined-symbol",
    ]);
}
