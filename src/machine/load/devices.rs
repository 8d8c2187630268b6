//! The GPUs that a runtime lists, and which of them are loaded on.

use super::Options;
use super::backends::Backend;
use super::protocol::{Chip, Description};
use crate::base::wording::list;
use crate::model::Device;

const MAX_LISTED_GPUS: usize = 8;

pub struct Devices {
    pub chosen: Vec<Device>,
    pub others: Vec<Device>,
}

/// Picks the GPUs that were asked for. If there are none, the error says which ones there are.
pub fn choose(
    backend: &Backend,
    description: &Description,
    options: &Options,
) -> Result<Devices, String> {
    let (chosen, others): (Vec<_>, Vec<_>) = listed(backend, description)
        .into_iter()
        .partition(|device| is_chosen(device, options));
    if !chosen.is_empty() {
        return Ok(Devices { chosen, others });
    }

    let library = &description.library;
    if others.is_empty() {
        return Err(format!("{library} finds no GPU"));
    }
    let numbered = others.iter().enumerate();
    let entries = numbered.map(|(ordinal, device)| format!("{ordinal}: {device}"));
    let found = list(entries, MAX_LISTED_GPUS);
    Err(format!("{library} has no such GPU; it has {found}"))
}

pub fn listed(backend: &Backend, description: &Description) -> Vec<Device> {
    let mut devices = Vec::new();
    for (ordinal, gpu) in description.gpus.iter().enumerate() {
        let device = match &gpu.chip {
            Chip::Vulkan(vulkan) => Device::of_vulkan(*vulkan.clone(), backend.api.name),
            chip => Device {
                name: Some(gpu.name.clone()).filter(|name| !name.is_empty()),
                ..Device::new(chip.gpu(), backend.api.name)
            },
        };
        devices.push(Device {
            is_detected: true,
            ordinal: Some(ordinal),
            ..device
        });
    }
    devices
}

fn is_chosen(device: &Device, options: &Options) -> bool {
    let is_of_kind = options.gpus.iter().any(|gpu| gpu.matches(&device.gpu));
    let has_number = options.device.is_none() || options.device == device.ordinal;
    (options.gpus.is_empty() || is_of_kind) && has_number
}
