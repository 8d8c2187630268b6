//! The releases of CUDA's driver, and what they load.

use super::Evidence::Read;
use super::{Feature, Platform, Requirement, Version};

/// The names of the driver's library.
pub const DRIVER_LIBRARIES: &[&str] = &["libcuda.so.1", "libcuda.so"];
/// The names of the runtime's library, the newest first.
pub const RUNTIME_LIBRARIES: &[&str] = &[
    "libcudart.so",
    "libcudart.so.13",
    "libcudart.so.12",
    "libcudart.so.11.0",
];

/// The device functions that the driver links in by itself, as ptxas 13 lists them.
const DRIVER_FUNCTIONS: &[&str] = &[
    "vprintf",
    "vfprintf",
    "malloc",
    "free",
    "__assertfail",
    "__profile",
    "cudaGraphLaunch",
    "cudaGraphSetConditional",
    "cudaDeviceMemcpyAsync",
    "cudaDeviceMemcpyBatchAsync",
    "cudaResizeSharedMemory",
];
/// What the names of whole groups of them start with.
const DRIVER_PREFIXES: &[&str] = &[
    "__cuda_syscall",
    "cnp",
    "cudaGraphKernelNode",
    "cudaFabricOp",
    "cudaSubgrid",
    "__cudaCDP",
    ".nv.",
    "__UDT",
    "__UFT",
];

/// Whether device code may use this symbol without defining it.
pub fn driver_defines(name: &[u8]) -> bool {
    let is_named = |function: &&str| name == function.as_bytes();
    let is_in_group = |prefix: &&str| name.starts_with(prefix.as_bytes());
    DRIVER_FUNCTIONS.iter().any(is_named) || DRIVER_PREFIXES.iter().any(is_in_group)
}

/// A release that brought a new version of PTX.
struct Release {
    version: Version,
    ptx: Version,
}

const fn release(major: u32, minor: u32, ptx: Version) -> Release {
    Release {
        version: Version::new(major, minor, 0),
        ptx,
    }
}

/// The oldest first.
const RELEASES: &[Release] = &[
    release(10, 0, Version::new(6, 3, 0)),
    release(10, 1, Version::new(6, 4, 0)),
    release(10, 2, Version::new(6, 5, 0)),
    release(11, 0, Version::new(7, 0, 0)),
    release(11, 1, Version::new(7, 1, 0)),
    release(11, 2, Version::new(7, 2, 0)),
    release(11, 3, Version::new(7, 3, 0)),
    release(11, 4, Version::new(7, 4, 0)),
    release(11, 5, Version::new(7, 5, 0)),
    release(11, 6, Version::new(7, 6, 0)),
    release(11, 7, Version::new(7, 7, 0)),
    release(11, 8, Version::new(7, 8, 0)),
    release(12, 0, Version::new(8, 0, 0)),
    release(12, 1, Version::new(8, 1, 0)),
    release(12, 2, Version::new(8, 2, 0)),
    release(12, 3, Version::new(8, 3, 0)),
    release(12, 4, Version::new(8, 4, 0)),
    release(12, 5, Version::new(8, 5, 0)),
    release(12, 7, Version::new(8, 6, 0)),
    release(12, 8, Version::new(8, 7, 0)),
    release(12, 9, Version::new(8, 8, 0)),
    release(13, 0, Version::new(9, 0, 0)),
    release(13, 1, Version::new(9, 1, 0)),
    release(13, 2, Version::new(9, 2, 0)),
    release(13, 3, Version::new(9, 3, 0)),
    release(13, 4, Version::new(9, 4, 0)),
    release(13, 5, Version::new(9, 5, 0)),
];

pub const REQUIREMENTS: &[Requirement] = &[Requirement {
    feature: Feature::ZstdFatbin,
    platform: Platform::Cuda,
    oldest: Version::new(12, 4, 0),
    known_to_work: Some(Version::new(12, 4, 0)),
    remedy: "build with --compress-mode=speed",
    evidence: Read("nvcc's manual, under --compress-mode"),
}];

/// `None` if every release in the table compiles that version.
pub fn ptx_requirement(ptx: Version) -> Option<Requirement> {
    if ptx < RELEASES.first()?.ptx {
        return None;
    }

    let listed = RELEASES.iter().find(|release| release.ptx >= ptx);
    let first = match listed {
        Some(release) => release.version,
        None => future_release(ptx, RELEASES.last()?),
    };
    Some(Requirement {
        feature: Feature::Ptx(ptx),
        platform: Platform::Cuda,
        oldest: first,
        known_to_work: Some(first),
        remedy: "ship a cubin for this GPU, or build with an older toolkit",
        evidence: Read("the release notes of NVIDIA's PTX manual"),
    })
}

/// A driver loads the cubins of every toolkit up to its own major version. `None` if every release
/// in the table loads them.
pub fn cubin_requirement(toolkit_major: u32) -> Option<Requirement> {
    let first = Version::new(toolkit_major, 0, 0);
    (first > RELEASES.first()?.version).then_some(Requirement {
        feature: Feature::CubinToolkit(toolkit_major),
        platform: Platform::Cuda,
        oldest: first,
        known_to_work: Some(first),
        remedy: "build with a toolkit of the driver's major version",
        evidence: Read("NVIDIA's CUDA Compatibility guide"),
    })
}

/// Past the end of the table, the two numbers are taken to go on in step.
fn future_release(ptx: Version, newest: &Release) -> Version {
    let major = newest
        .version
        .major
        .saturating_add(ptx.major - newest.ptx.major);
    Version::new(major, ptx.minor, 0)
}
