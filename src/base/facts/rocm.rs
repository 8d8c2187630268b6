//! The releases of ROCm: how to recognise them, what they load, and how they misbehave.

use super::Evidence::{Observed, Read};
use super::quirk::QuirkRow;
use super::{Feature, Platform, Quirk, Refusal, Requirement, Version, Versions};

/// The names of HIP's library, the newest first.
pub const HIP_LIBRARIES: &[&str] = &[
    "libamdhip64.so",
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so.5",
];

/// The releases that have HIP's library under each soname.
pub const SONAMES: &[(&str, Versions)] = &[
    ("libamdhip64.so.4", Versions::of_major(4)),
    ("libamdhip64.so.5", Versions::of_major(5)),
    ("libamdhip64.so.6", Versions::of_major(6)),
    ("libamdhip64.so.7", Versions::since(Version::new(7, 0, 0))),
];

/// The last version of HIP that has the number of its release of ROCm, and the release after that
/// one, which ships the same HIP.
const LAST_NUMBERED_ALIKE: Version = Version::new(7, 15, 0);
const FIRST_NUMBERED_APART: Version = Version::new(10, 0, 0);

/// The releases of ROCm that may have this release of HIP.
pub fn releases_with_hip(hip: Version) -> Versions {
    if hip < LAST_NUMBERED_ALIKE || hip >= FIRST_NUMBERED_APART {
        Versions::release_of(hip)
    } else if hip == LAST_NUMBERED_ALIKE {
        Versions::between(hip, Version::last_of(FIRST_NUMBERED_APART.major, 0))
    } else {
        Versions::since(FIRST_NUMBERED_APART)
    }
}

/// The bytes of a plain bundle in which HIP looks for its table of entries.
pub const MAX_BUNDLE_TABLE: usize = 4096;

/// The first release that was seen to obey `HIP_FORCE_SPIRV_CODEOBJECT`.
pub const FIRST_TO_FORCE_SPIRV: Version = Version::new(6, 4, 0);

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

/// The HSA runtimes, the newest first, as read in the source of ROCR-Runtime and in public pastes.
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
        known_to_work: Some(Version::new(6, 4, 3)),
        remedy: "build with COMPRESSED_BUNDLE_FORMAT_VERSION=2, or without --offload-compress",
        evidence: Observed("6.3.3, which refuses it, and 6.4.3"),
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
    Requirement {
        feature: Feature::AmdSpirvInCompressedBundle,
        platform: Platform::Rocm,
        oldest: Version::new(7, 0, 0),
        known_to_work: Some(Version::new(7, 2, 0)),
        remedy: "build without --offload-compress, or for each processor by name",
        evidence: Observed("6.4.3, which never looks for it, and 7.2.4"),
    },
    Requirement {
        feature: Feature::Kpack,
        platform: Platform::Rocm,
        oldest: Version::new(7, 12, 0),
        known_to_work: Some(Version::new(7, 13, 0)),
        remedy: "install a build of the library that does not use kpack",
        evidence: Read("TheRock's history; 6.3.3 and 7.2.4 were seen to crash"),
    },
];

/// What most rows of [`REFUSALS`] have in common.
const USUAL_REFUSAL: Refusal = Refusal {
    feature: Feature::GenericTarget,
    target: None,
    gpus: &[],
    is_only_in_bundles: false,
    versions: Versions::ALL,
    symptom: "as \"no kernel image is available\", \"device kernel image is invalid\" or a crash",
    remedy: "build for each processor by name",
    evidence: Observed("6.4.3 and 7.2.4"),
};

pub const REFUSALS: &[Refusal] = &[
    Refusal {
        feature: Feature::CodeObject(2),
        versions: Versions::since(Version::new(6, 0, 0)),
        remedy: "build with -mcode-object-version=4 or later",
        evidence: Observed("5.7.1, which loads it, and 6.0.2 to 7.2.4"),
        ..USUAL_REFUSAL
    },
    Refusal {
        feature: Feature::CodeObject(3),
        versions: Versions::since(Version::new(7, 2, 0)),
        remedy: "build with -mcode-object-version=4 or later",
        ..USUAL_REFUSAL
    },
    Refusal {
        feature: Feature::CompressedBundle(1),
        remedy: "compress with clang 19 or later, or build without --offload-compress",
        evidence: Observed("5.2.3 to 7.2.4, which misread its header"),
        ..USUAL_REFUSAL
    },
    Refusal {
        feature: Feature::LongBundleTable,
        versions: Versions::since(Version::new(6, 4, 0)),
        remedy: "build for fewer targets, or for generic ones",
        evidence: Observed("5.2.3 to 6.3.3, which load its early entries, and 6.4.3 and 7.2.4"),
        ..USUAL_REFUSAL
    },
    Refusal {
        feature: Feature::LateBundleEntry,
        versions: Versions::since(Version::new(6, 0, 0)),
        remedy: "build for fewer targets, or for generic ones",
        evidence: Observed("5.2.3 and 5.7.1, which load it, and 6.0.2 to 7.2.4"),
        ..USUAL_REFUSAL
    },
    Refusal {
        target: Some("gfx9-generic"),
        is_only_in_bundles: true,
        versions: Versions::since(Version::new(7, 2, 0)),
        ..USUAL_REFUSAL
    },
    Refusal {
        target: Some("gfx11-generic"),
        gpus: &["gfx1152", "gfx1153"],
        versions: Versions::between(Version::new(6, 4, 0), Version::last_of(6, 4)),
        ..USUAL_REFUSAL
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
        versions: Versions::up_to(Version::last_of(6, 4)),
        evidence: Observed("5.2.3 to 6.4.3; 7.2.4 returns an error"),
    },
    QuirkRow {
        quirk: Quirk::CrashesWithoutCode,
        platform: Platform::Rocm,
        versions: Versions::since(Version::new(7, 0, 0)),
        evidence: Observed("6.4.3 and 7.2.4; public reports show it from 7.0 on"),
    },
    QuirkRow {
        quirk: Quirk::NeedsCodeForEveryGpu,
        platform: Platform::Rocm,
        versions: Versions::up_to(Version::last_of(6, 0)),
        evidence: Observed("5.2.3 to 6.0.2, and not on 6.1.0"),
    },
    QuirkRow {
        quirk: Quirk::ReadsCompressedBundlesForEachGpu,
        platform: Platform::Rocm,
        versions: Versions::between(Version::new(6, 2, 0), Version::last_of(6, 4)),
        evidence: Observed("6.3.3, 6.4.3 and 7.2.4"),
    },
];
