//! Instruction sets, and which code runs on which GPU.

pub mod amd;
pub mod intel;
pub mod nvidia;

use std::fmt;
use std::str::FromStr;

/// What an image was built for, or what a GPU is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Amd(amd::Isa),
    /// SPIR-V that HIP compiles for any AMD GPU.
    AmdSpirv,
    Nvidia(nvidia::Isa),
    Intel(intel::Isa),
    /// OpenCL-flavoured SPIR-V. As a GPU: a device that takes nothing else.
    Spirv,
    /// Vulkan-flavoured SPIR-V, which every vendor compiles.
    Shader,
    Other(Box<str>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vendor {
    Amd,
    Nvidia,
    Intel,
}

/// How code suits a GPU. A runtime takes the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// With how many versions the code is behind the GPU.
    Native(u16),
    Generic,
    /// Compiled when it is loaded.
    Compiled(u16),
}

impl Vendor {
    pub const ALL: [Self; 3] = [Self::Amd, Self::Nvidia, Self::Intel];
}

impl Target {
    /// The target of a clang bundle entry such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    /// The host's entry has none.
    pub fn from_bundle_id(id: &str) -> Option<Self> {
        let (kind, triple) = id.split_once('-').unwrap_or(("", id));
        // Processor names hold dashes and triples vary in length, so neither can be split off.
        let processor = ["-gfx", "-sm_"].iter().find_map(|start| triple.find(start));
        (kind != "host")
            .then(|| Self::from_triple(triple, processor.map_or("", |at| &triple[at + 1..])))
    }

    pub fn from_triple(triple: &str, processor: &str) -> Self {
        let architecture = triple.split('-').next().unwrap_or_default();
        match architecture {
            "amdgcn" | "amdgpu" => Self::Amd(amd::Isa::from_label(processor)),
            "nvptx" | "nvptx64" => Self::Nvidia(nvidia::Isa::parse(processor).unwrap_or_default()),
            "spirv64" if triple.contains("-amd-") => Self::AmdSpirv,
            "spir" | "spir64" | "spirv32" | "spirv64" => Self::Spirv,
            _ => Self::Other(architecture.into()),
        }
    }

    pub fn vendor(&self) -> Option<Vendor> {
        match self {
            Self::Amd(_) | Self::AmdSpirv => Some(Vendor::Amd),
            Self::Nvidia(_) => Some(Vendor::Nvidia),
            Self::Intel(_) | Self::Spirv => Some(Vendor::Intel),
            Self::Shader | Self::Other(_) => None,
        }
    }

    /// Whether code for this target is meant for `gpu`'s kind of runtime at all.
    pub fn concerns(&self, gpu: &Self) -> bool {
        *self == Self::Shader || self.vendor() == gpu.vendor()
    }

    /// How code for this target suits `gpu`. What is unknown about the GPU counts in favour.
    pub fn fit(&self, gpu: &Self) -> Option<Fit> {
        match (self, gpu) {
            (Self::Amd(code), Self::Amd(gpu)) => code.fit(gpu),
            (Self::Nvidia(code), Self::Nvidia(gpu)) => code.fit(gpu),
            (Self::Intel(code), Self::Intel(gpu)) => code.suits(gpu).then_some(Fit::Native(0)),
            (Self::AmdSpirv, Self::Amd(_))
            | (Self::Spirv, Self::Intel(_) | Self::Spirv)
            | (Self::Shader, _) => Some(Fit::Compiled(0)),
            _ => None,
        }
    }

    pub fn suits(&self, gpu: &Self) -> bool {
        self.fit(gpu).is_some()
    }

    /// Whether a runtime uses this code only when nothing was built for the GPU itself.
    pub fn is_fallback(&self) -> bool {
        match self {
            Self::Amd(isa) => isa.is_generic(),
            Self::Nvidia(isa) => isa.form != nvidia::Form::Cubin,
            Self::Intel(_) | Self::Other(_) => false,
            Self::AmdSpirv | Self::Spirv | Self::Shader => true,
        }
    }

    /// Whether `--target filter` selects this target: `gfx90a` selects `gfx90a:xnack-` too.
    pub fn is_selected_by(&self, filter: &str) -> bool {
        let (name, filter) = (self.to_string(), filter.to_ascii_lowercase());
        let (mut have, mut wanted) = (name.split(':'), filter.split(':'));
        have.next() == wanted.next() && wanted.all(|feature| have.clone().any(|own| own == feature))
    }

    /// Bytes of LDS or shared memory that one workgroup can have.
    pub fn shared_memory_limit(&self) -> Option<u32> {
        match self {
            Self::Amd(isa) => isa.lds_limit(),
            Self::Nvidia(isa) => isa.shared_memory_limit(),
            _ => None,
        }
    }

    /// The compiler option that adds this GPU to a build.
    pub fn build_option(&self) -> String {
        match self {
            Self::Amd(isa) => format!("--offload-arch={}", isa.processor),
            Self::Nvidia(isa) => format!("-gencode arch=compute_{0},code=sm_{0}", isa.sm),
            Self::Intel(isa) if isa.is_known() => format!("ocloc's -device {isa}"),
            _ => "-fsycl-targets=spir64".into(),
        }
    }
}

/// Reads a GPU as `--gpu` names it.
impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase();
        let name = name.strip_prefix(amd::TRIPLE_PREFIX).unwrap_or(&name);
        let gpu = if name.starts_with("gfx") {
            amd::Isa::parse_gpu(name).map(Self::Amd)
        } else if name.starts_with("sm_") {
            nvidia::Isa::parse_gpu(name).map(Self::Nvidia)
        } else {
            intel::Isa::parse(name).map(Self::Intel).ok_or_else(|| {
                format!(
                    "name one like gfx1100, gfx90a:xnack- or sm_90, or one of {}",
                    intel::product_names()
                )
            })
        };
        gpu.map_err(|why| format!("'{}' is not a GPU: {why}", text.trim()))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Amd(isa) => isa.fmt(out),
            Self::AmdSpirv => out.write_str("amdgcnspirv"),
            Self::Nvidia(isa) => isa.fmt(out),
            Self::Intel(isa) => isa.fmt(out),
            Self::Spirv => out.write_str("spirv"),
            Self::Shader => out.write_str("spirv-shader"),
            Self::Other(name) => out.write_str(name),
        }
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Amd => "AMD",
            Self::Nvidia => "NVIDIA",
            Self::Intel => "Intel",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(entry: &str, gpu: &str) -> Option<Fit> {
        Target::from_bundle_id(entry)
            .unwrap()
            .fit(&gpu.parse().unwrap())
    }

    #[test]
    fn bundle_ids_of_every_age_give_the_same_target() {
        for id in [
            "hipv4-amdgcn-amd-amdhsa--gfx906",
            "hip-amdgcn-amd-amdhsa-gfx906",
            "hcc-amdgcn-amd-amdhsa-unknown-gfx906",
        ] {
            assert_eq!(Target::from_bundle_id(id).unwrap().to_string(), "gfx906");
        }
        assert_eq!(Target::from_bundle_id("host-x86_64-unknown-linux--"), None);
        assert_eq!(
            Target::from_bundle_id("hip-spirv64-amd-amdhsa--amdgcnspirv"),
            Some(Target::AmdSpirv)
        );
    }

    #[test]
    fn amd_features_and_generic_targets() {
        let amd = |code: &str, gpu| fit(&format!("hipv4-amdgcn-amd-amdhsa--{code}"), gpu);
        assert_eq!(amd("gfx90a", "gfx90a:xnack+"), Some(Fit::Native(0)));
        assert_eq!(amd("gfx90a:xnack-", "gfx90a"), Some(Fit::Native(0)));
        assert_eq!(amd("gfx90a:xnack-", "gfx90a:xnack+"), None);
        assert_eq!(amd("gfx1030", "gfx1031"), None);
        assert_eq!(
            amd("gfx9-4-generic:xnack-", "gfx950:xnack-"),
            Some(Fit::Generic)
        );
        assert_eq!(amd("gfx9-generic", "gfx90a"), None);
        assert_eq!(amd("gfx12-generic", "gfx1250"), None);
    }

    #[test]
    fn nvidia_minor_versions_and_suffixes() {
        let runs = |code, gpu: &str| {
            Target::Nvidia(nvidia::Isa::parse(code).unwrap())
                .fit(&gpu.parse().unwrap())
                .is_some()
        };
        for (code, gpu) in [
            ("sm_80", "sm_89"),
            ("sm_100f", "sm_103"),
            ("compute_80", "sm_120"),
            ("compute_90a", "sm_90"),
        ] {
            assert!(runs(code, gpu), "{code} on {gpu}");
        }
        for (code, gpu) in [
            ("sm_86", "sm_80"),
            ("sm_87", "sm_89"),
            ("sm_100a", "sm_103"),
            ("compute_90a", "sm_100"),
            ("compute_100f", "sm_120"),
        ] {
            assert!(!runs(code, gpu), "{code} on {gpu}");
        }
    }

    #[test]
    fn mistyped_gpus_are_refused_and_future_ones_are_not() {
        for text in [
            "gfx11OO",
            "gfx110",
            "gfx90a:xnack",
            "gfx1100:xnack+",
            "gfx11-generic",
            "sm_9",
            "dg3",
            "",
        ] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
        for text in ["GFX90A:XNACK-", "gfx1399", "sm_130", "DG2", "12.55.8"] {
            assert!(text.parse::<Target>().is_ok(), "{text}");
        }
    }
}
