//! This machine's Intel GPUs.

use super::hardware;
use crate::base::target::intel::Isa;
use crate::base::target::{Gpu, Vendor};
use crate::model::{Device, System};

const DRIVERS: [&str; 2] = ["i915", "xe"];
const CONTAINER_OPTIONS: &str = "--device /dev/dri";

pub fn detect() -> System {
    let mut system = System::default();
    for gpu in hardware::pci_gpus(Vendor::Intel) {
        let isa = Isa::from_device_id(gpu.device_id);
        if !isa.is_known() {
            continue;
        }

        let driver = gpu.driver.as_deref();
        if driver.is_some_and(|driver| DRIVERS.contains(&driver)) {
            let device = Device::new(Gpu::Intel(isa), "PCI sysfs");
            system.devices.push(device);
            let obstacle =
                hardware::access_obstacle(Vendor::Intel, &gpu.render_nodes, CONTAINER_OPTIONS);
            system.obstacles.extend(obstacle);
        } else {
            let fix = "sudo modprobe -a i915 xe; a new GPU may need a newer kernel";
            let obstacle = hardware::no_driver(Vendor::Intel, &gpu, fix);
            system.obstacles.push(obstacle);
        }
    }
    system
}
