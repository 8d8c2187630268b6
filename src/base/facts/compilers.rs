//! The targets that each release of NVIDIA's compilers (nvcc, NVRTC and ptxas) knows.

use super::{Version, Versions};

const fn since(major: u32, minor: u32) -> Versions {
    Versions::since(Version::new(major, minor, 0))
}

/// From the release notes of the CUDA toolkit.
const CUDA: &[(&[u16], Versions)] = &[
    (&[35, 37], Versions::up_to(Version::last_of(11, 8))),
    (
        &[50, 52, 53, 60, 61, 62, 70, 72],
        Versions::up_to(Version::last_of(12, 9)),
    ),
    (&[75], since(10, 0)),
    (&[80], since(11, 0)),
    (&[86], since(11, 1)),
    (&[87], since(11, 4)),
    (&[89, 90], since(11, 8)),
    (&[100, 120], since(12, 8)),
    (&[103, 121], since(12, 9)),
    (&[110], since(13, 0)),
];

pub fn cuda_releases_for(sm: u16) -> Option<Versions> {
    let (_, releases) = CUDA.iter().find(|(sms, _)| sms.contains(&sm))?;
    Some(*releases)
}
