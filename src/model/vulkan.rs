//! What a Vulkan driver says of a device, and what a shader asks a program to supply.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::target::{Gpu, Vendor, product};

/// Vulkan gives the minor version ten bits.
const MAX_MINOR_VERSION: u32 = 1023;

/// One device, as its Vulkan driver describes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct VulkanDevice {
    pub name: String,
    pub vendor_id: u32,
    pub device_id: u32,
    pub is_cpu: bool,
    /// The minor version of Vulkan 1. `None` if the source did not say.
    pub minor_version: Option<u32>,
    pub limits: VulkanLimits,
    /// Its versions, extensions, true features and subgroup operations, in lower case.
    abilities: BTreeSet<String>,
}

/// The limits that matter to a compute shader. Each is `None` if the source did not say.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct VulkanLimits {
    pub shared_memory: Option<u32>,
    pub invocations: Option<u32>,
    pub workgroup_extents: Option<[u32; 3]>,
    pub push_constants: Option<u32>,
}

/// What the shaders of one module expect a program to supply.
#[derive(Debug, Clone, Default)]
pub struct ShaderInterface {
    /// In the order of their sets and numbers, each once.
    pub bindings: Vec<Binding>,
    pub has_push_constants: bool,
    /// `None` if there are none, or if their size is not fixed.
    pub push_constant_bytes: Option<u64>,
    /// The ids by which a program sets them.
    pub specialization_constants: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
pub struct Binding {
    pub set: u32,
    pub number: u32,
    pub kind: DescriptorKind,
    /// `None` for an array whose length the program chooses.
    pub count: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
}

impl VulkanDevice {
    /// Records an extension, a true feature or a bit such as `VK_SUBGROUP_FEATURE_VOTE_BIT`.
    pub fn add(&mut self, ability: &str) {
        let name = ability.to_ascii_lowercase();
        // The aliases of a bit differ only after `_BIT`, and vulkaninfo leaves out the prefix.
        let name = match name.find("subgroup_feature_") {
            Some(start) => name[start..].split("_bit").next().unwrap_or_default(),
            None => &name,
        };
        self.abilities.insert(name.into());
    }

    /// Records that it has Vulkan 1.`minor`, and so all earlier versions too.
    pub fn set_version(&mut self, minor: u32) {
        self.minor_version = Some(minor);
        for older in 0..=minor.min(MAX_MINOR_VERSION) {
            self.add(&format!("VK_VERSION_1_{older}"));
        }
    }

    pub fn has(&self, ability: &str) -> bool {
        self.abilities.contains(&ability.to_ascii_lowercase())
    }

    pub fn has_any(&self, abilities: &[&str]) -> bool {
        abilities.iter().any(|ability| self.has(ability))
    }

    /// The GPU that it is or, if kcheck does not know that, one called by its name.
    pub fn gpu(&self) -> Gpu {
        let vendor = Vendor::of_pci_id(self.vendor_id);
        let by_id = vendor.and_then(|vendor| product::by_pci_id(vendor, self.device_id));
        let short_name = self.name.split(" (").next().unwrap_or_default();
        by_id
            .or_else(|| product::find_in(&self.name))
            .unwrap_or_else(|| Gpu::Other(short_name.into()))
    }
}

impl DescriptorKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampler => "sampler",
            Self::CombinedImageSampler => "combined image sampler",
            Self::SampledImage => "sampled image",
            Self::StorageImage => "storage image",
            Self::UniformTexelBuffer => "uniform texel buffer",
            Self::StorageTexelBuffer => "storage texel buffer",
            Self::UniformBuffer => "uniform buffer",
            Self::StorageBuffer => "storage buffer",
            Self::InputAttachment => "input attachment",
            Self::AccelerationStructure => "acceleration structure",
        }
    }
}
