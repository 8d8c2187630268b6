//! GPUs as people name them, and as their tools print them. The pastes are written from the tools'
//! formats.

use crate::support::{Folder, Kcheck, column, items, kcheck};

/// The GPUs, and then the runtimes.
fn taken(command: Kcheck) -> String {
    let document = command.json();
    let mut words: Vec<String> = column(&document["devices"], "target")
        .into_iter()
        .map(String::from)
        .collect();
    for runtime in items(&document["runtimes"]) {
        words.push(format!(
            "{}-{}",
            runtime["platform"].as_str().unwrap(),
            runtime["oldest"].as_str().unwrap()
        ));
    }
    words.join(" ")
}

#[test]
fn a_paste_with_only_a_version_says_what_is_missing() {
    let folder = Folder::new();
    let header = "NVIDIA-SMI 550.163.01   Driver Version: 550.163.01   CUDA Version: 12.4";
    kcheck("check nvidia/sm90.cubin --system")
        .arg(folder.write("header.txt", header))
        .run()
        .exits(2)
        .says(&["header.txt", "only a version"]);
}

#[test]
fn an_unknown_gpu_in_a_list_is_not_passed_over() {
    let folder = Folder::new();
    kcheck("devices --system")
        .arg(folder.write("list.csv", "name\nNVIDIA H100 PCIe\nNVIDIA Z9000\n"))
        .run()
        .exits(2)
        .says(&["NVIDIA Z9000", "--gpu"]);
}

#[test]
fn a_number_under_another_heading_is_no_compute_capability() {
    let folder = Folder::new();
    let devices = |text| kcheck("devices --system").arg(folder.write("list.csv", text));
    assert_eq!(taken(devices("name, compute_cap\nGRID Z1, 7.5\n")), "sm_75");
    let other = devices("name, version\nsome-package, 7.5\n").run();
    other.exits(2).says(&["lists no GPU"]);
}

#[test]
fn products_and_the_lists_of_build_systems_name_gpus() {
    for (name, expected) in [
        (
            "MI300X, RX 7900 XTX,H100,Arc A770",
            "gfx942 gfx1100 sm_90 acm-g10",
        ),
        (
            "AMD Instinct MI300X;AMD Radeon PRO W7900;7900xtx",
            "gfx942 gfx1100 gfx1100",
        ),
        (
            "NVIDIA GeForce RTX 4070 Ti SUPER,NVIDIA A100-SXM4-80GB,4090",
            "sm_89 sm_80 sm_89",
        ),
        ("Intel(R) Arc(TM) B580 Graphics", "bmg-g21"),
        ("gfx90a;gfx1100 gfx1201", "gfx90a gfx1100 gfx1201"),
        ("8.0 8.6+PTX 9.0a;12.0", "sm_80 sm_86 sm_90 sm_120"),
        ("89-real;90a-virtual;sm75", "sm_89 sm_90 sm_75"),
    ] {
        assert_eq!(taken(kcheck("devices --gpu").arg(name)), expected);
    }
}

#[test]
fn a_wrong_name_gets_the_nearest_right_ones() {
    for (name, nearest) in [
        ("RX 7900 XTZ", "RX 7900 XTX"),
        ("MI30X", "MI300X"),
        ("gfx11OO", "gfx1100"),
    ] {
        kcheck("devices --gpu")
            .arg(name)
            .run()
            .exits(2)
            .says(&[nearest]);
    }
    kcheck("devices --gpu")
        .arg("Quadro RTX 6000")
        .run()
        .exits(2);
    kcheck("devices --gpu 11.0.0")
        .run()
        .exits(0)
        .says(&["HSA_OVERRIDE_GFX_VERSION", "gfx1100"]);
}

#[test]
fn runtimes_go_by_their_drivers_and_their_tags_too() {
    for (name, expected) in [
        ("cu124", "cuda-12.4"),
        ("driver-550", "cuda-12.4"),
        ("535.183.01", "cuda-12.2"),
        ("rocm6.2", "rocm-6.2"),
        ("hip-7.16", "rocm-10.0"),
    ] {
        assert_eq!(taken(kcheck("devices --runtime").arg(name)), expected);
    }
    for name in ["12.4", "cuda-12", "rocm-6.2x"] {
        kcheck("devices --runtime").arg(name).run().exits(2);
    }
}

#[test]
fn each_kind_of_paste_reads_the_same_however_it_was_saved() {
    for (name, expected) in [
        ("nvidia-smi", "sm_90 sm_89 cuda-12.4"),
        ("nvidia-smi-list", "sm_80"),
        ("nvidia-smi-csv", "sm_90 sm_75 sm_80 cuda-12.2"),
        ("nvidia-smi-no-header", "sm_75 sm_70"),
        ("amd-smi", "gfx942 rocm-7.0"),
        ("amd-smi-static", "gfx1100"),
        ("clinfo", "acm-g10 gfx90a:sramecc+:xnack- intel-26.27"),
        ("collect-env-cuda", "sm_90 sm_90 cuda-12.4"),
        ("collect-env-rocm", "gfx942:sramecc+:xnack- rocm-6.2"),
        ("llama", "gfx1201 gfx1103"),
        ("ollama", "sm_89 gfx1030 cuda-12.6"),
        ("retyped", "gfx90a:sramecc+:xnack+"),
    ] {
        let paste = std::fs::read_to_string(format!("tests/pastes/{name}.txt")).unwrap();
        let each_line = |change: fn(&str) -> String| paste.lines().map(change).collect::<String>();
        for text in [
            paste.clone(),
            paste.replace('\n', "\r\n"),
            paste.to_uppercase(),
            paste.to_lowercase(),
            each_line(|line| format!("{}\n\n", line.trim())),
            each_line(|line| format!("> {line}\n")),
            format!("Here is the output that you asked for:\n\n```\n{paste}```\n"),
        ] {
            let folder = Folder::new();
            assert_eq!(
                taken(kcheck("devices --system").arg(folder.write("paste", &text))),
                expected,
                "{text}"
            );
        }
    }
}

#[test]
fn kcheck_says_what_it_took_from_a_paste() {
    kcheck("check nvidia/sm90.cubin --system ../tests/pastes/collect-env-cuda.txt")
        .run()
        .says(&["from the pasted collect_env: sm_90 (NVIDIA H100 PCIe), CUDA 12.4 (driver 550)"]);
}
