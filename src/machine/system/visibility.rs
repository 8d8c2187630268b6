//! The variables that hide GPUs from a program, and put the others in order.

use crate::base::target::Vendor;
use crate::model::{Device, Obstacle, ObstacleKind};

/// Applies the first of `variables` that is set. Returns an obstacle if that leaves no GPU.
pub fn apply(devices: &mut Vec<Device>, variables: &[&str], vendor: Vendor) -> Option<Obstacle> {
    let setting = |name| Some((name, std::env::var(name).ok()?));
    let (name, list) = variables.iter().find_map(setting)?;

    let all = std::mem::take(devices);
    let mut indexes = Vec::new();
    for entry in list.split(',') {
        // The list ends at its first bad entry.
        let Some(index) = index_of(entry.trim(), &all) else {
            break;
        };
        if !indexes.contains(&index) {
            indexes.push(index);
        }
    }
    devices.extend(indexes.into_iter().map(|index| all[index].clone()));

    (devices.is_empty() && !all.is_empty()).then(|| Obstacle {
        kind: ObstacleKind::Hidden,
        vendor,
        message: match all.len() - 1 {
            0 => format!("{name}={list} hides the only {vendor} GPU, whose number is 0"),
            last => format!(
                "{name}={list} hides every {vendor} GPU; they are numbered from 0 to {last}"
            ),
        },
        fix: format!("unset {name}"),
    })
}

/// Finds the device that an entry names, by its number or by the start of its UUID.
fn index_of(entry: &str, devices: &[Device]) -> Option<usize> {
    if entry.is_empty() {
        return None;
    }
    if let Ok(index) = entry.parse() {
        return (index < devices.len()).then_some(index);
    }
    // A slice of a GPU does not say which GPU it is a part of.
    if entry.starts_with("MIG-") {
        return (!devices.is_empty()).then_some(0);
    }

    let mut uuids = devices.iter().map(|device| device.uuid.as_deref());
    uuids.position(|uuid| uuid.is_some_and(|uuid| uuid.starts_with(entry)))
}
