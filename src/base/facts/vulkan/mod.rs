//! What Vulkan asks of a device before it may be given a shader.

#[rustfmt::skip]
mod registry;

pub use self::registry::{
    BASE_FEATURES, CAPABILITIES, EXTENSIONS, FEATURE_STRUCTURES, FLOAT_CONTROLS, SUBGROUP_BITS,
};

/// One way for a device to have a capability or an extension of SPIR-V. Any one way is enough.
pub struct Enable {
    /// A feature, a property or a subgroup operation that has to be there.
    pub flag: Option<&'static str>,
    /// Versions and extensions of Vulkan, of which one has to be there.
    pub requires: &'static [&'static str],
}

pub struct Capability {
    pub number: u32,
    pub name: &'static str,
    pub enables: &'static [Enable],
}

pub struct Extension {
    pub name: &'static str,
    pub enables: &'static [Enable],
}

/// A structure that has only 32-bit members after `sType` and `pNext`.
pub struct Structure {
    pub s_type: i32,
    /// Versions and extensions of Vulkan, any of which brings it.
    pub requires: &'static [&'static str],
    pub members: &'static [&'static str],
}

/// For each minor version of SPIR-V 1: what lets a device take it. The source is the Vulkan
/// specification's appendix on the SPIR-V environment.
const SPIRV_VERSIONS: [&[&str]; 7] = [
    &["VK_VERSION_1_0"],
    &["VK_VERSION_1_1"],
    &["VK_VERSION_1_1"],
    &["VK_VERSION_1_1"],
    &["VK_VERSION_1_2", "VK_KHR_spirv_1_4"],
    &["VK_VERSION_1_2"],
    &["VK_VERSION_1_3"],
];

/// The versions and extensions of Vulkan, of which a device needs one to take this SPIR-V.
pub fn needed_for_spirv(major: u8, minor: u8) -> &'static [&'static str] {
    match SPIRV_VERSIONS.get(usize::from(minor)) {
        Some(requires) if major == 1 => requires,
        _ => &[],
    }
}

/// `None` if Vulkan does not allow the capability, or if it is newer than the registry.
pub fn capability(number: u32) -> Option<&'static Capability> {
    let found = CAPABILITIES.binary_search_by_key(&number, |row| row.number);
    Some(&CAPABILITIES[found.ok()?])
}

pub fn extension(name: &str) -> Option<&'static Extension> {
    EXTENSIONS.iter().find(|row| row.name == name)
}

/// The name of any capability of SPIR-V, or else its number.
pub fn capability_name(number: u32) -> String {
    match (spirv::Capability::from_u32(number), capability(number)) {
        (Some(known), _) => format!("{known:?}"),
        (None, Some(row)) => row.name.into(),
        (None, None) => number.to_string(),
    }
}

/// Whether a shader can depend on this extension of Vulkan.
pub fn matters_to_shaders(name: &str) -> bool {
    let of_capabilities = CAPABILITIES.iter().flat_map(|row| row.enables);
    let of_extensions = EXTENSIONS.iter().flat_map(|row| row.enables);
    let enables = of_capabilities.chain(of_extensions);
    let mut lists = enables.map(|enable| enable.requires).chain(SPIRV_VERSIONS);
    lists.any(|requires| requires.contains(&name))
}
