//! This machine's GPUs and drivers, as Windows's Device Manager lists them.

pub mod libraries;

use super::{amd, paste, tool, visibility};
use crate::base::facts::{Platform, cuda};
use crate::base::os::{self, PciDevice};
use crate::base::target::intel::Isa;
use crate::base::target::{Gpu, Vendor, product};
use crate::base::variables::Variables;
use crate::model::{Device, Obstacle, ObstacleKind, Runtime, System};

const SOURCE: &str = "the Device Manager";
/// The PCI classes of display controllers and of accelerators, as a device's ids have them.
const GPU_CLASSES: [&str; 2] = ["CC_03", "CC_12"];
/// Its "Basic Display Adapter" stands in for a vendor's driver, and cannot compute.
const STAND_IN_PROVIDER: &str = "Microsoft";
const DISABLED: u32 = 22;

pub fn detect(vendor: Vendor, variables: &Variables) -> System {
    let mut system = System::default();
    let mut obstacles = Vec::new();
    for adapter in os::pci_devices().iter().filter(|it| is_gpu_of(vendor, it)) {
        match obstacle(vendor, adapter) {
            Some(obstacle) => obstacles.push(obstacle),
            None => system.devices.extend(device(vendor, adapter)),
        }
    }
    // An integrated GPU is often disabled on purpose, beside one that works.
    if system.devices.is_empty() {
        system.obstacles.extend(obstacles.into_iter().take(1));
        return system;
    }

    match vendor {
        Vendor::Amd => {
            system.runtimes.extend(amd::installed_runtime(variables));
            select_for_hip(&mut system, variables);
        }
        Vendor::Nvidia => {
            system
                .runtimes
                .extend(system.devices.iter().find_map(cuda_runtime));
            super::nvidia::select(&mut system, variables);
        }
        Vendor::Intel => {}
    }
    system
}

fn is_gpu_of(vendor: Vendor, adapter: &PciDevice) -> bool {
    let has_class = |id: &String| GPU_CLASSES.iter().any(|it| id.to_uppercase().contains(it));
    number_in_id(adapter, "VEN_") == Some(vendor.pci_id()) && adapter.ids.iter().any(has_class)
}

fn number_in_id(adapter: &PciDevice, label: &str) -> Option<u32> {
    let id = adapter.ids.first()?.to_uppercase();
    u32::from_str_radix(id.split_once(label)?.1.get(..4)?, 16).ok()
}

/// `None` for a GPU that no runtime supports, or that is newer than kcheck.
fn device(vendor: Vendor, adapter: &PciDevice) -> Option<Device> {
    let id = number_in_id(adapter, "DEV_")?;
    let gpu = match vendor {
        Vendor::Intel => Gpu::Intel(Some(Isa::from_device_id(id)).filter(Isa::is_known)?),
        _ => product::by_pci_id(vendor, id).or_else(|| product::find_in(&adapter.name))?,
    };
    Some(Device {
        name: Some(adapter.name.clone()),
        driver: adapter
            .driver
            .as_ref()
            .map(|it| driver_version(vendor, &it.version)),
        ..Device::new(gpu, SOURCE)
    })
}

/// NVIDIA calls 32.0.15.6094 by its last five digits, as 560.94.
fn driver_version(vendor: Vendor, version: &str) -> String {
    let digits = version.split('.').skip(2).map(str::parse::<u32>);
    match Vec::from_iter(digits.flatten())[..] {
        [high, low] if vendor == Vendor::Nvidia => {
            format!("{}.{:02}", high % 10 * 100 + low / 100, low % 100)
        }
        _ => version.into(),
    }
}

fn cuda_runtime(device: &Device) -> Option<Runtime> {
    let versions = cuda::releases_of_driver(device.driver.as_ref()?)?;
    Some(Runtime::new(Platform::Cuda, versions, "the display driver"))
}

/// Only HIP knows how it numbers the GPUs. The SDK's hipInfo asks it, and heeds its variables.
fn select_for_hip(system: &mut System, variables: &Variables) {
    if system.devices.len() == 1 {
        let hidden = visibility::HIP.apply(&mut system.devices, variables);
        system.obstacles.extend(hidden);
        return;
    }

    let mut folders = libraries::sdk_folders(variables).into_iter();
    let printed = folders.find_map(|it| tool::ask(&it.join("hipInfo.exe"), &[], variables));
    let Some(listed) = printed.and_then(|text| paste::parse(&text).ok()) else {
        return;
    };
    let adapters = std::mem::take(&mut system.devices);
    for (ordinal, device) in listed.system.devices.into_iter().enumerate() {
        let adapter = adapters.iter().find(|it| it.gpu.matches(&device.gpu));
        system.devices.push(Device {
            source: "hipInfo".into(),
            ordinal: variables
                .get("HIP_VISIBLE_DEVICES")
                .is_none()
                .then_some(ordinal),
            driver: adapter.and_then(|it| it.driver.clone()),
            ..device
        });
    }
}

fn obstacle(vendor: Vendor, adapter: &PciDevice) -> Option<Obstacle> {
    let driver = adapter.driver.as_ref();
    let has_driver = driver.is_some_and(|it| !it.provider.starts_with(STAND_IN_PROVIDER));
    let (state, fix) = match adapter.problem {
        Some(DISABLED) => ("it is disabled".into(), format!("enable it in {SOURCE}")),
        _ if !has_driver => (
            format!("{vendor}'s driver is not installed for it"),
            format!("install {vendor}'s display driver"),
        ),
        Some(code) => (
            format!("Windows has stopped it with code {code}"),
            format!(
                "restart Windows; if that does not help, install {vendor}'s display driver again"
            ),
        ),
        None => return None,
    };
    let id = number_in_id(adapter, "DEV_").unwrap_or_default();
    let message = format!("there is an {vendor} GPU (PCI id {id:04x}), but {state}");
    Some(Obstacle::new(ObstacleKind::NoDriver, vendor, message, fix))
}
