//! This machine's NVIDIA GPUs and driver.

use super::{keep_visible, tool};
use crate::facts::{Platform, Version};
use crate::model::{Device, Runtime, System};
use crate::target::Gpu;

const TOOL: &str = "nvidia-smi";

pub fn detect() -> Option<System> {
    let gpus = tool::output_of(
        TOOL,
        &["--query-gpu=compute_cap,uuid,name", "--format=csv,noheader"],
    )?;
    let mut devices = gpus.lines().filter_map(device).collect();
    keep_visible(&mut devices, &["CUDA_VISIBLE_DEVICES"]);
    let version = tool::output_of(TOOL, &["--query", "--display=COMPUTE"])
        .and_then(|report| cuda_version(&report));
    let runtimes = version.map(|version| Runtime::of_release(Platform::Cuda, version, TOOL));
    Some(System {
        devices,
        runtimes: runtimes.into_iter().collect(),
    })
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
