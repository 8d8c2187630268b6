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
        (
            "NVIDIA RTX PRO 6000 Blackwell Server Edition,NVIDIA Thor",
            "sm_120 sm_110",
        ),
        (
            "AMD Radeon AI PRO R9700,Ryzen AI Max+ 395,MI355",
            "gfx1201 gfx1151 gfx950",
        ),
        ("Radeon 840M", "gfx1152 gfx1153"),
        (
            "intel_gpu_pvc,bmg-g21-b0,gfx1250-strict",
            "pvc bmg-g21 gfx1250-strict",
        ),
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
        .arg("RTX 6000")
        .run()
        .exits(2)
        .says(&["sm_75, sm_89, sm_120"]);
    kcheck("devices --gpu gfx1250:xnack+")
        .run()
        .exits(2)
        .says(&["has no xnack setting"]);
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
        ("driver-610", "cuda-13.3"),
        ("616.12", "cuda-13.4"),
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
        ("comfyui", "gfx1030 rocm-7.1"),
        ("hipinfo", "gfx1036 gfx1100"),
        ("lspci", "skl sm_86 gfx1031"),
        ("nvidia-smi-610", "sm_89 cuda-13.3"),
        ("sycl-ls", "acm-g10 acm-g10 intel-25.18"),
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
        .says(&["from the pasted text: sm_90 (NVIDIA H100 PCIe), CUDA 12.4 (driver 550)"]);
}

#[test]
fn any_text_gives_its_gpus_and_versions() {
    for (text, expected) in [
        (
            "It fails on my RTX 3050 a lot, with driver 552.22.",
            "sm_86 cuda-12.4",
        ),
        (
            "Device-1: NVIDIA TU117M [GeForce GTX 1650 Ti Mobile] driver: nvidia\n v: 515.65.01",
            "sm_75 cuda-11.7",
        ),
        (
            "name\tdriver_version\nTesla T4\t535.104.05",
            "sm_75 cuda-12.2",
        ),
        ("two H100 cards", "sm_90"),
        ("gfx000\ngfx1100\ngfx1036", "gfx1100 gfx1036"),
        ("gfx_target_version 110001", "gfx1101"),
        (
            "Card name: NVIDIA GeForce RTX 4070\nDriver Version: 32.0.15.6094",
            "sm_89 cuda-12.6",
        ),
        (
            "|   0  Orin (nvgpu)   N/A  | N/A   N/A |\nNVIDIA-SMI",
            "sm_87",
        ),
        (
            "renderer: AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 18)",
            "gfx1036",
        ),
        (
            "gpu: 0 = Radeon 8060S Graphics (RADV GFX1151)\ngpu: 1 = NVIDIA GeForce RTX 4070",
            "gfx1151 sm_89",
        ),
        ("OS: Arch\nCPU: AMD Ryzen 7 7840U", "gfx1103"),
        // A CPU's own GPU counts only where there is no other.
        (
            "CPU: AMD Ryzen 7 7840HS w/ Radeon 780M Graphics\nGPU: RTX 4060",
            "sm_89",
        ),
        // The targets of a build are no GPUs.
        (
            "RTX 5090 with CUDA capability sm_120 is not compatible.\nIt supports sm_80 sm_90.",
            "sm_120",
        ),
        (
            "gpu_type=gfx1103 supported_types=[gfx1030 gfx1100]",
            "gfx1103",
        ),
        (
            "PYTORCH_ROCM_ARCH=gfx90a\nopen lazy_gfx906.dat\nGPU: MI300X",
            "gfx942",
        ),
        // Nor is a toolkit's version the driver's, or one that is asked for the one that is there.
        (
            "GPU: A100\nCUDA version: 12.1\nrequires driver 570.26",
            "sm_80",
        ),
        // HIP makes up a compute capability.
        (
            "Device 0: AMD Radeon RX 7900 XTX, compute capability 11.0",
            "gfx1100",
        ),
    ] {
        let folder = Folder::new();
        let command = kcheck("devices --system").arg(folder.write("paste", text));
        assert_eq!(taken(command), expected, "{text}");
    }
}

#[test]
fn a_gpu_that_cannot_be_placed_is_named() {
    let folder = Folder::new();
    let run = |text, options| {
        let command = kcheck(&format!("devices {options} --system"));
        command.arg(folder.write("paste", text)).run()
    };
    let two = "GPU 0: AMD Instinct MI210\nGPU 1: AMD Radeon Graphics";
    run(two, "")
        .exits(2)
        .says(&["AMD Radeon Graphics", "--gpu"]);
    run(two, "--gpu gfx1036")
        .exits(0)
        .says(&["gfx90a", "gfx1036"]);
    run("GPU 0: Intel(R) UHD Graphics 630\nGPU 1: NVIDIA T4", "")
        .exits(0)
        .says(&["UHD Graphics 630", "sm_75"]);
    run("NVIDIA-SMI\n|  0  NVIDIA GeForce RTX 3050 ...  Off |", "")
        .exits(2)
        .says(&["sm_86, sm_89"]);
    run("It works on an RTX 4090.\nDevice 0: NVIDIA T4", "")
        .exits(0)
        .says(&["also speaks of sm_89"]);
}
