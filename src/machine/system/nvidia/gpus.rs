//! Lists NVIDIA's GPUs: by nvidia-smi where there is one, and else by what the kernel shows.

use std::fs;
use std::path::PathBuf;

use crate::base::facts::nvidia::TEGRA_CHIPS;
use crate::base::facts::{Platform, Version};
use crate::base::target::{Gpu, Vendor, product};
use crate::base::variables::Variables;
use crate::machine::system::{hardware, tool, wsl};
use crate::model::{Device, Runtime};

const TOOL: &str = "nvidia-smi";
/// Drivers before 510 have no field for the compute capability.
const QUERIES: [&str; 2] = ["--query-gpu=compute_cap,uuid,name", "--query-gpu=uuid,name"];
const DRIVER_GPUS: &str = "/proc/driver/nvidia/gpus";

/// An nvidia-smi that works.
pub struct Tool {
    program: PathBuf,
    pub devices: Vec<Device>,
}

impl Tool {
    pub fn find(variables: &Variables) -> Option<Self> {
        let programs = [TOOL.into(), hardware::path(wsl::LIBRARIES).join(TOOL)];
        programs.into_iter().find_map(|program| {
            let ask = |query| tool::ask(&program, &[query, "--format=csv,noheader"], variables);
            let rows = QUERIES.into_iter().find_map(ask)?;
            let devices = Vec::from_iter(rows.lines().filter_map(device));
            (!devices.is_empty()).then_some(Self { program, devices })
        })
    }

    pub fn runtime(&self, variables: &Variables) -> Option<Runtime> {
        let report = tool::ask(&self.program, &["--query", "--display=COMPUTE"], variables)?;
        let mut lines = report.lines().filter(|line| line.starts_with("CUDA"));
        let version = lines.find_map(|line| Version::parse_release(line.split_once(':')?.1))?;
        Some(Runtime::of_release(Platform::Cuda, version, TOOL))
    }
}

fn device(row: &str) -> Option<Device> {
    let cells = Vec::from_iter(row.split(',').map(str::trim));
    let [capability @ .., uuid, name] = &cells[..] else {
        return None;
    };
    let stated = capability
        .first()
        .and_then(|it| it.replace('.', "").parse().ok());
    let gpu = stated.map(Gpu::Nvidia).or_else(|| product::find_in(name))?;
    Some(Device {
        name: Some((*name).into()),
        uuid: uuid.starts_with("GPU-").then(|| (*uuid).into()),
        ..Device::new(gpu, TOOL)
    })
}

/// The GPUs of a container without nvidia-smi, or of a Jetson.
pub fn of_kernel(has_module: bool) -> Vec<Device> {
    let mut devices = Vec::from_iter(tegra());
    if !has_module || !devices.is_empty() {
        return devices;
    }

    // A container sees every GPU on the bus, and only its own in the driver's list.
    let listed = hardware::names_in(&hardware::path(DRIVER_GPUS));
    for pci in hardware::pci_gpus(Vendor::Nvidia) {
        let is_ours = if listed.is_empty() {
            pci.driver.as_deref() == Some("nvidia")
        } else {
            listed.contains(&pci.address)
        };
        let path = hardware::path(DRIVER_GPUS)
            .join(&pci.address)
            .join("information");
        let information = fs::read_to_string(path).unwrap_or_default();
        let field = |label| {
            let value = information
                .lines()
                .find_map(|line| line.strip_prefix(label))?;
            Some(value.trim().to_owned()).filter(|value| !value.contains("??"))
        };

        let name = field("Model:");
        let gpu = product::by_pci_id(Vendor::Nvidia, pci.device_id);
        if is_ours && let Some(gpu) = gpu.or_else(|| product::find_in(name.as_ref()?)) {
            devices.push(Device {
                name,
                uuid: field("GPU UUID:"),
                ..Device::new(gpu, "PCI sysfs")
            });
        }
    }
    devices
}

/// A Jetson's GPU is a part of its CPU, which the device tree names.
pub fn tegra() -> Option<Device> {
    let compatible = fs::read(hardware::path("/proc/device-tree/compatible")).ok()?;
    let mut names = compatible.split(|&byte| byte == 0);
    let sm = names.find_map(|name| {
        let chip = name.strip_prefix(b"nvidia,")?;
        let (_, sm) = TEGRA_CHIPS.iter().find(|(own, _)| own.as_bytes() == chip)?;
        Some(*sm)
    })?;
    Some(Device::new(Gpu::Nvidia(sm), "the device tree"))
}
