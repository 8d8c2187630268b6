//! What each generation of Intel's GPUs can do.
//!
//! The limits are the driver's own answers, and each extension was declared by a module that was
//! then loaded. Both were observed in simulation mode, on release 26.27, or on 22.43 for the
//! generations that 26.27 no longer drives.

/// What a kernel can use on one generation.
pub struct Abilities {
    pub has_fp64: bool,
    pub subgroup_sizes: &'static [u32],
    pub local_memory_bytes: u32,
    pub max_workgroup_size: u32,
    /// The SPIR-V extensions that the driver takes for it, beyond those that it takes for every
    /// GPU. `None` if it has an older driver, which ignores the declarations.
    pub extensions: Option<&'static [&'static [&'static str]]>,
}

const BINDLESS_IMAGES: &[&str] = &["SPV_INTEL_bindless_images"];
const MEDIA_BLOCKS: &[&str] = &["SPV_INTEL_media_block_io"];
const AFTER_XE_LP: &[&str] = &[
    "SPV_INTEL_joint_matrix",
    "SPV_INTEL_rounded_divide_sqrt",
    "SPV_KHR_cooperative_matrix",
];
const BFLOAT16: &[&str] = &["SPV_INTEL_bfloat16_arithmetic", "SPV_KHR_bfloat16"];
const MATRIX_ENGINE: &[&str] = &["SPV_INTEL_subgroup_matrix_multiply_accumulate"];
const SINCE_XE_HPC: &[&str] = &[
    "SPV_INTEL_2d_block_io",
    "SPV_INTEL_tensor_float32_conversion",
];
const SINCE_XE3P: &[&str] = &[
    "SPV_EXT_float8",
    "SPV_EXT_shader_atomic_float16_add",
    "SPV_INTEL_16bit_atomics",
    "SPV_INTEL_float4",
    "SPV_INTEL_fp_conversions",
    "SPV_INTEL_int4",
    "SPV_INTEL_subgroup_matrix_multiply_accumulate_float4",
    "SPV_INTEL_subgroup_matrix_multiply_accumulate_float8",
    "SPV_INTEL_subgroup_scaled_matrix_multiply_accumulate",
];

pub const GEN9: Abilities = Abilities {
    has_fp64: true,
    subgroup_sizes: &[8, 16, 32],
    local_memory_bytes: 64 << 10,
    max_workgroup_size: 256,
    extensions: None,
};

pub const GEN11: Abilities = Abilities {
    has_fp64: false,
    ..GEN9
};

pub const XE_LP: Abilities = Abilities {
    max_workgroup_size: 512,
    extensions: Some(&[MEDIA_BLOCKS]),
    ..GEN11
};

pub const XE_HPG: Abilities = Abilities {
    max_workgroup_size: 1024,
    extensions: Some(&[
        AFTER_XE_LP,
        MEDIA_BLOCKS,
        BINDLESS_IMAGES,
        BFLOAT16,
        MATRIX_ENGINE,
    ]),
    ..XE_LP
};

pub const XE_LPG: Abilities = Abilities {
    has_fp64: true,
    extensions: Some(&[AFTER_XE_LP, MEDIA_BLOCKS, BINDLESS_IMAGES]),
    ..XE_HPG
};

pub const XE_LPG_PLUS: Abilities = Abilities {
    extensions: Some(&[AFTER_XE_LP, MEDIA_BLOCKS, BINDLESS_IMAGES, BFLOAT16]),
    ..XE_LPG
};

pub const XE_HPC: Abilities = Abilities {
    has_fp64: true,
    subgroup_sizes: &[16, 32],
    local_memory_bytes: 128 << 10,
    max_workgroup_size: 1024,
    extensions: Some(&[AFTER_XE_LP, BFLOAT16, MATRIX_ENGINE, SINCE_XE_HPC]),
};

/// Xe3 has the same.
pub const XE2: Abilities = Abilities {
    extensions: Some(&[
        AFTER_XE_LP,
        BINDLESS_IMAGES,
        BFLOAT16,
        MATRIX_ENGINE,
        SINCE_XE_HPC,
    ]),
    ..XE_HPC
};

pub const XE3P_LPG: Abilities = Abilities {
    local_memory_bytes: 192 << 10,
    extensions: Some(&[
        AFTER_XE_LP,
        BINDLESS_IMAGES,
        BFLOAT16,
        MATRIX_ENGINE,
        SINCE_XE_HPC,
        SINCE_XE3P,
    ]),
    ..XE_HPC
};

pub const XE3P_XPC: Abilities = Abilities {
    local_memory_bytes: 384 << 10,
    extensions: Some(&[
        AFTER_XE_LP,
        BFLOAT16,
        MATRIX_ENGINE,
        SINCE_XE_HPC,
        SINCE_XE3P,
    ]),
    ..XE_HPC
};
