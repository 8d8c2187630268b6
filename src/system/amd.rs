//! This machine's AMD GPUs and ROCm installation.

use std::fs;
use std::path::{Path, PathBuf};

use super::paste::{self, rocminfo};
use super::{keep_visible, libraries, tool};
use crate::facts::{Platform, Version, rocm};
use crate::model::{Device, Runtime, System};
use crate::target::Gpu;
use crate::target::amd::Isa;

const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology/nodes";
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
/// WSL has this in place of the kernel driver.
const WSL_DEVICE: &str = "/dev/dxg";

pub fn detect() -> Option<System> {
    if fs::read_dir(TOPOLOGY).is_err() && !Path::new(WSL_DEVICE).exists() {
        return None;
    }
    let mut system = from_rocminfo().unwrap_or_else(from_sysfs);
    let nodes = from_sysfs().devices;
    if nodes.len() == system.devices.len() {
        for (device, node) in system.devices.iter_mut().zip(nodes) {
            if node.real_chip.is_some() && node.gpu.matches(&device.gpu) {
                device.real_chip = node.real_chip;
                device.gfx_override = node.gfx_override;
            }
        }
    }
    keep_visible(
        &mut system.devices,
        &["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
    );
    if let Ok(version) = std::env::var(OVERRIDE) {
        for device in &mut system.devices {
            device
                .gfx_override
                .get_or_insert_with(|| format!("{OVERRIDE}={version} is in force"));
        }
    }
    if let Some(runtime) = installed_runtime() {
        system.runtimes = vec![runtime];
    }
    (!system.devices.is_empty()).then_some(system)
}

fn from_rocminfo() -> Option<System> {
    let mut programs = [PathBuf::from("rocminfo")]
        .into_iter()
        .chain(libraries::rocm_roots().map(|root| root.join("bin/rocminfo")));
    let output = programs.find_map(|program| tool::output_of(program, &[]))?;
    let system = rocminfo::read(&paste::clean(&output), "rocminfo").ok()?;
    (!system.devices.is_empty()).then_some(system)
}

/// The kernel knows nothing of xnack, overrides or hidden GPUs, so the last two are applied here.
fn from_sysfs() -> System {
    let entries = fs::read_dir(TOPOLOGY).into_iter().flatten().flatten();
    let mut nodes: Vec<u32> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    nodes.sort_unstable();
    let mut devices = nodes.into_iter().filter_map(node_device).collect();
    keep_visible(&mut devices, &["ROCR_VISIBLE_DEVICES"]);
    devices
        .iter_mut()
        .enumerate()
        .for_each(|(ordinal, device)| device.ordinal = Some(ordinal));
    System {
        devices,
        runtimes: Vec::new(),
    }
}

fn node_device(node: u32) -> Option<Device> {
    let properties = fs::read_to_string(format!("{TOPOLOGY}/{node}/properties")).ok()?;
    let wide = |name| {
        properties
            .lines()
            .find_map(|line| line.strip_prefix(name)?.trim().parse::<u64>().ok())
    };
    let property = |name| u32::try_from(wide(name)?).ok();
    let version = property("gfx_target_version ").filter(|&version| version != 0)?;
    let real = Isa::from_version(version / 10_000, version / 100 % 100, version % 100);
    let posed = [format!("{OVERRIDE}_{node}"), OVERRIDE.into()]
        .iter()
        .find_map(|name| overridden_isa(name));
    Some(Device {
        shared_memory: property("lds_size_in_kb ")
            .filter(|&size| size != 0)
            .map(|size| size.saturating_mul(1024)),
        uuid: wide("unique_id ").map(|id| format!("GPU-{id:016x}")),
        real_chip: posed
            .as_ref()
            .is_some_and(|posed| *posed != real)
            .then(|| Gpu::Amd(real.clone())),
        gfx_override: posed
            .as_ref()
            .filter(|&posed| *posed != real)
            .map(|_| rocminfo::disguise(&real)),
        ..Device::new(Gpu::Amd(posed.unwrap_or(real)), "KFD sysfs")
    })
}

fn overridden_isa(variable: &str) -> Option<Isa> {
    let fields: Vec<u32> = std::env::var(variable)
        .ok()?
        .split('.')
        .map(|field| field.parse().ok())
        .collect::<Option<_>>()?;
    let [major, minor, stepping] = fields[..] else {
        return None;
    };
    Some(Isa::from_version(major, minor, stepping))
}

/// The HIP library's real name carries its version, as in `libamdhip64.so.6.3.42134`.
fn installed_runtime() -> Option<Runtime> {
    let library = libraries::find(rocm::HIP_LIBRARIES)
        .next()?
        .canonicalize()
        .ok()?;
    let named = || Version::parse_release(library.file_name()?.to_str()?.split_once(".so.")?.1);
    let noted = || {
        Version::parse_release(
            &fs::read_to_string(library.parent()?.with_file_name(".info/version")).ok()?,
        )
    };
    Some(Runtime::of_release(
        Platform::Rocm,
        named().or_else(noted)?,
        library.to_string_lossy(),
    ))
}
