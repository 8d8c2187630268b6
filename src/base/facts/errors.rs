//! The error codes of each API, from its headers, and the rules that can be behind each.

pub struct ErrorCode {
    pub code: i64,
    pub name: &'static str,
    /// The ids of the rules, the likeliest first.
    pub rules: &'static [&'static str],
}

const fn error(code: i64, name: &'static str, rules: &'static [&'static str]) -> ErrorCode {
    ErrorCode { code, name, rules }
}

/// The name of `code`, if `table` has it.
pub fn name_in(table: &[ErrorCode], code: i64) -> Option<&'static str> {
    table
        .iter()
        .find(|row| row.code == code)
        .map(|row| row.name)
}

/// HIP's codes, and those of the HSA runtime below it.
#[rustfmt::skip]
pub const HIP: &[ErrorCode] = &[
    error(35, "hipErrorInsufficientDriver", &["gpu-unavailable"]),
    error(98, "hipErrorInvalidDeviceFunction",
        &["isa-mismatch", "partial-coverage", "missing-side-file"]),
    error(100, "hipErrorNoDevice", &["gpu-unavailable", "unsupported-gpu"]),
    error(200, "hipErrorInvalidImage",
        &["isa-mismatch", "malformed", "missing-side-file", "runtime-mismatch"]),
    error(209, "hipErrorNoBinaryForGpu",
        &["isa-mismatch", "partial-coverage", "runtime-too-old", "runtime-mismatch", "target-mislabelled", "undefined-symbol"]),
    error(218, "hipErrorInvalidKernelFile", &["partial-coverage", "malformed"]),
    error(303, "hipErrorSharedObjectInitFailed",
        &["runtime-too-old", "partial-coverage", "undefined-symbol"]),
    error(401, "hipErrorIllegalState", &["missing-feature", "resource-limit"]),
    error(500, "hipErrorNotFound", &["missing-device-symbol", "kernel-dropped"]),
    error(0x100d, "HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS",
        &["isa-mismatch", "target-mislabelled"]),
    error(0x1010, "HSA_STATUS_ERROR_INVALID_CODE_OBJECT",
        &["malformed", "runtime-too-old", "runtime-mismatch"]),
    error(0x1015, "HSA_STATUS_ERROR_VARIABLE_UNDEFINED", &["undefined-symbol"]),
    error(0x1017, "HSA_STATUS_ERROR_INVALID_ISA_NAME", &["runtime-too-old"]),
];

#[rustfmt::skip]
pub const CUDA: &[ErrorCode] = &[
    error(34, "cudaErrorStubLibrary", &["gpu-unavailable"]),
    error(35, "cudaErrorInsufficientDriver", &["runtime-too-old", "gpu-unavailable"]),
    error(98, "cudaErrorInvalidDeviceFunction", &["isa-mismatch", "partial-coverage"]),
    error(100, "CUDA_ERROR_NO_DEVICE", &["gpu-unavailable"]),
    error(200, "CUDA_ERROR_INVALID_IMAGE", &["malformed", "runtime-too-old"]),
    error(209, "CUDA_ERROR_NO_BINARY_FOR_GPU", &["isa-mismatch", "partial-coverage"]),
    error(218, "CUDA_ERROR_INVALID_PTX", &["undefined-symbol", "isa-mismatch"]),
    error(222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", &["runtime-too-old"]),
    error(500, "CUDA_ERROR_NOT_FOUND", &["missing-device-symbol", "kernel-dropped"]),
    error(701, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", &["resource-limit"]),
    error(719, "CUDA_ERROR_LAUNCH_FAILED", &["empty-kernel"]),
    error(803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", &["gpu-unavailable"]),
    error(804, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE", &["gpu-unavailable"]),
];

#[rustfmt::skip]
pub const LEVEL_ZERO: &[ErrorCode] = &[
    error(0x7000_0001, "ZE_RESULT_ERROR_DEVICE_LOST", &[]),
    error(0x7000_0002, "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY", &[]),
    error(0x7000_0003, "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY", &["resource-limit"]),
    error(0x7000_0004, "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE",
        &["missing-feature", "isa-mismatch", "runtime-mismatch", "load-failed"]),
    error(0x7000_0005, "ZE_RESULT_ERROR_MODULE_LINK_FAILURE", &["undefined-symbol"]),
    error(0x7800_0001, "ZE_RESULT_ERROR_UNINITIALIZED", &["gpu-unavailable"]),
    error(0x7800_0003, "ZE_RESULT_ERROR_UNSUPPORTED_FEATURE", &[]),
    error(0x7800_0004, "ZE_RESULT_ERROR_INVALID_ARGUMENT", &[]),
    error(0x7800_000f, "ZE_RESULT_ERROR_INVALID_NATIVE_BINARY", &["isa-mismatch"]),
    error(0x7800_0010, "ZE_RESULT_ERROR_INVALID_GLOBAL_NAME", &[]),
    error(0x7800_0011, "ZE_RESULT_ERROR_INVALID_KERNEL_NAME",
        &["entry-point-mismatch", "kernel-dropped"]),
    error(0x7800_0013, "ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION", &["resource-limit"]),
    error(0x7800_0018, "ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED", &["undefined-symbol"]),
];

#[rustfmt::skip]
pub const OPENCL: &[ErrorCode] = &[
    error(-1, "CL_DEVICE_NOT_FOUND", &[]),
    error(-5, "CL_OUT_OF_RESOURCES", &["resource-limit"]),
    error(-6, "CL_OUT_OF_HOST_MEMORY", &[]),
    error(-11, "CL_BUILD_PROGRAM_FAILURE", &["missing-feature", "load-failed"]),
    error(-30, "CL_INVALID_VALUE", &[]),
    error(-42, "CL_INVALID_BINARY", &["isa-mismatch", "runtime-mismatch"]),
    error(-45, "CL_INVALID_PROGRAM_EXECUTABLE", &[]),
    error(-46, "CL_INVALID_KERNEL_NAME", &["entry-point-mismatch", "kernel-dropped"]),
    error(-59, "CL_INVALID_OPERATION", &[]),
    error(-1001, "CL_PLATFORM_NOT_FOUND_KHR", &["gpu-unavailable"]),
];

#[rustfmt::skip]
pub const VULKAN: &[ErrorCode] = &[
    error(-3, "VK_ERROR_INITIALIZATION_FAILED", &["gpu-unavailable"]),
    error(-8, "VK_ERROR_FEATURE_NOT_PRESENT", &["missing-feature"]),
    error(-9, "VK_ERROR_INCOMPATIBLE_DRIVER", &["gpu-unavailable"]),
    error(-13, "VK_ERROR_UNKNOWN", &["missing-feature", "resource-limit"]),
];
