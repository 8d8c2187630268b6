//! Asks a physical device what it can do, and opens it with all of that enabled.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use ash::vk;

use super::driver_error;
use crate::base::facts::vulkan::{self as facts, Structure};
use crate::machine::load::backends::Result;
use crate::machine::load::protocol::Error;
use crate::model::{VulkanDevice, VulkanLimits};

/// More than any structure of the registry has. A test holds the registry to it.
const MAX_MEMBERS: usize = 64;

pub struct PhysicalDevice {
    handle: vk::PhysicalDevice,
    pub description: VulkanDevice,
    /// Its extensions that shaders can depend on.
    extensions: Vec<CString>,
}

/// Stands for any [`Structure`], so that features newer than `ash` can be asked for and enabled.
#[repr(C)]
struct RawStructure {
    s_type: i32,
    p_next: *mut c_void,
    members: [u32; MAX_MEMBERS],
}

/// The answers to `vkGetPhysicalDeviceFeatures2`, linked as `vkCreateDevice` takes them.
struct Features {
    /// The first has the members of `VkPhysicalDeviceFeatures2`.
    chain: Vec<RawStructure>,
    /// The names of each structure's members.
    names: Vec<&'static [&'static str]>,
}

impl RawStructure {
    fn new(s_type: i32) -> Self {
        Self {
            s_type,
            p_next: null_mut(),
            members: [0; MAX_MEMBERS],
        }
    }

    fn add_true_members(&self, names: &[&str], device: &mut VulkanDevice) {
        for (name, &value) in names.iter().zip(&self.members) {
            if value != vk::FALSE {
                device.add(name);
            }
        }
    }
}

impl PhysicalDevice {
    /// `version` is the instance's, which also limits what a device may be asked.
    pub fn all(instance: &ash::Instance, version: u32) -> Result<Vec<Self>> {
        // SAFETY: the instance exists.
        let handles = unsafe { instance.enumerate_physical_devices() }.map_err(driver_error)?;
        let devices = handles
            .into_iter()
            .map(|handle| Self::ask(instance, handle, version));
        devices.collect()
    }

    fn ask(instance: &ash::Instance, handle: vk::PhysicalDevice, version: u32) -> Result<Self> {
        // SAFETY: the instance listed the device.
        let (properties, extensions) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.enumerate_device_extension_properties(handle),
            )
        };
        let mut device = Self {
            handle,
            description: describe(&properties),
            extensions: Vec::new(),
        };
        let version = version.min(properties.api_version);
        device
            .description
            .set_version(vk::api_version_minor(version));

        for extension in extensions.map_err(driver_error)? {
            let name = extension.extension_name_as_c_str().unwrap_or_default();
            let text = name.to_string_lossy();
            device.description.add(&text);
            if facts::matters_to_shaders(&text) {
                device.extensions.push(name.into());
            }
        }
        // Both may not be enabled at once.
        if device.description.has("VK_KHR_buffer_device_address") {
            let older = c"VK_EXT_buffer_device_address";
            device.extensions.retain(|name| name.as_c_str() != older);
        }

        let features = device.features(instance);
        for (structure, names) in features.chain.iter().zip(features.names) {
            structure.add_true_members(names, &mut device.description);
        }
        device.add_properties(instance);
        Ok(device)
    }

    /// The structures that the device knows. One that was promoted to a version of Vulkan may not
    /// be chained beside that version's own.
    fn structures(&self) -> Vec<&'static Structure> {
        let mut structures = Vec::<&Structure>::new();
        let mut core_members = Vec::<&str>::new();
        for structure in facts::FEATURE_STRUCTURES {
            let is_promoted = structure
                .members
                .iter()
                .any(|name| core_members.contains(name));
            if is_promoted || !self.description.has_any(structure.requires) {
                continue;
            }
            if matches!(structure.requires, [only] if only.starts_with("VK_VERSION")) {
                core_members.extend(structure.members);
            }
            structures.push(structure);
        }
        structures
    }

    fn features(&self, instance: &ash::Instance) -> Features {
        let head = vk::StructureType::PHYSICAL_DEVICE_FEATURES_2.as_raw();
        let mut features = Features {
            chain: vec![RawStructure::new(head)],
            names: vec![facts::BASE_FEATURES],
        };
        for structure in self.structures() {
            features.chain.push(RawStructure::new(structure.s_type));
            features.names.push(structure.members);
        }

        let first = features.chain.as_mut_ptr();
        // SAFETY: the indexes are inside the vector, whose items stay where they are. Each starts
        // as Vulkan's structure of its type does, and is at least as long.
        unsafe {
            for index in 1..features.names.len() {
                (*first.add(index - 1)).p_next = first.add(index).cast();
            }
            instance.get_physical_device_features2(self.handle, &mut *first.cast());
        }
        features
    }

    /// Adds the subgroup operations and the controls of floating-point behaviour.
    fn add_properties(&mut self, instance: &ash::Instance) {
        let mut float_controls = RawStructure::new(facts::FLOAT_CONTROLS.s_type);
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        if self.description.has_any(facts::FLOAT_CONTROLS.requires) {
            subgroups.p_next = (&raw mut float_controls).cast();
        }
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the instance listed the device, and the chain outlives the call.
        unsafe { instance.get_physical_device_properties2(self.handle, &mut properties) };

        float_controls.add_true_members(facts::FLOAT_CONTROLS.members, &mut self.description);
        for &(position, name) in facts::SUBGROUP_BITS {
            if subgroups.supported_operations.as_raw() & (1 << position) != 0 {
                self.description.add(name);
            }
        }
    }

    pub fn open(&self, instance: &ash::Instance) -> Result<ash::Device> {
        // SAFETY: the instance listed the device.
        let families = unsafe { instance.get_physical_device_queue_family_properties(self.handle) };
        let mut families = families.iter();
        let family = families.position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = family.ok_or_else(|| Error::refused("it has no queue for compute work"))?;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family as u32)
            .queue_priorities(&[1.0])];

        let features = self.features(instance);
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions);
        info.p_next = features.chain.as_ptr().cast();
        // SAFETY: all that `info` points at outlives the call.
        unsafe { instance.create_device(self.handle, &info, None) }.map_err(driver_error)
    }
}

fn describe(properties: &vk::PhysicalDeviceProperties) -> VulkanDevice {
    let name = properties.device_name_as_c_str().unwrap_or_default();
    let limits = &properties.limits;

    let mut device = VulkanDevice::default();
    device.name = name.to_string_lossy().into();
    device.vendor_id = properties.vendor_id;
    device.device_id = properties.device_id;
    device.is_cpu = properties.device_type == vk::PhysicalDeviceType::CPU;
    device.limits = VulkanLimits {
        shared_memory: Some(limits.max_compute_shared_memory_size),
        invocations: Some(limits.max_compute_work_group_invocations),
        workgroup_extents: Some(limits.max_compute_work_group_size),
        push_constants: Some(limits.max_push_constants_size),
    };
    device
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_raw_structure_has_room_for_every_real_one() {
        let structures = facts::FEATURE_STRUCTURES
            .iter()
            .chain([&facts::FLOAT_CONTROLS]);
        let longest = structures.map(|structure| structure.members.len()).max();
        assert!(longest.max(Some(facts::BASE_FEATURES.len())) <= Some(MAX_MEMBERS));
    }
}
