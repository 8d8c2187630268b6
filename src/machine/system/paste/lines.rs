//! What the readers of pastes share. Labels are matched in any letter case, anywhere in a line.

use crate::base::facts::{Platform, Version, cuda};
use crate::base::target::{Gpu, product};
use crate::model::{Device, Runtime};

pub fn has(text: &str, label: &str) -> bool {
    after(text, label).is_some()
}

/// What follows `label`, without a colon or an equals sign before it. `label` is in lower case.
pub fn after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let start = line.to_ascii_lowercase().find(label)?;
    let rest = &line[start + label.len()..];
    Some(rest.trim_start_matches([' ', ':', '=']).trim_end())
}

/// The word that follows `label`.
pub fn word_after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    after(line, label)?.split([' ', ',', '|', '\n']).next()
}

/// The first release that some line gives after `label`.
pub fn runtime_after(text: &str, label: &str, platform: Platform, source: &str) -> Option<Runtime> {
    let release = text
        .lines()
        .find_map(|line| Version::parse_release(word_after(line, label)?))?;
    Some(Runtime::of_release(platform, release, source))
}

/// The driver of NVIDIA's whose number some line gives after `label`.
pub fn driver_after(text: &str, label: &str, source: &str) -> Option<Runtime> {
    text.lines()
        .find_map(|line| driver(word_after(line, label)?, source))
}

/// The driver of NVIDIA's with this number, such as `535.104.05`.
pub fn driver(number: &str, source: &str) -> Option<Runtime> {
    Some(Runtime {
        platform: Platform::Cuda,
        versions: cuda::releases_of_driver(number)?,
        source: source.into(),
        is_inferred: false,
    })
}

/// The first AMD processor in `text`, with its features.
pub fn amd_gpu(text: &str) -> Option<Gpu> {
    let start = text.to_ascii_lowercase().find("gfx")?;
    let mut words = text[start..].split(|c: char| !c.is_ascii_alphanumeric() && !":+-".contains(c));
    words.next()?.trim_end_matches(':').parse().ok()
}

/// The device that a driver calls `name`. The error says that kcheck does not know the product.
pub fn named_device(name: &str, source: &str) -> Result<Device, String> {
    let gpu = amd_gpu(name).or_else(|| product::find_in(name));
    let gpu = gpu.ok_or_else(|| {
        format!("kcheck does not know the GPU '{name}'; name its target with --gpu")
    })?;
    Ok(device(gpu, name, source))
}

pub fn device(gpu: Gpu, name: &str, source: &str) -> Device {
    // A processor in brackets after the name would only repeat the GPU.
    let name = name.split(" (gfx").next().unwrap_or(name).trim();
    Device {
        name: (!name.is_empty()).then(|| name.into()),
        ..Device::new(gpu, source)
    }
}

/// Numbers the devices, which the runtime of one machine listed in this order.
pub fn numbered(mut devices: Vec<Device>) -> Vec<Device> {
    for (ordinal, device) in devices.iter_mut().enumerate() {
        device.ordinal = Some(ordinal);
    }
    devices
}
