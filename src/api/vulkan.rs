//! Vulkan, whose drivers compile shaders for any vendor's GPU.

use super::{Advice, Api, Limits, Overhead, Support, Symptoms};
use crate::facts::Versions;
use crate::target::Target;

const FAILED_PIPELINE: &str = "as VK_ERROR_UNKNOWN or a crash when the pipeline is created";
const BUILD_OPTION: &str = "glslc's --target-env";

pub const API: Api = Api {
    name: "vulkan",
    platform: None,
    library_names: &["libvulkan.so.1", "libvulkan.so"],
    loads: |target| *target == Target::Shader,
    drives: |_| true,
    links_modules: false,
    portable_code: "SPIR-V",
    label_agrees: |_, header| *header == Target::Shader,
    features: |_, seen| seen,
    limits: |_| Limits::default(),
    support: |_, _| Support::Unknown("the GPU's Vulkan features are not known"),
    overhead: Overhead::NONE,
    errors: crate::facts::errors::VULKAN,
    log_words: &["vk", "vulkan"],
    symptoms: Symptoms {
        no_code: FAILED_PIPELINE,
        runtime_too_old: FAILED_PIPELINE,
        undefined_symbol: FAILED_PIPELINE,
        missing_symbol: FAILED_PIPELINE,
        over_limit: |_| FAILED_PIPELINE,
    },
    releases_that_know: |_| Versions::ALL,
    stand_in: |_, _| None,
    build_option: |_| BUILD_OPTION.into(),
    explain_mismatch: |_| Advice {
        details: Vec::new(),
        fix: format!("build with {BUILD_OPTION}"),
    },
    library_fix: |_| None,
};
