//! This machine's NVIDIA GPUs and driver.

use std::cmp::Reverse;
use std::fs;

use super::{hardware, libraries, tool, visibility};
use crate::base::facts::{Platform, Version, cuda};
use crate::base::target::{Gpu, Vendor, product};
use crate::model::{Device, Obstacle, ObstacleKind, Runtime, System};

const TOOL: &str = "nvidia-smi";
const CONTAINER_OPTIONS: &str = "--gpus all";

pub fn detect() -> System {
    let mut system = System::default();
    let query = ["--query-gpu=compute_cap,uuid,name", "--format=csv,noheader"];
    let Some(gpus) = tool::output_of(TOOL, &query) else {
        system.obstacles.extend(why_not_working());
        return system;
    };

    // nvidia-smi goes by the bus. CUDA puts the fastest first, which is mostly the newest.
    system.devices = gpus.lines().filter_map(device).collect();
    if std::env::var("CUDA_DEVICE_ORDER").as_deref() != Ok("PCI_BUS_ID") {
        system
            .devices
            .sort_by_key(|device| Reverse(device.gpu.clone()));
    }
    let hidden = visibility::apply(
        &mut system.devices,
        &["CUDA_VISIBLE_DEVICES"],
        Vendor::Nvidia,
    );
    system.obstacles.extend(hidden);

    let report = tool::output_of(TOOL, &["--query", "--display=COMPUTE"]);
    if let Some(version) = report.and_then(|report| cuda_version(&report)) {
        system
            .runtimes
            .push(Runtime::of_release(Platform::Cuda, version, TOOL));
    }
    system
}

fn device(line: &str) -> Option<Device> {
    let (capability, rest) = line.split_once(',')?;
    let (uuid, name) = rest.split_once(',')?;
    let sm = capability.trim().replace('.', "").parse().ok()?;
    Some(Device {
        name: Some(name.trim().into()),
        uuid: Some(uuid.trim().into()),
        ..Device::new(Gpu::Nvidia(sm), TOOL)
    })
}

fn cuda_version(report: &str) -> Option<Version> {
    let mut lines = report.lines().filter(|line| line.starts_with("CUDA"));
    lines.find_map(|line| Version::parse_release(line.split_once(':')?.1))
}

/// Why nvidia-smi has failed. `None` if there is no sign of an NVIDIA GPU, or of a fault.
fn why_not_working() -> Option<Obstacle> {
    let Some(module) = kernel_module_version() else {
        let gpus = hardware::pci_gpus(Vendor::Nvidia);
        let gpu = gpus.first()?;
        let branches = match product::by_pci_id(Vendor::Nvidia, gpu.device_id) {
            Some(Gpu::Nvidia(sm)) => cuda::branches_of(sm).map(|branches| format!(" {branches}")),
            _ => None,
        };
        let branches = branches.unwrap_or_default();
        let fix = format!(
            "sudo modprobe nvidia; if that fails, install NVIDIA's driver{branches} and reboot"
        );
        return Some(hardware::no_driver(Vendor::Nvidia, gpu, &fix));
    };

    let control = ["/dev/nvidiactl".into()];
    hardware::access_obstacle(Vendor::Nvidia, &control, CONTAINER_OPTIONS)
        .or_else(|| branch_obstacle(&module))
        .or_else(|| library_obstacle(&module))
}

/// The obstacle, if this branch of the driver runs none of the GPUs on the bus.
fn branch_obstacle(module: &str) -> Option<Obstacle> {
    let running = cuda::releases_of_driver(module)?;
    let mut unsuited = None;
    for gpu in hardware::pci_gpus(Vendor::Nvidia) {
        let Gpu::Nvidia(sm) = product::by_pci_id(Vendor::Nvidia, gpu.device_id)? else {
            return None;
        };
        let branches = cuda::branches_of(sm)?;
        if running.is_within(&branches.releases()) != Some(false) {
            return None;
        }
        unsuited = Some(branches);
    }

    let branches = unsuited?;
    Some(Obstacle {
        kind: ObstacleKind::NoDriver,
        vendor: Vendor::Nvidia,
        message: format!(
            "NVIDIA's driver {module} does not run an sm_{}",
            branches.sm
        ),
        fix: format!("install NVIDIA's driver {branches}, and reboot"),
    })
}

fn kernel_module_version() -> Option<String> {
    let text = fs::read_to_string(hardware::path("/proc/driver/nvidia/version")).ok()?;
    let mut words = text.split_whitespace();
    words
        .find(|word| cuda::releases_of_driver(word).is_some())
        .map(String::from)
}

/// The obstacle, if the driver's library is missing or is of another version than its module.
fn library_obstacle(module: &str) -> Option<Obstacle> {
    let Some(library) = libraries::find(cuda::DRIVER_LIBRARIES).into_iter().next() else {
        let name = cuda::DRIVER_LIBRARIES[0];
        return Some(Obstacle {
            kind: ObstacleKind::NoRuntime,
            vendor: Vendor::Nvidia,
            message: format!(
                "NVIDIA's driver {module} runs, but its library {name} is not installed"
            ),
            fix: format!(
                "install the driver's libraries, or start the container with {CONTAINER_OPTIONS}"
            ),
        });
    };

    let path = library.canonicalize().ok()?.to_string_lossy().into_owned();
    let (_, version) = path.rsplit_once(".so.")?;
    // The library for forward compatibility is meant to be newer than the module.
    let may_differ = path.contains("/compat");
    if version == module || cuda::releases_of_driver(version).is_none() || may_differ {
        return None;
    }
    Some(Obstacle {
        kind: ObstacleKind::DriverMismatch,
        vendor: Vendor::Nvidia,
        message: format!("the kernel runs NVIDIA's driver {module}, and {path} is of {version}"),
        fix: "sudo reboot, which loads the driver that an upgrade has installed".into(),
    })
}
