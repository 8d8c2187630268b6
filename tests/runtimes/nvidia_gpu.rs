//! `load` on a physical NVIDIA GPU, whichever it is.

use crate::differential::{Pair, expect_agreement};
use crate::support::{Folder, files_in, kcheck, under};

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

/// The names of the fixtures that the driver takes as they are.
fn modules() -> Vec<String> {
    let mut names = Vec::new();
    for path in files_in("fixtures/nvidia") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let endings = [".cubin", ".fatbin", ".ptx"];
        // A program asks nothing of an empty one.
        if endings.iter().any(|ending| name.ends_with(ending)) && name != "empty.fatbin" {
            names.push(name.to_owned());
        }
    }
    names
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn check_and_load_agree_on_every_module() {
    let local = local();
    let pair = |name: String| Pair {
        check: format!("check nvidia/{name} {local}"),
        load: kcheck(&format!("load nvidia/{name} --force --device 0")),
    };
    expect_agreement(
        modules()
            .into_iter()
            .chain(["libhealthy.so", "libpartial.so", "librdc.so"].map(String::from))
            .map(pair)
            .collect(),
        33,
    );
}

/// The PTX beside each unlinked cubin, and that of the source file with only host code, is of the
/// newest toolkit.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn check_and_load_agree_on_what_a_program_never_gets() {
    let local = local();
    let pair = |name: &str| Pair {
        check: format!("check support/{name} {local}"),
        load: kcheck(&format!("load support/{name} --force --device 0")),
    };
    let names = [
        "unlinked.fatbin",
        "unlinked-plain.fatbin",
        "libhost-unit.so",
    ];
    expect_agreement(names.map(pair).into(), 3);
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

/// Helpers load eagerly, and the driver then names other causes for some failures.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn several_workers_find_what_one_does() {
    let folder = Folder::new();
    for name in modules().into_iter().chain(["rdc.o".into()]) {
        for copy in 0..100 {
            folder.copy(&format!("nvidia/{name}"), format!("lib/{copy}/{name}"));
        }
    }

    let [alone, shared] = ["1", "4"].map(|threads| {
        kcheck("load lib --force --device 0")
            .env("RAYON_NUM_THREADS", threads)
            .inside(&folder)
            .json()
    });
    assert!(alone["load"]["resolved"].as_u64() > Some(0));
    assert!(alone["load"]["failed"].as_u64() > Some(0));
    assert!(alone == shared);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn letting_the_driver_compile_ptx_again() {
    let load = || kcheck("load nvidia/compute80.ptx").env("CUDA_CACHE_DISABLE", "1");
    let failed = load().env("CUDA_DISABLE_PTX_JIT", "1").run().exits(1);
    let explained = kcheck("explain").arg(&failed.stdout).run();
    explained.says(&["unset CUDA_DISABLE_PTX_JIT"]);
    load().env_remove("CUDA_DISABLE_PTX_JIT").run().exits(0);
}
