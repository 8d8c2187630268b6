//! The releases of CUDA's driver, and what they load.

use std::fmt;

use super::Evidence::Read;
use super::{Feature, Platform, Requirement, Version, Versions};

/// The names of the driver's library.
pub const DRIVER_LIBRARIES: &[&str] = &["libcuda.so.1", "libcuda.so"];
/// The names of the runtime's library, the newest first.
pub const RUNTIME_LIBRARIES: &[&str] = &[
    "libcudart.so",
    "libcudart.so.13",
    "libcudart.so.12",
    "libcudart.so.11.0",
];

/// The names of NVRTC's library, the newest first.
pub const COMPILER_LIBRARIES: &[&str] = &[
    "libnvrtc.so.13",
    "libnvrtc.so.12",
    "libnvrtc.so.11.2",
    "libnvrtc.so",
];
/// The names of the library with which the driver compiles PTX.
pub const PTX_COMPILER_LIBRARIES: &[&str] = &["libnvidia-ptxjitcompiler.so.1"];

/// The drivers that work with the runtime's library under each soname.
pub const SONAMES: &[(&str, Versions)] = &[
    ("libcudart.so.11.0", Versions::since(Version::new(11, 0, 0))),
    ("libcudart.so.12", Versions::since(Version::new(12, 0, 0))),
    ("libcudart.so.13", Versions::since(Version::new(13, 0, 0))),
];

/// The first branch of NVIDIA's driver for each release, from the toolkit's release notes and,
/// from 610 on, from what nvidia-smi prints.
const DRIVERS: &[(Version, u32)] = &[
    (Version::new(10, 0, 0), 410),
    (Version::new(10, 1, 0), 418),
    (Version::new(10, 2, 0), 440),
    (Version::new(11, 0, 0), 450),
    (Version::new(11, 1, 0), 455),
    (Version::new(11, 2, 0), 460),
    (Version::new(11, 3, 0), 465),
    (Version::new(11, 4, 0), 470),
    (Version::new(11, 5, 0), 495),
    (Version::new(11, 6, 0), 510),
    (Version::new(11, 7, 0), 515),
    (Version::new(11, 8, 0), 520),
    (Version::new(12, 0, 0), 525),
    (Version::new(12, 1, 0), 530),
    (Version::new(12, 2, 0), 535),
    (Version::new(12, 3, 0), 545),
    (Version::new(12, 4, 0), 550),
    (Version::new(12, 5, 0), 555),
    (Version::new(12, 6, 0), 560),
    (Version::new(12, 7, 0), 565),
    (Version::new(12, 8, 0), 570),
    (Version::new(12, 9, 0), 575),
    (Version::new(13, 0, 0), 580),
    (Version::new(13, 1, 0), 590),
    (Version::new(13, 2, 0), 595),
    (Version::new(13, 3, 0), 610),
    (Version::new(13, 4, 0), 615),
    (Version::new(13, 5, 0), 620),
];

/// The numbers that Windows's drivers count up to before the next branch starts.
const BRANCH_WIDTH: u32 = 5;

/// The branches of the driver that run the GPUs of one compute capability.
pub struct Branches {
    pub sm: u16,
    pub first: u32,
    /// `None` while new drivers still run them.
    pub last: Option<u32>,
}

const fn branches(sm: u16, first: u32, last: Option<u32>) -> Branches {
    Branches { sm, first, last }
}

/// The sources are the lists of supported GPUs in the drivers' READMEs, and NVIDIA's notices of
/// legacy branches. The older Jetsons have no row, since their driver is a part of JetPack.
pub const BRANCHES: &[Branches] = &[
    branches(30, 295, Some(470)),
    branches(35, 304, Some(470)),
    branches(37, 340, Some(470)),
    branches(50, 334, Some(580)),
    branches(52, 343, Some(580)),
    branches(60, 361, Some(580)),
    branches(61, 367, Some(580)),
    branches(70, 384, Some(580)),
    branches(75, 410, None),
    branches(80, 450, None),
    branches(86, 455, None),
    branches(89, 520, None),
    branches(90, 520, None),
    branches(100, 570, None),
    branches(103, 580, None),
    branches(110, 580, None),
    branches(120, 570, None),
    branches(121, 580, None),
];

/// The releases for the GPUs that have no row in [`BRANCHES`]. A last one is that of JetPack 4, or of
/// the upgrade packages for JetPack 5. A first one is that whose PTX brought the GPU's target.
pub const RELEASES_OF_OTHERS: &[(u16, Versions)] = &[
    (53, Versions::up_to(Version::last_of(10, 2))),
    (62, Versions::up_to(Version::last_of(10, 2))),
    (72, Versions::up_to(Version::last_of(12, 2))),
    (87, Versions::since(Version::new(11, 4, 0))),
    (88, Versions::since(Version::new(13, 0, 0))),
    (107, Versions::since(Version::new(13, 4, 0))),
];

pub fn branches_of(sm: u16) -> Option<&'static Branches> {
    BRANCHES.iter().find(|row| row.sm == sm)
}

impl Branches {
    /// The releases of CUDA that these drivers are.
    pub fn releases(&self) -> Versions {
        let of = |branch: u32| releases_of_driver(&branch.to_string());
        Versions {
            oldest: of(self.first).map_or(Version::EARLIEST, |first| first.oldest),
            newest: self.last.and_then(|last| of(last)?.newest),
        }
    }
}

impl fmt::Display for Branches {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.last {
            Some(last) => write!(out, "{} to {last}", self.first),
            None => write!(out, "{} or later", self.first),
        }
    }
}

/// Reads a version as `cuDriverGetVersion` gives it: 12040 is 12.4.
pub fn version_of_number(number: u32) -> Version {
    Version::new(number / 1000, number % 1000 / 10, 0)
}

/// The branch of the driver that came with a release.
pub fn driver_of(version: Version) -> Option<u32> {
    let mut rows = DRIVERS.iter();
    let (_, driver) = rows.find(|(release, _)| Versions::release_of(*release).contains(version))?;
    Some(*driver)
}

/// The release that a driver such as `550.144.03` supports. One that is newer than the table
/// supports at least the last release in it.
pub fn releases_of_driver(number: &str) -> Option<Versions> {
    let mut parts = number.split('.').map(|part| part.parse::<u32>().ok());
    let branch = parts.next()??;
    if parts.any(|part| part.is_none()) {
        return None;
    }

    let (release, _) = DRIVERS.iter().rfind(|(_, first)| *first <= branch)?;
    Some(if branch >= DRIVERS.last()?.1 + BRANCH_WIDTH {
        Versions::since(*release)
    } else {
        Versions::release_of(*release)
    })
}

/// A GPU that runs another's cubins, from some release on.
pub struct StandIn {
    pub sm: u16,
    pub runs_cubins_of: u16,
    pub since: Version,
}

/// The source is the release notes of CUDA 13.2.
pub const STAND_INS: &[StandIn] = &[StandIn {
    sm: 87,
    runs_cubins_of: 86,
    since: Version::new(13, 2, 0),
}];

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
    "__nv_ptx_builtin_ocg_",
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

/// The releases that brought a new version of PTX, the oldest first.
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

/// The releases that compile this version of PTX. `None` if every release in the table does.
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

/// Guesses the release for a PTX that is newer than the table, from the way both are numbered.
fn future_release(ptx: Version, newest: &Release) -> Version {
    let majors_ahead = ptx.major - newest.ptx.major;
    let major = newest.version.major.saturating_add(majors_ahead);
    Version::new(major, ptx.minor, 0)
}
