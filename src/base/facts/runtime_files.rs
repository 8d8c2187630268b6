//! The libraries that make up the vendors' runtimes and drivers, by the start of their names.

use super::dlls::as_soname;
use super::{Platform, Versions, cuda, rocm};

/// The library through which a program reaches a platform. A wheel's copy may have a hash next.
const RUNTIMES: &[(&str, Platform)] = &[
    ("libamdhip64", Platform::Rocm),
    ("libcudart", Platform::Cuda),
];

/// What runtimes and drivers bring along. The kernels in these are the runtime's own, and it picks
/// among them by itself.
const RUNTIME_PARTS: &[&str] = &[
    "libhsa-",
    "libhsakmt",
    "libamd_comgr",
    "libamdocl",
    "libhiprtc",
    "librocprofiler",
    "libroctracer",
    "libcuda.",
    "libcudadebugger",
    "libnvidia-",
    "libnvrtc",
    "libnvJitLink",
    "libnvvm",
    "libcupti",
    "libze_",
    "libigc",
    "libigd",
    "libsycl",
    "libur_",
    "libOpenCL",
    "libpocl",
    "libvulkan",
    "libgallium",
    "libGLX_",
    "libEGL_",
];

/// Whether the name, which may be a DLL's, is that of a library whose soname has this start.
fn starts_with(file_name: &str, start: &str) -> bool {
    let soname = as_soname(file_name);
    let own = soname.get(..start.len());
    own.is_some_and(|own| own.eq_ignore_ascii_case(start))
}

/// The platform whose runtime a library of this name is.
pub fn runtime_in(file_name: &str) -> Option<Platform> {
    let mut runtimes = RUNTIMES.iter();
    let (_, platform) = runtimes.find(|(start, _)| starts_with(file_name, start))?;
    Some(*platform)
}

/// The releases under which code works that links a runtime by this soname.
pub fn releases_for_soname(soname: &str) -> Option<Versions> {
    let soname = as_soname(soname);
    let mut rows = rocm::SONAMES.iter().chain(cuda::SONAMES);
    rows.find(|(name, _)| *name == soname)
        .map(|(_, versions)| *versions)
}

/// Whether a library of this name is a runtime or a driver, or a part of one.
pub fn is_runtime_part(file_name: &str) -> bool {
    let mut parts = RUNTIME_PARTS.iter();
    runtime_in(file_name).is_some() || parts.any(|start| starts_with(file_name, start))
}

/// Whether a library of this name comes with NVIDIA's driver, and with no toolkit or wheel.
pub fn is_nvidia_driver(file_name: &str) -> bool {
    starts_with(file_name, "libcuda.") || starts_with(file_name, "libnvidia-")
}

/// Whether two releases of the platform's runtime work in one process. CUDA's have their symbols
/// versioned by soname. Two of HIP's were seen to abort when each library binds to its own.
pub fn can_share_a_process(platform: Platform) -> bool {
    platform == Platform::Cuda
}
