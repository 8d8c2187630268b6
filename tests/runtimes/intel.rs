//! `load` on Level Zero and OpenCL.

use crate::simulated::on_intel;

const BACKENDS: [&str; 2] = ["level-zero", "opencl"];

#[test]
#[ignore = "needs Intel's driver"]
fn spirv_native_code_and_sycl_libraries_resolve() {
    for backend in BACKENDS {
        for input in [
            "spirv/vars.spv",
            "intel/tgllp.zebin",
            "intel/fat.ar",
            "intel/dg2-ir.zebin",
            "intel/libsycl-zstd.so",
        ] {
            let run = on_intel(&format!("load {input} --backend {backend} --format json"))
                .run()
                .exits(0);
            assert_eq!(run.json()["load"]["resolved"], 2, "{run}");
        }
    }
}

#[test]
#[ignore = "needs Intel's driver"]
fn a_long_name_loads_and_a_renamed_kernel_is_dropped() {
    on_intel("load spirv/incident5.spv")
        .run()
        .exits(0)
        .says(&["level-zero", "1 of 1"]);
    for (backend, code) in BACKENDS.into_iter().zip([
        "ZE_RESULT_ERROR_INVALID_KERNEL_NAME",
        "INVALID_KERNEL_NAME (-46)",
    ]) {
        let run = on_intel(&format!("load spirv/renamed.spv --backend {backend}"))
            .run()
            .exits(1);
        run.says(&[
            "error[kernel-dropped]",
            code,
            "lists instead: bar",
            "see entry-point-mismatch",
        ]);
    }
}

#[test]
#[ignore = "needs Intel's driver"]
fn a_compiler_that_ends_the_process_is_a_finding_and_the_run_goes_on() {
    on_intel("load spirv/v1.6.spv spirv/ok.spv")
        .run()
        .exits(1)
        .says(&["error[load-failed]", "v1.6.spv", "2 of 4"]);
}
