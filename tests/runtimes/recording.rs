//! The failed calls that `run` reports are those that the program saw, on every real runtime.

use rayon::prelude::*;

use crate::building::compile_openmp;
use crate::simulated::{HIP_VERSIONS, amd_launcher, on_current_intel, on_intel, vulkan_launcher};
use crate::support::recording::{caller, expect_every_way_to_be_seen, failed_calls, run_for_json};
use crate::support::{Folder, Kcheck, findings, on_this_machine, root, under};

/// The program prints each call with its status. Under `--format json` that goes to standard error.
#[track_caller]
fn expect_agreement(kcheck: Kcheck, cause: Option<&str>) {
    let run = kcheck.run();
    let is_failed_call = |line: &&str| {
        line.split_once(' ').is_some_and(|(name, status)| {
            let is_call = ["hip", "cu", "ze", "cl", "vk"]
                .iter()
                .any(|api| name.starts_with(api));
            is_call && status.parse::<i32>().is_ok_and(|status| status != 0)
        })
    };
    let mut seen = Vec::from_iter(run.stderr.lines().filter(is_failed_call));

    let document = run.json();
    let reported = failed_calls(&document);
    if !document["program"]["signal"].is_null() {
        // It died inside its last call, which has no status.
        let last = reported.last().filter(|call| call.ends_with(" null"));
        seen.push(last.unwrap_or_else(|| panic!("no call in progress: {run}")));
    }
    assert_eq!(reported, seen, "{run}");
    assert_eq!(document["cause"].as_str(), cause, "{run}");
    assert_eq!(run.status, i32::from(cause.is_some()), "{run}");
    if cause.is_none() {
        assert_eq!(document["verdicts"][0]["verdict"], "pass", "{run}");
    }
}

/// The GPU, the steps of `tests/programs/caller.c`, and the cause.
const HIP_PROGRAMS: [(&str, &str, Option<&str>); 9] = [
    (
        "gfx90a",
        "memory amd/add.hsaco kernel add launch 64 0",
        None,
    ),
    ("gfx90a", "open amd/libv4.so host _Z8kernel_aPi", None),
    (
        "gfx1030",
        "open amd/libv4.so host _Z8kernel_aPi",
        Some("isa-mismatch"),
    ),
    ("gfx1030", "file amd/add.hsaco", Some("isa-mismatch")),
    ("gfx1030", "memory amd/add.hipfb", Some("isa-mismatch")),
    (
        "gfx90a",
        "memory amd/undefined.hsaco",
        Some("undefined-symbol"),
    ),
    (
        "gfx90a",
        "file amd/add.hsaco kernel sum",
        Some("missing-device-symbol"),
    ),
    (
        "gfx90a",
        "file amd/add.hsaco kernel add launch 2048 0",
        Some("resource-limit"),
    ),
    (
        "gfx90a",
        "set HIP_VISIBLE_DEVICES=3 file amd/add.hsaco",
        Some("gpu-unavailable"),
    ),
];

fn on_hip(gpu: &str, hip: &str, steps: &str) -> Kcheck {
    let (caller, major) = (caller().display(), &hip[..1]);
    let line = format!("run --format json -- {caller} libamdhip64.so.{major} {steps}");
    under(&amd_launcher(gpu, hip), &line).env("AMD_COMGR_CACHE", "0")
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn hip_programs_on_every_release() {
    HIP_VERSIONS.par_iter().for_each(|hip| {
        for (gpu, steps, cause) in HIP_PROGRAMS {
            expect_agreement(on_hip(gpu, hip, steps), cause);
        }
    });
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_library_that_is_never_called_is_to_blame_only_where_the_runtime_dies_of_it() {
    let idle = "open amd/libv4.so fail settings";
    expect_agreement(on_hip("gfx1030", "7.2.4", idle), Some("other"));
    expect_agreement(on_hip("gfx1030", "5.2.3", idle), Some("isa-mismatch"));
}

#[test]
#[ignore = "needs the HIP runtimes"]
fn a_variable_that_is_registered_twice_is_fatal_on_an_old_release() {
    let steps = "open amd/libinline-twice.so file amd/add.hsaco";
    let old = on_hip("gfx90a", "6.1.0", steps).run().json();
    assert_eq!(old["cause"], "variable-registered-twice");
    expect_agreement(on_hip("gfx90a", "6.3.3", steps), None);
}

#[test]
#[ignore = "needs the HIP runtimes and LLVM 19's OpenMP"]
fn an_openmp_program_is_seen_through_hsa() {
    let folder = Folder::new();
    compile_openmp(&folder);
    let run = |gpu, offload| {
        let kcheck = under(&amd_launcher(gpu, "6.3.3"), "run -- ./offload").inside(&folder);
        kcheck.env("OMP_TARGET_OFFLOAD", offload).run()
    };
    run("gfx1100", "mandatory")
        .exits(0)
        .says(&["passed", "HSA", "loaded 1 module"]);
    run("gfx1030", "mandatory")
        .exits(1)
        .says(&["the cause is isa-mismatch"]);
    run("gfx1030", "default")
        .exits(0)
        .says(&["warning[isa-mismatch]", "incomplete"]);
}

fn khronos(folder: &Folder) -> String {
    folder.shell(&format!(
        "cc {}/tests/programs/khronos.c -o khronos",
        root().display()
    ));
    format!("run --format json -- {}", folder.path("khronos").display())
}

#[test]
#[ignore = "needs Intel's drivers"]
fn level_zero_and_opencl_programs() {
    let folder = Folder::new();
    let run = khronos(&folder);
    let source = folder.write("k.cl", "#include <absent.h>\nkernel void foo() {}\n");
    let source = format!("opencl {} foo", source.display());

    for (words, cause) in [
        ("level-zero spirv/ok.spv foo", None),
        ("opencl spirv/ok.spv foo", None),
        (
            "level-zero spirv/renamed.spv foo",
            Some("entry-point-mismatch"),
        ),
        ("opencl spirv/renamed.spv foo", Some("entry-point-mismatch")),
        (
            "level-zero spirv/ok.spv absent",
            Some("missing-device-symbol"),
        ),
        (&source, Some("compile-failed")),
    ] {
        expect_agreement(on_intel(&format!("{run} {words}")), cause);
    }
    expect_agreement(
        on_current_intel("dg2", &format!("{run} level-zero spirv/ok.spv foo")),
        None,
    );
}

#[test]
#[ignore = "needs Mesa's Vulkan drivers"]
fn vulkan_programs() {
    let folder = Folder::new();
    let line = format!("{} vulkan vulkan/plain.spv main", khronos(&folder));
    expect_agreement(under(&vulkan_launcher("lavapipe"), &line), None);
    expect_agreement(
        under(&["VK_ICD_FILENAMES=absent.json"], &line),
        Some("gpu-unavailable"),
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU of compute capability 9.0"]
fn nvidia_gpu_programs() {
    for (steps, cause) in [
        ("memory nvidia/compute80.ptx kernel add launch 32 0", None),
        ("memory nvidia/sm100.cubin", Some("isa-mismatch")),
        ("file nvidia/undefined.ptx", Some("undefined-symbol")),
        (
            "file nvidia/compute80.ptx kernel sum",
            Some("missing-device-symbol"),
        ),
        (
            "file nvidia/compute80.ptx kernel add launch 32 65536",
            Some("resource-limit"),
        ),
    ] {
        let line = format!(
            "run --format json -- {} libcuda.so.1 {steps}",
            caller().display()
        );
        expect_agreement(on_this_machine(&line), cause);
    }
}

#[test]
#[ignore = "needs the sysroot of glibc 2.28"]
fn every_call_is_seen_on_glibc_2_28() {
    let sysroot = std::env::var("OLD_GLIBC").expect("OLD_GLIBC names a sysroot");
    let linker = format!("-Wl,--dynamic-linker={sysroot}/lib64/ld-2.28.so,-rpath,{sysroot}/lib64");
    let compiler =
        format!("cc --sysroot={sysroot} -B{sysroot}/usr/lib64 -L{sysroot}/lib64 {linker}");
    expect_every_way_to_be_seen(&compiler, run_for_json);
}

/// The log has one layout on both CPUs, so this kcheck can read what the other's recorder writes.
#[test]
#[ignore = "needs clang, qemu and the C library for AArch64"]
fn the_recorder_works_on_aarch64() {
    let folder = Folder::new();
    let (root, compiler) = (root(), "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld");
    folder.shell(&format!(
        "sources={0}/src/machine/observe/linux/recorder
        {compiler} @$sources/compile_flags.txt -shared $sources/*.c -o arm.so
        {compiler} -w -shared -fPIC {0}/tests/mocks/calls.c -o calls.so
        {compiler} -w -fno-plt {0}/tests/programs/linked.c ./calls.so -o linked
        {compiler} -w {0}/tests/programs/caller.c -o caller",
        root.display()
    ));
    folder.write(
        "arm.sh",
        r#"PATH=/usr/bin:/bin
        own=$(tr '\0' '\n' </proc/$$/environ | sed -n 's/^LD_PRELOAD=//p')
        cp arm.so "$own.arm"
        exec qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_PRELOAD="$own.arm" "$@""#,
    );

    let run =
        |command: &str| run_for_json(&folder, &format!("/bin/sh arm.sh {command}")).inside(&folder);
    let linked = run("./linked").env("cuModuleLoad", "301").run();
    assert_eq!(
        failed_calls(&linked.json()),
        ["cuModuleLoad 301"],
        "{linked}"
    );

    folder.copy("nvidia/sm90.cubin", "add.cubin");
    let launched = run("./caller ./calls.so memory add.cubin kernel add launch 32 65536").run();
    let call = &launched.json()["program"]["failed_calls"][0];
    assert_eq!(call["dynamic_shared_memory"], 65536, "{launched}");
    assert_eq!(call["location"], "add.cubin", "{launched}");
}

#[test]
#[ignore = "needs qemu and GCC for AArch64"]
fn an_emulated_program_lacks_only_what_its_error_names() {
    let folder = Folder::new();
    folder.shell(&format!(
        "aarch64-linux-gnu-gcc -shared -fPIC {0}/mocks/hip.c -o libmock.so
        aarch64-linux-gnu-gcc {0}/cross/app.c ./libmock.so -o app",
        root().join("tests").display()
    ));
    let qemu = [root().join("tests/cross/qemu")];
    let run = |file| {
        under(&qemu, &format!("run --all -- ./app {file}"))
            .inside(&folder)
            .run()
    };

    run("app")
        .exits(0)
        .says(&["for another CPU"])
        .omits(&["missing-library", "static"]);
    run("absent").exits(1).omits(&["missing-library"]);
    folder.shell("rm libmock.so");
    run("app")
        .says(&["will not find ./libmock.so"])
        .omits(&["libc.so"]);
}

#[test]
#[ignore = "needs GCC's sanitizers"]
fn a_program_with_a_sanitizer_runs() {
    let folder = Folder::new();
    folder.shell(&format!(
        "cc -w -shared -fPIC {0}/mocks/calls.c -o calls.so
        cc -w -fsanitize=address {0}/programs/linked.c ./calls.so -o linked",
        root().join("tests").display()
    ));
    let run = run_for_json(&folder, "./linked").env("cuModuleLoad", "301");
    let run = run
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .inside(&folder)
        .run();
    assert_eq!(findings(&run.json()), ["load-failed:warning"], "{run}");
}

#[test]
#[ignore = "needs musl"]
fn a_program_that_uses_musl_runs() {
    let folder = Folder::new();
    folder.shell("echo 'int main(void) { return 0; }' | musl-gcc -x c - -o program");
    let run = run_for_json(&folder, "./program").inside(&folder).run();
    assert_eq!(run.json()["program"]["status"], 0, "{run}");
}
