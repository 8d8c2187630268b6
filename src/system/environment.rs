//! What a bug report says about this machine, and what it must not.

use std::{env, fs};

/// Those that change which code is chosen or how it is loaded. Others may hold secrets.
#[rustfmt::skip]
const GPU_VARIABLES: &[&str] = &[
    "HSA_OVERRIDE_GFX_VERSION", "HSA_XNACK", "HSA_ENABLE_SRAMECC", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL", "HIP_ENABLE_DEFERRED_LOADING", "HIP_FORCE_SPIRV_CODEOBJECT", "LOADER_USE_DYNSYM", "ROCM_PATH",
    "HIP_PATH", "ROCM_KPACK_PATH", "ROCM_KPACK_DISABLE", "ROCBLAS_TENSILE_LIBPATH", "HIPBLASLT_TENSILE_LIBPATH",
    "PYTORCH_ROCM_ARCH", "TRITON_CACHE_DIR", "CUDA_VISIBLE_DEVICES", "CUDA_MODULE_LOADING", "CUDA_FORCE_PTX_JIT",
    "CUDA_DISABLE_PTX_JIT", "CUDA_CACHE_DISABLE", "ZE_AFFINITY_MASK", "ZE_FLAT_DEVICE_HIERARCHY",
    "ONEAPI_DEVICE_SELECTOR", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "LD_LIBRARY_PATH",
];

pub struct Environment {
    pub os: String,
    pub variables: Vec<(String, String)>,
    pub home: Option<String>,
    pub users: Vec<String>,
    pub hosts: Vec<String>,
}

impl Environment {
    pub fn read() -> Self {
        let file = |path| {
            fs::read_to_string(path)
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        let release = file("/etc/os-release");
        let distribution = release
            .lines()
            .find_map(|line| line.strip_prefix("PRETTY_NAME="))
            .unwrap_or(env::consts::OS);
        let os = format!(
            "{}, kernel {}, {}",
            distribution.trim_matches('"'),
            file("/proc/sys/kernel/osrelease"),
            env::consts::ARCH
        );

        let all = env::vars_os().map(|(name, value)| {
            (
                name.to_string_lossy().into(),
                value.to_string_lossy().into(),
            )
        });
        let matters = |name: &str| {
            GPU_VARIABLES.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_'))
        };
        let mut variables: Vec<(String, String)> = all
            .filter(|(name, _): &(String, String)| matters(name))
            .collect();
        variables.sort();

        let home = env::home_dir().filter(|home| home.file_name().is_some());
        let mut users: Vec<String> = ["USER", "LOGNAME", "SUDO_USER"]
            .iter()
            .filter_map(|name| env::var(name).ok())
            .collect();
        users.extend(
            home.iter()
                .filter_map(|home| Some(home.file_name()?.to_string_lossy().into())),
        );
        let hosts = [
            file("/proc/sys/kernel/hostname"),
            env::var("HOSTNAME").unwrap_or_default(),
        ];
        let short_hosts = hosts
            .clone()
            .map(|host| host.split('.').next().unwrap_or_default().to_owned());
        let home = home.map(|home| home.to_string_lossy().trim_end_matches('/').to_owned());
        Self {
            os,
            variables,
            home,
            users,
            hosts: [hosts, short_hosts].concat(),
        }
    }
}
