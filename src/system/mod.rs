//! Which GPUs and runtimes to assume: those of a paste, or this machine's.

mod amd;
pub mod environment;
mod hardware;
mod intel;
pub mod libraries;
mod nvidia;
pub mod paste;
mod tool;
mod visibility;

use crate::api;
use crate::model::System;
use crate::target::Vendor;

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
        system.installed.extend(libraries::installed(api));
    }
    system
}
