//! The numbers that the releases of each platform have had, from the vendors' release notes.

use std::ops::RangeInclusive;

use super::{Platform, Version};

/// Releases that follow one another under one major version.
struct Series {
    major: u32,
    minors: RangeInclusive<u32>,
}

const fn series(major: u32, minors: RangeInclusive<u32>) -> Series {
    Series { major, minors }
}

const ROCM: &[Series] = &[
    series(4, 0..=3),
    series(4, 5..=5),
    series(5, 0..=7),
    series(6, 0..=4),
    series(7, 0..=2),
    series(7, 9..=15),
    series(10, 0..=1),
];

const CUDA: &[Series] = &[
    series(10, 0..=2),
    series(11, 0..=8),
    series(12, 0..=9),
    series(13, 0..=5),
];

impl Platform {
    /// The first version of each release, the oldest first.
    pub fn releases(self) -> Vec<Version> {
        let table = match self {
            Self::Rocm => ROCM,
            Self::Cuda => CUDA,
            // They come every few weeks, and hardly any changes what loads.
            Self::Intel => &[],
        };

        let mut releases = Vec::new();
        for Series { major, minors } in table {
            releases.extend(minors.clone().map(|minor| Version::new(*major, minor, 0)));
        }
        releases
    }
}
