//! Which GPUs and runtimes to assume: those of a paste, or this machine's.

mod amd;
pub mod environment;
pub mod hardware;
mod intel;
pub mod libraries;
pub mod nvidia;
pub mod paste;
pub mod python;
pub mod tool;
mod visibility;
#[cfg(windows)]
mod windows;
pub mod wsl;

use std::path::Path;

use crate::base::target::Vendor;
use crate::base::variables::Variables;
use crate::base::wording::file_name;
use crate::model::{Device, Jit, System, api};

/// Asks only about `vendors`, since a vendor's tool takes longer than most checks. `variables`
/// are those of the program that is to use the GPUs.
pub fn detect(vendors: &[Vendor], variables: &Variables) -> System {
    let mut system = System::default();
    for vendor in vendors {
        let mut found = detect_one(*vendor, variables);
        if found.shows_no_gpu() {
            continue;
        }

        for device in &mut found.devices {
            device.is_detected = true;
        }
        for runtime in &mut found.runtimes {
            runtime.jit = Jit::of(runtime, variables);
        }
        system.devices.append(&mut found.devices);
        system.runtimes.append(&mut found.runtimes);
        system.obstacles.append(&mut found.obstacles);
        system.unlisted.append(&mut found.unlisted);
        let api = api::for_vendor(*vendor);
        system
            .installed
            .extend(libraries::installed(api, variables));
    }
    system
}

fn detect_one(vendor: Vendor, variables: &Variables) -> System {
    match vendor {
        #[cfg(windows)]
        _ if hardware::is_real() => windows::detect(vendor, variables),
        Vendor::Amd => amd::detect(variables),
        Vendor::Nvidia => nvidia::detect(variables),
        Vendor::Intel => intel::detect(),
    }
}

/// Adds what keeps a program from the GPUs, given the libraries that it loads.
pub fn judge_loaded<'a>(system: &mut System, libraries: impl Iterator<Item = &'a Path>) {
    let is_amds = |device: &Device| device.is_detected && device.gpu.vendor() == Some(Vendor::Amd);
    if system.devices.iter().any(is_amds) {
        let is_hsa =
            |path: &&Path| file_name(&path.to_string_lossy()).starts_with(wsl::HSA_LIBRARY);
        let obstacle = libraries.filter(is_hsa).find_map(wsl::hsa_obstacle);
        system.obstacles.extend(obstacle);
    }
}

/// Adds what Vulkan's drivers say of this machine's GPUs, if vulkaninfo is installed.
pub fn detect_vulkan(system: &mut System, variables: &Variables) {
    let text = tool::ask("vulkaninfo".as_ref(), &[], variables).unwrap_or_default();
    let devices = paste::vulkaninfo::read(&paste::clean(&text), "vulkaninfo");
    for mut device in devices.unwrap_or_default() {
        // What a CPU can do says nothing about a GPU.
        if device.vulkan.as_ref().is_some_and(|vulkan| !vulkan.is_cpu) {
            device.is_detected = true;
            system.add_device(device);
        }
    }
}
