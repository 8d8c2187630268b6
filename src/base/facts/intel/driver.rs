//! What Intel's driver takes on every GPU, as observed on Debian's build of release 26.27.

use crate::base::facts::Evidence::Observed;
use crate::base::facts::{Feature, Refusal, Version, Versions};

pub const REFUSALS: &[Refusal] = &[Refusal {
    feature: Feature::PatchTokens,
    target: None,
    gpus: &[],
    is_only_in_bundles: false,
    versions: Versions::since(Version::new(26, 18, 0)),
    symptom: "as error 0x70000004 (module build failure), or -42 from OpenCL",
    remedy: "build with ocloc's --format zebin, or embed SPIR-V",
    evidence: Observed("26.27; the source of 26.18 is the first without the decoder"),
}];

/// The release on which these facts were observed.
pub const RELEASE: &str = "26.27";
pub const RELEASE_VERSION: Version = Version::new(26, 27, 0);

/// Debian's build of this release has [`OLD_EXTENSIONS`] in its SPIR-V translator already.
pub const OLD_RELEASE: Version = Version::new(22, 43, 0);
pub const OLD_EXTENSIONS: &[&str] = &[
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_bfloat16_conversion",
    "SPV_INTEL_debug_module",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_function_pointers",
    "SPV_INTEL_global_variable_decorations",
    "SPV_INTEL_inline_assembly",
    "SPV_INTEL_joint_matrix",
    "SPV_INTEL_kernel_attributes",
    "SPV_INTEL_media_block_io",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_INTEL_variable_length_array",
    "SPV_INTEL_vector_compute",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
];
/// The newest SPIR-V that loads on that release.
pub const OLD_SPIRV: (u8, u8) = (1, 4);

/// The most bytes that a kernel's arguments may take, without padding.
pub const MAX_ARGUMENT_BYTES: u32 = 2048;

/// The newest SPIR-V that loads, as major and minor version. The driver advertises only 1.5.
pub const NEWEST_SPIRV: (u8, u8) = (1, 6);

/// A module that imports another set of instructions ends the process, even if it uses none.
pub const INSTRUCTION_SETS: &[&str] = &[
    "OpenCL.std",
    "OpenCL.DebugInfo.100",
    "SPIRV.debug",
    "NonSemantic.AuxData",
    "NonSemantic.Shader.DebugInfo.100",
    "NonSemantic.Shader.DebugInfo.200",
];

/// A module that declares an extension that is neither here nor among its GPU's ends the process,
/// even if it does not use it.
pub const EXTENSIONS: &[&str] = &[
    "SPV_EXT_long_vector",
    "SPV_EXT_optnone",
    "SPV_EXT_relaxed_printf_string_address_space",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_bfloat16_conversion",
    "SPV_INTEL_cache_controls",
    "SPV_INTEL_debug_module",
    "SPV_INTEL_device_barrier",
    "SPV_INTEL_fp_fast_math_mode",
    "SPV_INTEL_fp_max_error",
    "SPV_INTEL_function_pointers",
    "SPV_INTEL_global_variable_decorations",
    "SPV_INTEL_global_variable_host_access",
    "SPV_INTEL_inline_assembly",
    "SPV_INTEL_kernel_attributes",
    "SPV_INTEL_long_composites",
    "SPV_INTEL_memory_access_aliasing",
    "SPV_INTEL_optnone",
    "SPV_INTEL_predicated_io",
    "SPV_INTEL_sigmoid",
    "SPV_INTEL_split_barrier",
    "SPV_INTEL_subgroup_buffer_prefetch",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_INTEL_variable_length_array",
    "SPV_INTEL_vector_compute",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_shader_clock",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
];
