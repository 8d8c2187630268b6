//! What a bug report says about this machine, and what it must not.

use std::path::Path;
use std::{env, fs};

use crate::base::os;
use crate::base::variables::Variables;

/// The variables that change which code is chosen or how it is loaded. Others may hold secrets.
#[rustfmt::skip]
const GPU_VARIABLES: &[&str] = &[
    "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "HSA_ENABLE_SRAMECC", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL", "HIP_ENABLE_DEFERRED_LOADING", "HIP_FORCE_SPIRV_CODEOBJECT", "LOADER_USE_DYNSYM", "ROCM_PATH",
    "HIP_PATH", "ROCM_KPACK_PATH", "ROCM_KPACK_DISABLE", "ROCBLAS_TENSILE_LIBPATH", "HIPBLASLT_TENSILE_LIBPATH",
    "PYTORCH_ROCM_ARCH", "TRITON_CACHE_DIR", "CUDA_VISIBLE_DEVICES", "CUDA_MODULE_LOADING", "CUDA_FORCE_PTX_JIT",
    "CUDA_DISABLE_PTX_JIT", "CUDA_CACHE_DISABLE", "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY",
    "ONEAPI_DEVICE_SELECTOR", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "LD_LIBRARY_PATH", "CUDA_FORCE_JIT",
    "CUDA_DISABLE_JIT", "CUDA_DEVICE_ORDER", "HSA_ENABLE_DXG_DETECTION", "ROCM_KPACK_PATH_PREFIX",
];

pub struct Environment {
    pub os: String,
    pub variables: Vec<(String, String)>,
    pub home: Option<String>,
    pub users: Vec<String>,
    pub hosts: Vec<String>,
}

impl Environment {
    /// `variables` are those of the program that the report is about.
    pub fn read(variables: &Variables) -> Self {
        let home = env::home_dir().filter(|home| home.file_name().is_some());
        Self {
            os: operating_system(),
            variables: gpu_variables(variables),
            users: user_names(home.as_deref()),
            hosts: host_names(),
            home: home.map(|home| home.to_string_lossy().trim_end_matches('/').to_owned()),
        }
    }
}

fn operating_system() -> String {
    let name = os::system_name().unwrap_or(env::consts::OS.into());
    format!("{name}, {}", env::consts::ARCH)
}

fn gpu_variables(all: &Variables) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for (name, value) in all.iter() {
        let name = name.to_string_lossy();
        // A variable for one GPU has that GPU's number after its name.
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        if GPU_VARIABLES.contains(&stem) {
            variables.push((name.into(), value.to_string_lossy().into()));
        }
    }
    variables
}

fn user_names(home: Option<&Path>) -> Vec<String> {
    let mut users = Vec::new();
    for variable in ["USER", "LOGNAME", "SUDO_USER", "USERNAME"] {
        users.extend(env::var(variable).ok());
    }
    if let Some(name) = home.and_then(Path::file_name) {
        users.push(name.to_string_lossy().into());
    }
    users
}

/// This machine's names, first with their domain and then without it.
fn host_names() -> Vec<String> {
    let full = [
        read_trimmed("/proc/sys/kernel/hostname"),
        env::var("HOSTNAME").unwrap_or_default(),
        env::var("COMPUTERNAME").unwrap_or_default(),
        env::var("USERDOMAIN").unwrap_or_default(),
    ];
    let without_domain = |host: &String| host.split('.').next().unwrap_or_default().to_owned();
    let short = full.each_ref().map(without_domain);
    [full, short].concat()
}

fn read_trimmed(path: &str) -> String {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.trim().to_owned()
}
