//! `explain`: the pages of the rules, and the causes behind an error or a log.

use serde_json::Value;

use crate::support::{Folder, Run, column, items, kcheck};

fn explain(text: &str) -> Run {
    kcheck("explain").arg(text).run()
}

fn diagnosis(text: &str) -> Value {
    kcheck("explain --format=json --").arg(text).run().json()
}

#[track_caller]
fn assert_causes(cases: &[(&str, &str)]) {
    for (cause, text) in cases {
        assert_eq!(diagnosis(text)["cause"], *cause, "{text}");
    }
}

const OLD_TORCH: &str = "UserWarning: NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not \
    compatible with the current PyTorch installation.\n\
    The current PyTorch install supports CUDA capabilities sm_50 sm_60 sm_70 sm_80 sm_90.\n\
    RuntimeError: CUDA error: no kernel image is available for execution on the device";

#[test]
fn a_rule_has_a_cause_a_symptom_and_a_fix() {
    explain("partial-coverage")
        .exits(0)
        .says(&["Cause", "At run time", "Fix"]);
}

#[test]
fn a_page_names_the_releases_that_it_is_about() {
    explain("variable-registered-twice").says(&["before ROCm 6.3"]);
    explain("partial-coverage").says(&["ROCm 6.0"]);
}

#[test]
fn an_error_is_known_in_any_case_wrapping_colour_or_quoting() {
    assert_causes(&[
        (
            "isa-mismatch",
            "RuntimeError: HIP error: INVALID DEVICE\n  function",
        ),
        (
            "isa-mismatch",
            "> HIP error: invalid\r\n> device \x1b[31mfunction\x1b[0m",
        ),
    ]);
}

#[test]
fn a_number_is_a_code_only_where_an_api_gives_it() {
    assert_causes(&[
        ("runtime-too-old", "CUDA error 222"),
        ("kernel-dropped", "-46"),
        (
            "kernel-dropped",
            "the call gave 2013265937 and the program stopped",
        ),
        ("gpu-unavailable", "start-up: cuInit(0) failed: 100"),
        ("unknown", "File train.py, line 209"),
        ("unknown", "the cuda runner has terminated: exit status 2"),
        ("unknown", "fetching the cuda wheel: HTTP error 500"),
        (
            "unknown",
            "https://nvcr.io/nvidia/pytorch returned error code: 401",
        ),
        ("unknown", "the parser stopped with error 209"),
    ]);
}

#[test]
fn everyday_words_count_only_beside_an_api() {
    assert_causes(&[
        ("other", "CUDA error: out of memory"),
        ("other", "CUDA error:\ninvalid argument"),
        ("unknown", "using CUDA\ninvalid argument"),
        ("unknown", "open: invalid argument"),
        ("unknown", "ModuleNotFoundError: No module named 'torch'"),
    ]);
}

#[test]
fn a_programs_own_words_give_a_guess_if_they_are_about_a_gpu() {
    assert_causes(&[
        ("gpu-unavailable", "fatal: no usable HIP accelerator"),
        ("unknown", "fatal: no usable printer"),
        ("unknown", "ValueError: Expected a cuda device"),
        (
            "isa-mismatch",
            "ValueError: this layout is not supported on SM107",
        ),
        (
            "missing-library",
            "libnvJitLink.so.12 is too old; need 12.9",
        ),
        ("missing-library", "Could not locate cudnn_ops64_9.dll"),
        (
            "compile-failed",
            "kernel.cu(3): error: identifier \"half\" is undefined",
        ),
        (
            "unknown",
            "main.c:3: error: identifier \"half\" is undefined",
        ),
        (
            "other",
            "GPU not available, retrying\nCUDA error: device-side assert triggered",
        ),
    ]);
    assert_eq!(diagnosis("no usable HIP accelerator")["certain"], false);
}

#[test]
fn an_unknown_error_exits_with_2_in_text_and_json() {
    explain("all is well")
        .exits(2)
        .says(&["no error that kcheck knows"]);
    let run = kcheck("explain --format=json all is well").run().exits(2);
    assert_eq!(run.json()["cause"], "unknown");
}

#[test]
fn the_same_words_get_each_vendors_own_causes() {
    assert_causes(&[
        (
            "runtime-too-old",
            "CUDA error: device kernel image is invalid",
        ),
        (
            "missing-side-file",
            "HIP error: device kernel image is invalid",
        ),
    ]);
    explain("cuLaunchKernel failed: CUDA_ERROR_ILLEGAL_INSTRUCTION").omits(&["bad-override"]);
}

#[test]
fn a_failure_of_another_kind_names_its_tool() {
    for (text, tool) in [
        (
            "CUDA error: device-side assert triggered",
            "compute-sanitizer",
        ),
        ("Memory access fault by GPU node-1", "rocgdb"),
        ("torch.OutOfMemoryError: CUDA out of memory", "nvidia-smi"),
        ("Watchdog caught collective operation timeout", "nccl-tests"),
    ] {
        assert_eq!(diagnosis(text)["cause"], "other", "{text}");
        explain(text).exits(0).says(&[tool]);
    }
}

#[test]
fn a_fault_is_put_down_to_an_override_only_if_one_is_in_force() {
    let fault = "Memory access fault by GPU node-1";
    assert_causes(&[
        (
            "bad-override",
            &format!("HSA_OVERRIDE_GFX_VERSION=11.0.0 ./app\n{fault}"),
        ),
        (
            "other",
            &format!("env=map[HSA_OVERRIDE_GFX_VERSION: HOME:/]\n{fault}"),
        ),
    ]);
    explain(&format!("C:\\app.exe\n{fault}")).omits(&["bad-override"]);
}

#[test]
fn the_cause_comes_before_its_effects_and_before_noise() {
    assert_causes(&[
        (
            "compile-failed",
            "RuntimeError: miopenStatusUnknownError\nfatal error: 'limits' file not found",
        ),
        (
            "isa-mismatch",
            "NCCL error in reduce\nCuda failure 'invalid device function'",
        ),
        (
            "other",
            "dlerror: libnvinfer.so.7: cannot open shared object file\nOOM when allocating tensor",
        ),
        (
            "gpu-unavailable",
            "ImportError: libcuda.so.1: cannot open shared object file",
        ),
        (
            "missing-library",
            "ext.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
        ),
    ]);
}

#[test]
fn a_log_that_names_the_gpu_and_the_build_gets_one_answer_and_a_command() {
    let document = diagnosis(OLD_TORCH);
    assert_eq!(column(&document["causes"], "cause"), ["isa-mismatch"]);
    assert_eq!(document["gpus"][0], "sm_120");
    explain(OLD_TORCH)
        .says(&["whl/cu130\n", "driver 580"])
        .omits(&["kcheck run"]);
}

#[test]
fn the_build_that_is_advised_suits_the_gpu_the_driver_and_the_system() {
    let smi = "| NVIDIA-SMI 570.86.10   Driver Version: 570.86.10   CUDA Version: 12.8 |\n\
        |   0  NVIDIA GeForce RTX 5090   Off |   00000000:01:00.0 Off |   N/A |";
    explain(&format!("{smi}\n{OLD_TORCH}")).says(&["whl/cu128"]);
    let pascal = "Found GPU0 GTX 1080 which is of cuda capability 6.1. See pytorch.org";
    explain(pascal).says(&["whl/cu126"]);

    let tensile = "torch/lib/rocblas: Cannot read TensileLibrary.dat: for GPU arch : gfx1151";
    explain(&format!("/lib/{tensile}")).says(&["whl/rocm7.2"]);
    explain(&format!("C:\\lib/{tensile}")).says(&["torch[device-gfx1151]"]);
}

#[test]
fn a_build_that_has_the_gpu_is_not_blamed() {
    let log =
        "PyTorch version: 2.9.0+cu128\ngpu_type=sm_120\nCUDA error: no kernel image is available";
    assert_eq!(diagnosis(log)["certain"], false);
    explain(log).omits(&["pip install"]);
    explain(&log.replace("cu128", "cu126")).says(&["pip install"]);
}

#[test]
fn an_open_question_has_three_causes_and_one_command() {
    let document = diagnosis("hipErrorNoBinaryForGpu");
    assert_eq!(items(&document["causes"]).len(), 3);
    let text = explain("hipErrorNoBinaryForGpu").stdout;
    assert!(text.ends_with("run:\n  kcheck run -- COMMAND\n"), "{text}");
}

#[test]
fn a_compiler_that_is_older_than_the_gpu_gets_the_release_that_knows_it() {
    explain("ptxas fatal   : Value 'sm_121a' is not defined for option 'gpu-name'").says(&[
        "compile-failed",
        "CUDA 12.9 or later",
        "TRITON_PTXAS_PATH",
    ]);
    explain("nvcc fatal : Unsupported gpu architecture 'compute_61'").says(&["12.9 and older"]);
}

#[test]
fn a_particular_error_is_not_lost_in_its_general_form() {
    explain("HIPRTC_ERROR_COMPILATION: fatal error: 'type_traits' file not found")
        .says(&["libstdc++"]);
    explain("ext.so: undefined symbol: _ZN3c104cuda9SetDeviceEi").says(&["release of PyTorch"]);
    let two_libraries = "found libcuda.so.1\nlibfft.so: cannot open shared object file";
    assert_causes(&[("missing-library", two_libraries)]);
}

#[test]
fn a_log_cannot_put_a_command_into_the_one_that_is_suggested() {
    explain("hipErrorNoBinaryForGpu in /opt/a;id;/libdemo.so for ISA gpu_type=gfx90a")
        .says(&["kcheck check '/opt/a;id;/libdemo.so' --gpu gfx90a"]);
}

#[test]
fn all_of_a_long_log_is_read_and_quickly() {
    let folder = Folder::new();
    // Nearly 5 MB follow the error.
    let rest = format!("{:240}\n", "/opt/libfine.so still waits for its peer").repeat(20_000);
    folder.write(
        "log",
        format!("/opt/libbad.so: invalid device function\n{rest}"),
    );

    let start = std::time::Instant::now();
    let run = kcheck("explain log").inside(&folder).run();
    run.says(&["kcheck check /opt/libbad.so"]);
    assert!(start.elapsed().as_secs() < 60);
}

#[test]
fn a_number_after_an_apis_function_is_its_code() {
    assert_causes(&[
        ("gpu-unavailable", "starting the backends\nhipInit(): 101"),
        ("compile-failed", "what(): in step two, clBuildProgram(-11)"),
        ("other", "in step two, vkAllocateMemory failed -2"),
        ("unknown", "the program calls cudaSetDevice(1) first"),
        ("unknown", "the cuda build has countItems(): 100"),
        ("unknown", "start it with the option --opencl -1"),
    ]);
}

#[test]
fn the_level_of_a_log_line_is_not_level_zero() {
    assert_causes(&[
        ("unknown", "level=error msg=\"initialization failed\""),
        ("gpu-unavailable", "Level Zero initialization failed"),
    ]);
}

/// Each line is a cause, and a message as its project's source prints it.
#[test]
fn the_projects_own_messages_are_known() {
    for line in include_str!("../logs/messages.tsv").lines() {
        assert_causes(&[line.split_once('\t').unwrap()]);
    }
}

#[test]
fn an_extension_without_the_gpu_does_not_get_another_pytorch() {
    explain("/torch/nn.py gpu_type=sm_75\nFlashAttention only supports Ampere GPUs or newer.")
        .says(&["another implementation of attention"])
        .omits(&["pip install"]);
}

#[test]
fn jax_and_cupy_have_builds_for_rocm() {
    let error = "The program ISA gfx90a is not compatible with the device ISA gfx942";
    explain(&format!("jaxlib: {error}")).says(&["jax[rocm7-local]"]);
    explain(&format!("cupy: {error}")).says(&["cupy-rocm-7-0"]);
}
