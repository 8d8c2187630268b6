//! This machine's NVIDIA GPUs and driver.

pub mod driver;
mod gpus;

use std::cmp::Reverse;

use super::{libraries, visibility};
use crate::base::facts::{Platform, cuda};
use crate::base::variables::Variables;
use crate::model::{Runtime, System};

pub fn detect(variables: &Variables) -> System {
    let module = driver::kernel_module_version();
    let tool = gpus::Tool::find(variables);

    let mut system = System::default();
    match &tool {
        Some(tool) => {
            system.devices.clone_from(&tool.devices);
            system.runtimes.extend(tool.runtime(variables));
        }
        None => system.devices = gpus::of_kernel(module.is_some()),
    }
    let obstacle = driver::obstacle(module.as_deref(), tool.is_some(), variables);
    system.obstacles.extend(obstacle);

    // A Jetson's driver has numbers of its own.
    if module.is_some() && gpus::tegra().is_none() {
        let library = libraries::find(cuda::DRIVER_LIBRARIES, variables)
            .into_iter()
            .next();
        let number = library.and_then(|it| driver::version_of(&it)).or(module);
        if let Some(versions) = number.as_deref().and_then(cuda::releases_of_driver) {
            system.offer(Runtime::new(
                Platform::Cuda,
                versions,
                "the driver's number",
            ));
        }
    }

    select(&mut system, variables);
    system
}

/// Leaves the GPUs that CUDA would list, in its order.
pub(super) fn select(system: &mut System, variables: &Variables) {
    // The lists go by the bus. CUDA puts the fastest first, which is mostly the newest.
    if variables.text("CUDA_DEVICE_ORDER") != Some("PCI_BUS_ID") {
        system
            .devices
            .sort_by_key(|device| Reverse(device.gpu.clone()));
    }
    let hidden = visibility::CUDA.apply(&mut system.devices, variables);
    system.obstacles.extend(hidden);
}
