//! This machine's Intel GPUs.

use super::hardware;
use crate::model::{Device, System};
use crate::target::intel::Isa;
use crate::target::{Gpu, Vendor};

const DRIVERS: [&str; 2] = ["i915", "xe"];

pub fn detect() -> System {
    let mut system = System::default();
    for gpu in hardware::pci_gpus(Vendor::Intel) {
        let isa = Isa::from_device_id(gpu.device_id);
        if !isa.is_known() {
            continue;
        }

        if gpu
            .driver
            .as_deref()
            .is_some_and(|driver| DRIVERS.contains(&driver))
        {
            system
                .devices
                .push(Device::new(Gpu::Intel(isa), "PCI sysfs"));
            system.obstacles.extend(hardware::access_obstacle(
                Vendor::Intel,
                &gpu.render_nodes,
                "--device /dev/dri",
            ));
        } else {
            let fix = "sudo modprobe -a i915 xe; a new GPU may need a newer kernel";
            system
                .obstacles
                .push(hardware::no_driver(Vendor::Intel, &gpu, fix));
        }
    }
    system
}
