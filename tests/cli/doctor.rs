//! `doctor` and the detection of GPUs, on mock machines and mock libraries.

use crate::support::{Folder, Kcheck, bytes_of, column, mocks, scripted, under};

const NVIDIA: &str = "$MACHINE=nvidia LD_LIBRARY_PATH=$MOCKS";

/// A machine with these files, and no tools.
fn machine(files: &[(&str, &str)]) -> Folder {
    let root = Folder::new();
    for (path, text) in files {
        root.write(path, text);
    }
    root
}

fn on(root: &Folder, line: &str) -> Kcheck {
    let command = under(&[] as &[&str], line).env("PATH", "");
    command.env("KCHECK_SYSROOT", root.path(""))
}

fn nvidia_machine(device_id: &str, driver: &str) -> Folder {
    let card = "sys/bus/pci/devices/gpu";
    machine(&[
        (&format!("{card}/vendor"), "0x10de"),
        (&format!("{card}/class"), "0x030200"),
        (&format!("{card}/device"), device_id),
        (
            "proc/driver/nvidia/version",
            &format!("NVRM version: {driver}"),
        ),
        (
            "proc/driver/nvidia/gpus/gpu/information",
            "Model: \t A card\n",
        ),
        ("dev/nvidiactl", ""),
    ])
}

fn gpus(command: Kcheck) -> String {
    column(&command.run().json()["devices"], "target").join(" ")
}

fn mock(name: &str) -> Vec<u8> {
    std::fs::read(mocks().join(name)).unwrap()
}

#[test]
fn a_machine_passes_once_each_gpu_has_loaded_a_kernel() {
    let says = [
        "Mock H100",
        "CUDA 12.4",
        "loads on 2 GPUs",
        "compiles for 1 GPU",
        "passed: no findings",
    ];
    scripted(&format!("{NVIDIA} doctor"))
        .run()
        .exits(0)
        .says(&says);
}

#[test]
fn a_library_that_fails_at_any_step_fails_the_machine() {
    for (fault, words) in [
        ("busy", "cannot open sm_90"),
        ("no-jit", "libnvidia-ptxjitcompiler"),
    ] {
        let run = scripted(&format!("{NVIDIA} MOCK_FAULT={fault} doctor")).run();
        run.exits(1).says(&[words]);
    }
}

#[test]
fn a_gpu_that_no_library_has_tried_does_not_pass() {
    scripted("$MACHINE=gfx1103 HSA_OVERRIDE_GFX_VERSION=11.0.2 LD_LIBRARY_PATH=programs/lib:programs/old-runtime doctor")
        .run()
        .exits(0)
        .says(&["the chip is a gfx1103", "runtime: ROCm 6.3", "libamdhip64.so.5.7.31921", "no kernel was loaded"])
        .omits(&["passed"]);
}

#[test]
fn doctor_takes_the_flags_of_a_gate() {
    let untried = "$MACHINE=gfx1103 LD_LIBRARY_PATH=programs/lib doctor";
    let status = |line: String| scripted(&line).run().status;
    assert_eq!(status(untried.into()), 0);
    assert_eq!(status(format!("{untried} --strict")), 1);
    assert_eq!(status(format!("{NVIDIA} doctor --strict")), 0);

    let no_jit = format!("{NVIDIA} CUDA_DISABLE_PTX_JIT=1 doctor");
    assert_eq!(status(no_jit.clone()), 0);
    assert_eq!(status(format!("{no_jit} --deny warnings")), 1);
}

#[test]
fn a_hidden_libcuda_that_works_is_the_fix_for_one_that_does_not() {
    let root = nvidia_machine("0x2330", "550.144.03");
    root.write("empty/libcuda.so.1", "");
    root.write("sound/libcuda.so.1", mock("libcuda.so"));
    root.write("stubs/libcuda.so.1", mock("libcuda.so"));
    let first = |folder: &str| {
        let path = format!("{0}/{folder}:{0}/sound", root.path("").display());
        on(&root, "doctor").env("LD_LIBRARY_PATH", &path)
    };
    first("empty")
        .run()
        .exits(1)
        .says(&["is empty or damaged", "/empty"]);
    first("stubs")
        .env("MOCK_FAULT", "mismatch")
        .run()
        .exits(1)
        .says(&["stub"]);
    first("absent").run().exits(0).says(&["passed"]);
}

#[test]
fn a_copy_of_the_stub_is_known_in_any_folder() {
    let root = nvidia_machine("0x2330", "550.144.03");
    root.write("stub.c", "int cuInit(unsigned flags) { return 34; }");
    root.shell("mkdir lib; cc -shared -nostdlib stub.c -o lib/libcuda.so.1");
    on(&root, "doctor")
        .env("LD_LIBRARY_PATH", root.path("lib").to_str().unwrap())
        .run()
        .exits(1)
        .says(&["is the toolkit's stub", "CUDA_ERROR_STUB_LIBRARY (34)"]);
}

#[test]
fn a_stale_libcuda_is_the_cause_and_not_the_code_that_is_too_new_for_it() {
    let root = nvidia_machine("0x2330", "580.178.04");
    root.write("old/libcuda.so.550.144.03", mock("libcuda.so"));
    root.write(
        "app.c",
        r#"#include <stdio.h>
        __asm__(".section .nv_fatbin,\"a\"; .incbin \"code\"; .text");
        int main() { return fputs("CUDA driver version is insufficient", stderr), 1; }"#,
    );
    root.copy("nvidia/sm90.fatbin", "code");
    root.shell("cc app.c -o app; ln -s libcuda.so.550.144.03 old/libcuda.so.1");
    let run = |root: &Folder| {
        let command = on(root, "run -- ./app").env("LD_LIBRARY_PATH", "old");
        command.inside(root).run().exits(1)
    };
    run(&root)
        .says(&["the cause is gpu-unavailable", "is of 550.144.03"])
        .omits(&["upgrade the driver"]);

    root.write("proc/driver/nvidia/version", "NVRM version: 550.144.03");
    run(&root).says(&["the cause is runtime-too-old"]);
}

#[test]
fn a_libcuda_that_is_older_than_the_driver_is_a_fault_even_in_compat() {
    let root = nvidia_machine("0x2330", "570.86.15");
    let old = "compat/libcuda.so.550.144.03";
    root.write(
        old,
        bytes_of("runtimes/driver-550.144.03/libcuda.so.550.144.03"),
    );
    root.shell(&format!("ln -s ../{old} compat/libcuda.so.1"));
    let path = format!(
        "{}/compat:runtimes/driver-570.86.15",
        root.path("").display()
    );
    on(&root, "doctor")
        .env("LD_LIBRARY_PATH", &path)
        .run()
        .exits(1)
        .says(&["is of 550.144.03", "export LD_LIBRARY_PATH="]);
}

#[test]
fn the_libraries_of_the_python_environment_are_tried_too() {
    let root = nvidia_machine("0x2330", "550.144.03");
    let packages = "env/lib/python3.12/site-packages";
    root.write(
        format!("{packages}/nvidia/cu13/lib/libcudart.so.13"),
        mock("libcuda.so"),
    );
    let doctor = || {
        on(&root, "doctor")
            .env("LD_LIBRARY_PATH", mocks())
            .env("VIRTUAL_ENV", root.path("env"))
    };
    doctor().run().exits(0).says(&["cudart"]);
    let run = doctor().env("MOCK_FAULT", "old-driver").run();
    run.exits(1)
        .says(&["cudart does not start", "Python environment"]);
}

#[test]
fn gpus_are_found_without_nvidia_smi() {
    assert_eq!(
        gpus(on(
            &nvidia_machine("0x20b0", "580.95.05"),
            "devices --format json"
        )),
        "sm_80"
    );
    let jetson = machine(&[
        (
            "proc/device-tree/compatible",
            "nvidia,p3737-0000\0nvidia,tegra234\0",
        ),
        ("dev/nvhost-gpu", ""),
    ]);
    assert_eq!(gpus(on(&jetson, "devices --format json")), "sm_87");
}

#[test]
fn a_driver_that_has_dropped_the_gpu_is_named() {
    let run = on(&nvidia_machine("0x1b80", "590.48.01"), "doctor").run();
    run.exits(1).says(&["does not run an sm_61", "367 to 580"]);
}

#[test]
fn a_malformed_override_gets_the_value_that_was_meant() {
    for value in ["11.0", "gfx1100", "\"11.0.0\"", "1100"] {
        scripted("$MACHINE=gfx1103 LD_LIBRARY_PATH=programs/lib doctor")
            .env("HSA_OVERRIDE_GFX_VERSION", value)
            .run()
            .exits(1)
            .says(&["export HSA_OVERRIDE_GFX_VERSION=11.0.0"]);
    }
}

#[test]
fn each_runtime_reads_its_list_of_gpus_in_its_own_way() {
    let amd = machine(&[
        (
            "sys/class/kfd/kfd/topology/nodes/1/properties",
            "gfx_target_version 110000",
        ),
        (
            "sys/class/kfd/kfd/topology/nodes/2/properties",
            "gfx_target_version 110002",
        ),
        ("dev/kfd", ""),
    ]);
    for (name, list, expected) in [
        ("HIP_VISIBLE_DEVICES", "1,0", "gfx1102 gfx1100"),
        ("HIP_VISIBLE_DEVICES", "0, 1", "gfx1100"),
        ("HIP_VISIBLE_DEVICES", "01", ""),
        ("HIP_VISIBLE_DEVICES", "MIG-1", ""),
        ("ROCR_VISIBLE_DEVICES", "0, 1", "gfx1100 gfx1102"),
        ("ROCR_VISIBLE_DEVICES", "1,1,0", "gfx1102"),
    ] {
        assert_eq!(
            gpus(on(&amd, "devices --format json").env(name, list)),
            expected,
            "{name}={list}"
        );
    }
}

#[test]
fn a_variable_that_forbids_or_forces_a_jit_changes_the_verdict() {
    let root = nvidia_machine("0x2330", "620.10");
    let check = |file: &str, variable| {
        let command = on(&root, &format!("check {file} --quick"));
        command
            .env("LD_LIBRARY_PATH", mocks())
            .env(variable, "1")
            .run()
    };
    for (file, variable) in [
        ("nvidia/sm80-ptx.fatbin", "CUDA_DISABLE_PTX_JIT"),
        ("nvidia/sm90.fatbin", "CUDA_FORCE_PTX_JIT"),
    ] {
        check(file, "OTHER").exits(0);
        check(file, variable)
            .exits(1)
            .says(&[&format!("unset {variable}")]);
    }
    check("nvidia/sm90.cubin", "CUDA_FORCE_PTX_JIT").exits(0);
}

#[test]
fn on_wsl_a_runtime_that_knows_only_linuxs_driver_is_named() {
    let root = machine(&[
        ("dev/dxg", ""),
        ("lib/libhsa-runtime64.so", "opens /dev/kfd"),
    ]);
    root.write("lib/libamdhip64.so", mock("hip.so"));
    on(&root, "doctor")
        .env("LD_LIBRARY_PATH", root.path("lib"))
        .env("MOCK_FAULT", "no-gpu")
        .run()
        .exits(1)
        .says(&["libhsa-runtime64.so", "WSL"]);
}
