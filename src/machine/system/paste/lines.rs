//! What the readers of pastes share. Labels are matched in any letter case, anywhere in a line.

use super::Paste;
use super::mentions::{self, Unplaced};
use crate::base::target::{Gpu, Vendor};
use crate::model::Device;

pub fn has(text: &str, label: &str) -> bool {
    after(text, label).is_some()
}

/// What follows `label`, without a colon or an equals sign before it. `label` is in lower case.
pub fn after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    let start = line.to_ascii_lowercase().find(label)?;
    let rest = &line[start + label.len()..];
    Some(rest.trim_start_matches([' ', ':', '=']).trim_end())
}

impl Paste {
    pub(super) fn add_gpu(&mut self, gpu: Gpu, name: &str, source: &str) {
        // A target in place of the name would only repeat the GPU.
        let is_a_target = Gpu::of_target(name).is_ok();
        self.system.devices.push(Device {
            name: (!is_a_target).then(|| name.into()),
            ..Device::new(gpu, source)
        });
    }

    /// Adds the GPU that a driver calls `name`. Returns false if that is no GPU's name.
    pub(super) fn add_named(&mut self, name: &str, source: &str) -> bool {
        let found = mentions::find(&format!("Device: {name}"), source);
        if let Some(device) = found
            .devices
            .into_iter()
            .next()
            .filter(|_| found.are_listed)
        {
            self.add_gpu(device.gpu, name, source);
        } else if let Some(unplaced) = found.unplaced.into_iter().next() {
            self.add_unplaced(name, unplaced.vendor, unplaced.candidates);
        } else {
            return false;
        }
        true
    }

    pub(super) fn add_unplaced(&mut self, name: &str, vendor: Vendor, candidates: Vec<Gpu>) {
        if self.unplaced.last().is_none_or(|last| last.name != name) {
            self.unplaced.push(Unplaced {
                name: name.into(),
                vendor,
                candidates,
            });
        }
    }
}

/// Numbers the devices, which the runtime of one machine listed in this order.
pub fn numbered(mut devices: Vec<Device>) -> Vec<Device> {
    for (ordinal, device) in devices.iter_mut().enumerate() {
        device.ordinal = Some(ordinal);
    }
    devices
}
