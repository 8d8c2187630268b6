//! Which GPUs and runtimes to assume: those of a rocminfo paste, or this machine's.

mod amd;
pub mod environment;
pub mod libraries;
mod nvidia;
pub mod paste;
mod tool;

use crate::model::{Device, System};
use crate::target::Vendor;

/// Asks only about `vendors`, since a vendor's tool takes longer than most checks.
pub fn detect(vendors: &[Vendor]) -> System {
    let mut system = System::default();
    for vendor in vendors {
        let found = match vendor {
            Vendor::Amd => amd::detect(),
            Vendor::Nvidia => nvidia::detect(),
            Vendor::Intel => None,
        };
        let System { devices, runtimes } = found.unwrap_or_default();
        system
            .devices
            .extend(devices.into_iter().map(|device| Device {
                is_detected: true,
                ..device
            }));
        system.runtimes.extend(runtimes);
    }
    system
}

/// Applies the first of `variables` that is set, if it lists GPUs by number or by the start of a known UUID.
fn keep_visible(devices: &mut Vec<Device>, variables: &[&str]) {
    let Some(list) = variables.iter().find_map(|name| std::env::var(name).ok()) else {
        return;
    };
    let index = |entry: &str| {
        let is_named = |device: &Device| {
            device
                .uuid
                .as_ref()
                .is_some_and(|uuid| uuid.starts_with(entry))
        };
        entry.parse().ok().or_else(|| {
            Some(
                devices
                    .iter()
                    .position(is_named)
                    .filter(|_| !entry.is_empty())? as isize,
            )
        })
    };
    if let Some(visible) = list
        .split(',')
        .map(str::trim)
        .map(index)
        .collect::<Option<Vec<isize>>>()
    {
        *devices = visible
            .into_iter()
            .map_while(|index| devices.get(usize::try_from(index).ok()?).cloned())
            .collect();
    }
}
