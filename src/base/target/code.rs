//! What an image was built for.

use std::fmt;

use super::{Gpu, Vendor, amd, intel, nvidia};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Amd(amd::Isa),
    /// SPIR-V that HIP compiles for any AMD GPU.
    AmdSpirv,
    Nvidia(nvidia::Isa),
    Intel(intel::Isa),
    /// SPIR-V of OpenCL's flavour.
    Spirv,
    /// SPIR-V of Vulkan's flavour.
    Shader,
    /// A processor that is not a GPU, or that kcheck does not know.
    Other(Box<str>),
}

/// How well code suits a GPU. Of several images, a runtime takes the one with the least value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Machine code, built for a GPU this many versions older.
    Native(u16),
    /// Machine code for the GPU's whole family.
    Generic,
    /// Code that is compiled when it is loaded, written for a GPU this many versions older.
    Compiled(u16),
}

impl Target {
    /// The target of a clang bundle entry such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    /// The host's entry has none.
    pub fn from_bundle_id(id: &str) -> Option<Self> {
        let (kind, triple) = id.split_once('-').unwrap_or(("", id));
        if kind == "host" {
            return None;
        }

        // Processor names hold dashes and triples vary in length, so neither can be split off.
        let dash = triple.find("-gfx").or_else(|| triple.find("-sm_"));
        let processor = dash.map_or("", |dash| &triple[dash + 1..]);
        Some(Self::from_triple(triple, processor))
    }

    pub fn from_triple(triple: &str, processor: &str) -> Self {
        let architecture = triple.split('-').next().unwrap_or_default();
        if let Some(version) = architecture.strip_prefix("amdgpu") {
            let implied = amd::processor_of_triple(version).filter(|_| processor.is_empty());
            return Self::amd(implied.unwrap_or(processor));
        }

        match architecture {
            "amdgcn" => Self::amd(processor),
            "nvptx" | "nvptx64" => Self::Nvidia(nvidia::Isa::parse(processor).unwrap_or_default()),
            "spirv64" if triple.contains("-amd-") => Self::AmdSpirv,
            "spir" | "spir64" | "spirv32" | "spirv64" => Self::Spirv,
            _ => Self::Other(architecture.into()),
        }
    }

    /// The target with an AMD target ID such as `gfx90a:xnack-`.
    pub fn amd(target_id: &str) -> Self {
        Self::Amd(amd::Isa::from_label(target_id))
    }

    pub fn vendor(&self) -> Option<Vendor> {
        match self {
            Self::Amd(_) | Self::AmdSpirv => Some(Vendor::Amd),
            Self::Nvidia(_) => Some(Vendor::Nvidia),
            Self::Intel(_) => Some(Vendor::Intel),
            Self::Spirv | Self::Shader | Self::Other(_) => None,
        }
    }

    /// The GPU that this target is named after. Code that is not tied to one has none.
    pub fn namesake(&self) -> Option<Gpu> {
        match self {
            Self::Amd(isa) => Some(Gpu::Amd(isa.clone())),
            Self::Nvidia(isa) => isa.sm.map(Gpu::Nvidia),
            Self::Intel(isa) => Some(Gpu::Intel(*isa)),
            Self::AmdSpirv | Self::Spirv | Self::Shader | Self::Other(_) => None,
        }
    }

    /// Whether this code is meant for the kind of GPU that `gpu` is, be it the right one or not.
    pub fn concerns(&self, gpu: &Gpu) -> bool {
        let is_same_vendor = self.vendor().is_some() && self.vendor() == gpu.vendor();
        is_same_vendor || self.suits(gpu)
    }

    /// How this code suits `gpu`. What is unknown about the GPU counts in favour.
    pub fn fit(&self, gpu: &Gpu) -> Option<Fit> {
        match (self, gpu) {
            (Self::Amd(code), Gpu::Amd(gpu)) => code.fit(gpu),
            (Self::Nvidia(code), Gpu::Nvidia(sm)) => code.fit(*sm),
            (Self::Intel(code), Gpu::Intel(gpu)) => code.fit(gpu),
            (Self::AmdSpirv, Gpu::Amd(_))
            | (Self::Spirv, Gpu::Intel(_) | Gpu::Other(_))
            | (Self::Shader, _) => Some(Fit::Compiled(0)),
            _ => None,
        }
    }

    pub fn suits(&self, gpu: &Gpu) -> bool {
        self.fit(gpu).is_some()
    }

    /// Whether this is machine code, and not a form that a driver compiles.
    pub fn is_machine_code(&self) -> bool {
        match self {
            Self::Amd(_) | Self::Intel(_) | Self::Other(_) => true,
            Self::Nvidia(isa) => isa.form == nvidia::Form::Cubin,
            Self::AmdSpirv | Self::Spirv | Self::Shader => false,
        }
    }

    /// It may use instructions that only one GPU or one family has.
    pub fn is_gpu_specific(&self) -> bool {
        matches!(self, Self::Nvidia(isa) if isa.scope != nvidia::Scope::Portable)
    }

    /// Whether this is SPIR-V for any vendor, be it of kernels or of shaders.
    pub fn is_standard_spirv(&self) -> bool {
        matches!(self, Self::Spirv | Self::Shader)
    }

    pub fn is_shader(&self) -> bool {
        *self == Self::Shader
    }

    /// Whether only a linker can make use of this code.
    pub fn is_link_input(&self) -> bool {
        matches!(self, Self::Nvidia(isa) if isa.form == nvidia::Form::Lto)
    }

    /// This label with the features that the image's header forces, since the loader goes by those.
    pub fn with_features_of(self, header: &Self) -> Self {
        match (&self, header) {
            (Self::Amd(label), Self::Amd(own)) if label.processor == own.processor => {
                header.clone()
            }
            _ => self,
        }
    }

    /// Whether this label lacks the `a` of the cubin's own `header`, as nvcc's for Tile kernels do.
    pub fn hides_suffix_of(&self, header: &Self) -> bool {
        let (Self::Nvidia(label), Self::Nvidia(own)) = (self, header) else {
            return false;
        };
        let exact = nvidia::Isa {
            scope: nvidia::Scope::Exact,
            ..*label
        };
        self.is_machine_code() && label.scope == nvidia::Scope::Portable && *own == exact
    }

    /// Whether this is Tile IR, which NVIDIA's driver compiles and kcheck does not read.
    pub fn is_tile_ir(&self) -> bool {
        matches!(self, Self::Nvidia(isa) if isa.form == nvidia::Form::Tile)
    }

    /// A header that names only a core is for the GPU after which its archive member is named.
    pub fn narrowed_to(&self, member_gpu: Option<intel::Isa>) -> Self {
        match (self, member_gpu) {
            (Self::Intel(own), Some(gpu)) if own.is_only_a_core() && gpu.is_known() => {
                Self::Intel(gpu)
            }
            _ => self.clone(),
        }
    }

    /// Its name without features, which is the same for `gfx90a` and `gfx90a:xnack-`.
    pub fn processor(&self) -> String {
        match self {
            Self::Amd(isa) => isa.processor.to_string(),
            _ => self.to_string(),
        }
    }

    /// Whether a runtime uses this code only when nothing was built for the GPU itself.
    pub fn is_fallback(&self) -> bool {
        !self.is_machine_code() || matches!(self, Self::Amd(isa) if isa.is_generic())
    }

    /// Whether `--target filter` selects this target: `gfx90a` selects `gfx90a:xnack-` too.
    pub fn is_selected_by(&self, filter: &str) -> bool {
        let name = self.to_string();
        let filter = filter.to_ascii_lowercase();

        let parts: Vec<&str> = name.split(':').collect();
        let mut wanted = filter.split(':');
        wanted.next() == parts.first().copied() && wanted.all(|feature| parts.contains(&feature))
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

#[cfg(test)]
mod tests {
    use super::*;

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
        let fit = |code: &str, gpu: &str| Target::amd(code).fit(&gpu.parse().unwrap());
        assert_eq!(fit("gfx90a", "gfx90a:xnack+"), Some(Fit::Native(0)));
        assert_eq!(fit("gfx90a:xnack-", "gfx90a"), Some(Fit::Native(0)));
        assert_eq!(fit("gfx90a:xnack-", "gfx90a:xnack+"), None);
        assert_eq!(fit("gfx1030", "gfx1031"), None);
        assert_eq!(
            fit("gfx9-4-generic:xnack-", "gfx950:xnack-"),
            Some(Fit::Generic)
        );
        assert_eq!(fit("gfx9-generic", "gfx90a"), None);
        assert_eq!(fit("gfx12-generic", "gfx1250"), None);
    }

    #[test]
    fn nvidia_minor_versions_and_suffixes() {
        let runs = |code, sm| nvidia::Isa::parse(code).unwrap().fit(sm).is_some();
        for (code, sm) in [
            ("sm_80", 89),
            ("sm_100f", 103),
            ("compute_80", 120),
            ("compute_90a", 90),
        ] {
            assert!(runs(code, sm), "{code} on {sm}");
        }
        for (code, sm) in [
            ("sm_86", 80),
            ("sm_87", 89),
            ("sm_100a", 103),
            ("compute_90a", 100),
            ("compute_100f", 120),
        ] {
            assert!(!runs(code, sm), "{code} on {sm}");
        }
    }
}
