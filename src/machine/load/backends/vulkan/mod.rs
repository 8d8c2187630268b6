//! Vulkan: a module has loaded once each of its compute shaders has become a pipeline.

mod device;
mod pipeline;
mod validation;

use std::ffi::CStr;

use ash::vk;

use self::device::PhysicalDevice;
use self::pipeline::Objects;
use super::{Backend, Library, Result, Runtime, Setting, Started};
use crate::base::facts::errors;
use crate::machine::load::protocol::{Chip, Error, Gpu, SymbolKind};
use crate::model::api;

pub const BACKEND: Backend = Backend {
    api: &api::vulkan::API,
    starts_early: false,
    // A test must leave nothing in the drivers' caches, and must not be answered from them.
    environment: &[
        Setting {
            name: "MESA_SHADER_CACHE_DISABLE",
            value: "true",
        },
        Setting {
            name: "__GL_SHADER_DISK_CACHE",
            value: "0",
        },
        Setting {
            name: "VK_LAYER_DISABLES",
            value: "VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT",
        },
    ],
    helper_environment: &[],
    start,
};

struct Vulkan {
    instance: ash::Instance,
    physical_devices: Vec<PhysicalDevice>,
    selected: Option<Selected>,
}

struct Selected {
    device: ash::Device,
    push_constant_bytes: u32,
}

fn driver_error(result: vk::Result) -> Error {
    let name = errors::name_in(errors::VULKAN, result.as_raw().into());
    Error::with_code(name.map(String::from), result.as_raw())
}

fn start(library: &Library) -> Result<Started> {
    // SAFETY: that is the type of the function, and the library stays open.
    let entry = unsafe {
        let get_instance_proc_addr = super::function(library, "vkGetInstanceProcAddr")
            .ok_or_else(|| Error::unsupported("the library has no vkGetInstanceProcAddr"))?;
        ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr,
        })
    };
    // SAFETY: the call takes no arguments.
    let version = unsafe { entry.try_enumerate_instance_version() }.map_err(driver_error)?;
    let version = version.filter(|&version| version >= vk::API_VERSION_1_1);
    let version = version.ok_or_else(|| Error::refused("its version is too old to ask"))?;

    let is_validated = validation::is_installed(&entry);
    let instance = create_instance(&entry, version, is_validated)?;
    let mut physical_devices = PhysicalDevice::all(&instance, version)?;
    // A CPU's own gaps say nothing about a GPU, so it stands in only where there is none.
    if physical_devices.iter().any(|it| !it.description.is_cpu) {
        physical_devices.retain(|it| !it.description.is_cpu);
    }

    let mut gpus = Vec::new();
    for PhysicalDevice { description, .. } in &physical_devices {
        gpus.push(Gpu {
            name: description.name.clone(),
            chip: Chip::Vulkan(Box::new(description.clone())),
        });
    }
    let version = format!(
        "{}.{}.{} {} the validation layer",
        vk::api_version_major(version),
        vk::api_version_minor(version),
        vk::api_version_patch(version),
        if is_validated { "with" } else { "without" }
    );
    let runtime = Box::new(Vulkan {
        instance,
        physical_devices,
        selected: None,
    });
    Ok(Started {
        runtime,
        version,
        gpus,
    })
}

fn create_instance(entry: &ash::Entry, version: u32, is_validated: bool) -> Result<ash::Instance> {
    let application = vk::ApplicationInfo::default()
        .application_name(c"kcheck")
        .api_version(version);
    let layers = [validation::LAYER.as_ptr()];
    let extensions = [ash::ext::debug_utils::NAME.as_ptr()];
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if is_validated {
        info = info
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions);
    }

    // SAFETY: all that `info` points at outlives the call.
    let instance = unsafe { entry.create_instance(&info, None) }.map_err(driver_error)?;
    if is_validated {
        validation::listen(entry, &instance).map_err(driver_error)?;
    }
    Ok(instance)
}

impl Runtime for Vulkan {
    fn select(&mut self, gpu: usize) -> Result<()> {
        let physical = self.physical_devices.get(gpu);
        let physical = physical.ok_or_else(Error::gpu_is_gone)?;
        self.selected = Some(Selected {
            device: physical.open(&self.instance)?,
            push_constant_bytes: physical.description.limits.push_constants.unwrap_or(0),
        });
        Ok(())
    }

    unsafe fn load(&mut self, image: &[u8]) -> Result<()> {
        let selected = self.selected.as_ref().ok_or_else(Error::gpu_is_gone)?;
        // What the layer has said so far is not about this module.
        validation::take_objections();
        Objects::new(&selected.device).create_pipelines(image, selected.push_constant_bytes)
    }

    fn objections(&mut self) -> Vec<String> {
        validation::take_objections()
    }

    /// Vulkan has no lookup. A name that is not in the module would have failed its pipeline.
    fn resolve(&mut self, _kind: SymbolKind, _name: &CStr) -> Result<()> {
        Ok(())
    }

    fn unload(&mut self) {}
}
