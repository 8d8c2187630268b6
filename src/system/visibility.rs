//! The variables that hide GPUs from a program, and put the others in order.

use crate::model::{Device, Obstacle, ObstacleKind};
use crate::target::Vendor;

/// Applies the first of `variables` that is set. Returns an obstacle if that leaves no GPU.
pub fn apply(devices: &mut Vec<Device>, variables: &[&str], vendor: Vendor) -> Option<Obstacle> {
    let is_set = |name: &&str| Some((name.to_string(), std::env::var(name).ok()?));
    let (name, list) = variables.iter().find_map(is_set)?;

    let all = std::mem::take(devices);
    let mut indexes = Vec::new();
    // The list ends at its first bad entry.
    for index in list
        .split(',')
        .map_while(|entry| index_of(entry.trim(), &all))
    {
        if !indexes.contains(&index) {
            indexes.push(index);
        }
    }
    devices.extend(indexes.into_iter().map(|index| all[index].clone()));

    (devices.is_empty() && !all.is_empty()).then(|| Obstacle {
        kind: ObstacleKind::Hidden,
        vendor,
        message: format!(
            "{name}={list} hides every {vendor} GPU; they are numbered from 0 to {}",
            all.len() - 1
        ),
        fix: format!("unset {name}"),
    })
}

/// An entry is a number or the start of a UUID.
fn index_of(entry: &str, devices: &[Device]) -> Option<usize> {
    if let Ok(index) = entry.parse() {
        return (index < devices.len()).then_some(index);
    }
    // A slice of a GPU does not say which GPU it is a part of.
    if entry.starts_with("MIG-") {
        return (!devices.is_empty()).then_some(0);
    }
    let is_named = |device: &Device| {
        device
            .uuid
            .as_ref()
            .is_some_and(|uuid| uuid.starts_with(entry))
    };
    devices
        .iter()
        .position(is_named)
        .filter(|_| !entry.is_empty())
}
