//! The releases of ROCm: how to recognise them, what they load, and how they misbehave.

use super::Evidence::{Observed, Read};
use super::quirk::QuirkRow;
use super::{Feature, Platform, Quirk, Requirement, Version, Versions};

/// The names of HIP's library, the newest first.
pub const HIP_LIBRARIES: &[&str] = &[
    "libamdhip64.so",
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so.5",
];

/// The first release whose rocminfo lists generic targets.
pub const FIRST_TO_LIST_GENERICS: Version = Version::new(6, 4, 0);

/// What rocminfo prints under some releases. Many builds print runtime version 1.1 whatever their
/// age, so either number is enough.
pub struct HsaRuntime {
    /// The second number of "Runtime Version".
    pub runtime_minor: u32,
    /// The second number of "Runtime Ext Version".
    pub extension_minor: u32,
    pub releases: Versions,
}

/// The newest first. They were read in the source of ROCR-Runtime and in public pastes.
pub const HSA_RUNTIMES: &[HsaRuntime] = &[
    HsaRuntime {
        runtime_minor: 18,
        extension_minor: 11,
        releases: Versions::since(Version::new(7, 0, 0)),
    },
    HsaRuntime {
        runtime_minor: 15,
        extension_minor: 7,
        releases: Versions::since(Version::new(6, 4, 0)),
    },
    HsaRuntime {
        runtime_minor: 14,
        extension_minor: 6,
        releases: Versions::between(Version::new(6, 2, 0), Version::last_of(6, 3)),
    },
    HsaRuntime {
        runtime_minor: 13,
        extension_minor: 4,
        releases: Versions::release_of(Version::new(6, 1, 0)),
    },
];

pub const REQUIREMENTS: &[Requirement] = &[
    Requirement {
        feature: Feature::CodeObject(4),
        platform: Platform::Rocm,
        oldest: Version::new(4, 1, 0),
        known_to_work: Some(Version::new(4, 1, 0)),
        remedy: "build with -mcode-object-version=3",
        evidence: Read("ROCR-Runtime's loader, at each release"),
    },
    Requirement {
        feature: Feature::CodeObject(5),
        platform: Platform::Rocm,
        oldest: Version::new(5, 3, 0),
        known_to_work: Some(Version::new(5, 6, 0)),
        remedy: "build with -mcode-object-version=4",
        evidence: Observed("5.2.3, which refuses it; the source of 5.6 reads it"),
    },
    Requirement {
        feature: Feature::CodeObject(6),
        platform: Platform::Rocm,
        oldest: Version::new(6, 2, 0),
        known_to_work: Some(Version::new(6, 2, 0)),
        remedy: "build with -mcode-object-version=5, or 4 for ROCm 5",
        evidence: Read("ROCR-Runtime's loader, at each release"),
    },
    Requirement {
        feature: Feature::CompressedBundle(1),
        platform: Platform::Rocm,
        oldest: Version::new(6, 4, 0),
        known_to_work: None,
        remedy: "compress with clang 19 or later, or build without --offload-compress",
        evidence: Observed("5.2.3 to 6.3.3, which misread its header"),
    },
    Requirement {
        feature: Feature::CompressedBundle(2),
        platform: Platform::Rocm,
        oldest: Version::new(6, 2, 0),
        known_to_work: Some(Version::new(6, 2, 0)),
        remedy: "build without --offload-compress",
        evidence: Read("HIP's source, at each release"),
    },
    Requirement {
        feature: Feature::CompressedBundle(3),
        platform: Platform::Rocm,
        oldest: Version::new(6, 4, 0),
        known_to_work: Some(Version::new(7, 2, 0)),
        remedy: "build with COMPRESSED_BUNDLE_FORMAT_VERSION=2, or without --offload-compress",
        evidence: Observed("6.3.3, which refuses it, and 7.2.4"),
    },
    Requirement {
        feature: Feature::GenericTarget,
        platform: Platform::Rocm,
        oldest: Version::new(6, 4, 0),
        known_to_work: Some(Version::new(6, 4, 0)),
        remedy: "build for each processor by name",
        evidence: Read("HIP's source, at 6.3.3 and 6.4.1"),
    },
    Requirement {
        feature: Feature::GenericTargetInCompressedBundle,
        platform: Platform::Rocm,
        oldest: Version::new(6, 4, 1),
        known_to_work: Some(Version::new(6, 4, 1)),
        remedy: "build for each processor by name",
        evidence: Read("HIP's history, where it came in April 2025"),
    },
    Requirement {
        feature: Feature::AmdSpirv,
        platform: Platform::Rocm,
        oldest: Version::new(6, 4, 0),
        known_to_work: Some(Version::new(6, 4, 0)),
        remedy: "build for each processor by name",
        evidence: Read("HIP's source, at 6.3.3 and 6.4.1"),
    },
];

pub const QUIRKS: &[QuirkRow] = &[
    QuirkRow {
        quirk: Quirk::NeedsEveryBundle,
        platform: Platform::Rocm,
        versions: Versions::up_to(Version::last_of(6, 0)),
        evidence: Observed("5.2.3, 6.0.2 and 6.1.0"),
    },
    QuirkRow {
        quirk: Quirk::RefusesRepeatedVariable,
        platform: Platform::Rocm,
        versions: Versions::up_to(Version::last_of(6, 2)),
        evidence: Observed("5.2.3, 6.1.0 and 6.3.3; HIP's history has the fix in 6.3.0"),
    },
    QuirkRow {
        quirk: Quirk::CrashesOnStrippedCode,
        platform: Platform::Rocm,
        versions: Versions::up_to(Version::last_of(6, 3)),
        evidence: Observed("5.2.3 to 6.3.3"),
    },
];
