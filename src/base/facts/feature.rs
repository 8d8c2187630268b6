//! What a reader sees in a file that not every release of a runtime can load.

use std::fmt;

use super::{Evidence, Platform, Version, Versions, cuda, rocm};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Feature {
    /// An AMD code object of this version.
    CodeObject(u8),
    /// A compressed offload bundle of this version.
    CompressedBundle(u16),
    /// Code for a whole family of AMD GPUs.
    GenericTarget,
    GenericTargetInCompressedBundle,
    /// SPIR-V that HIP compiles when it is loaded.
    AmdSpirv,
    AmdSpirvInCompressedBundle,
    /// A plain bundle whose table of entries is longer than HIP reads.
    LongBundleTable,
    /// An entry that such a table lists past that size.
    LateBundleEntry,
    /// Code that kpack has moved out of its library.
    Kpack,
    /// Intel's format before zebin.
    PatchTokens,
    /// PTX of this version.
    Ptx(Version),
    /// A cubin that a CUDA toolkit of this major version built.
    CubinToolkit(u32),
    /// A fatbin entry that is compressed with zstd.
    ZstdFatbin,
}

/// Which releases load a feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Requirement {
    pub platform: Platform,
    /// Every earlier version fails.
    pub oldest: Version,
    /// The first version known to work, if any. It is later than `oldest` where those between them
    /// were never tried.
    pub known_to_work: Option<Version>,
    pub feature: Feature,
    /// How to build for older releases.
    pub remedy: &'static str,
    pub evidence: Evidence,
}

impl Feature {
    /// The software that has to support it.
    pub fn platform(self) -> Platform {
        match self {
            Self::Ptx(_) | Self::CubinToolkit(_) | Self::ZstdFatbin => Platform::Cuda,
            Self::CodeObject(_)
            | Self::CompressedBundle(_)
            | Self::GenericTarget
            | Self::GenericTargetInCompressedBundle
            | Self::AmdSpirv
            | Self::AmdSpirvInCompressedBundle
            | Self::LongBundleTable
            | Self::LateBundleEntry
            | Self::Kpack => Platform::Rocm,
            Self::PatchTokens => Platform::Intel,
        }
    }

    /// The releases that load it. `None` if every release does.
    pub fn requirement(self) -> Option<Requirement> {
        if let Self::Ptx(version) = self {
            return cuda::ptx_requirement(version);
        }
        if let Self::CubinToolkit(major) = self {
            return cuda::cubin_requirement(major);
        }

        let mut rows = rocm::REQUIREMENTS.iter().chain(cuda::REQUIREMENTS);
        rows.find(|row| row.feature == self).copied()
    }
}

impl Requirement {
    /// Whether the first version that works is known.
    pub fn is_exact(&self) -> bool {
        self.known_to_work == Some(self.oldest)
    }

    /// Whether `runtime` loads the feature. `None` if that is not known.
    pub fn is_met_by(&self, runtime: &Versions) -> Option<bool> {
        if runtime.ends_before(self.oldest) {
            return Some(false);
        }
        (runtime.oldest >= self.known_to_work?).then_some(true)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::CodeObject(version) => write!(out, "code object v{version}"),
            Self::CompressedBundle(version) => write!(out, "compressed bundle v{version}"),
            Self::GenericTarget => out.write_str("generic target"),
            Self::GenericTargetInCompressedBundle => {
                out.write_str("generic target in a compressed bundle")
            }
            Self::AmdSpirv => out.write_str("amdgcnspirv"),
            Self::AmdSpirvInCompressedBundle => out.write_str("amdgcnspirv in a compressed bundle"),
            Self::LongBundleTable => write!(
                out,
                "a bundle with a header of over {} bytes",
                rocm::MAX_BUNDLE_TABLE
            ),
            Self::LateBundleEntry => write!(
                out,
                "an entry past the first {} bytes of a bundle's header",
                rocm::MAX_BUNDLE_TABLE
            ),
            Self::Kpack => out.write_str("a kpack archive"),
            Self::PatchTokens => out.write_str("a patch-token binary"),
            Self::Ptx(version) => write!(out, "PTX {version}"),
            Self::CubinToolkit(major) => write!(out, "a cubin from toolkit {major}"),
            Self::ZstdFatbin => out.write_str("zstd compression"),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bound = if self.is_exact() { "" } else { "at least " };
        let version = Versions::between(self.oldest, self.oldest);
        write!(out, "{bound}{}", self.platform.describe(version))
    }
}
