//! Which GPUs and runtimes to assume: those of a paste, or this machine's.

mod amd;
pub mod environment;
mod hardware;
mod intel;
pub mod libraries;
mod nvidia;
pub mod paste;
pub mod tool;
mod visibility;

use crate::base::target::Vendor;
use crate::model::System;
use crate::model::api;

/// Asks only about `vendors`, since a vendor's tool takes longer than most checks.
pub fn detect(vendors: &[Vendor]) -> System {
    let mut system = System::default();
    for vendor in vendors {
        let (mut found, api) = match vendor {
            Vendor::Amd => (amd::detect(), &api::hip::API),
            Vendor::Nvidia => (nvidia::detect(), &api::cuda::API),
            Vendor::Intel => (intel::detect(), &api::level_zero::API),
        };
        if found.devices.is_empty() && found.obstacles.is_empty() {
            continue;
        }

        for device in &mut found.devices {
            device.is_detected = true;
        }
        system.devices.append(&mut found.devices);
        system.runtimes.append(&mut found.runtimes);
        system.obstacles.append(&mut found.obstacles);
        system.unlisted.append(&mut found.unlisted);
        system.installed.extend(libraries::installed(api));
    }
    system
}

/// Adds what Vulkan's drivers say of this machine's GPUs, if vulkaninfo is installed.
pub fn detect_vulkan(system: &mut System) {
    let text = tool::output_of("vulkaninfo", &[]).unwrap_or_default();
    let devices = paste::vulkaninfo::read(&paste::clean(&text), "vulkaninfo");
    for mut device in devices.unwrap_or_default() {
        // What a CPU can do says nothing about a GPU.
        if device.vulkan.as_ref().is_some_and(|vulkan| !vulkan.is_cpu) {
            device.is_detected = true;
            system.add_device(device);
        }
    }
}
