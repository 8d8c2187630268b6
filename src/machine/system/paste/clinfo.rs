//! clinfo, both the one that distributions ship and AMD's own.

use super::lines::{self, after, has, word_after};
use crate::base::facts::{Platform, Version};
use crate::base::target::{Gpu, Vendor, intel, product};
use crate::model::{Runtime, System};

/// What AMD's clinfo calls a field that the other calls "Device Name".
const BARE_LABEL: &str = "name:";

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let mut system = System::default();
    let is_clinfo = has(text, "number of platforms") || has(text, "platform #");
    // rocminfo tells more, and has fields of the same names.
    if !is_clinfo || has(text, "hsa agents") {
        return Ok(system);
    }

    for line in text.lines() {
        // The last section lists some of the devices again.
        if has(line, "null platform behavior") {
            break;
        }
        if let Some(name) = device_name(line) {
            if let Some(gpu) = gpu_called(name) {
                system.devices.push(lines::device(gpu, name, source));
            }
        } else if let Some(number) = word_after(line, "driver version")
            && let Some(version) = Version::parse_release(number)
            && let Some(device) = system.devices.last()
            && device.gpu.vendor() == Some(Vendor::Intel)
        {
            system.offer(Runtime::of_release(Platform::Intel, version, source));
        }
    }
    Ok(system)
}

fn device_name(line: &str) -> Option<&str> {
    if let Some(numbered) = after(line, "device #") {
        return Some(numbered.split_once(':')?.1.trim());
    }
    if let Some(name) = after(line, "device name") {
        return Some(name);
    }

    let lowered = line.trim_start().to_ascii_lowercase();
    if lowered.starts_with(BARE_LABEL) {
        return after(line, BARE_LABEL);
    }
    None
}

fn gpu_called(name: &str) -> Option<Gpu> {
    // Intel's driver gives the PCI id of a GPU for which it has no name.
    if let Some(id) =
        after(name, "[0x").and_then(|rest| u32::from_str_radix(rest.get(..4)?, 16).ok())
    {
        return Some(Gpu::Intel(intel::Isa::from_device_id(id)));
    }
    lines::amd_gpu(name).or_else(|| product::find_in(name))
}
