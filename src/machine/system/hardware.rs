//! What the kernel shows of the GPUs, whether or not any runtime works.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::base::os;
use crate::base::target::Vendor;
use crate::model::{Obstacle, ObstacleKind};

/// Names a folder to look into for `/sys`, `/proc`, `/dev` and `/etc`, in place of the root.
const ROOT_VARIABLE: &str = "KCHECK_SYSROOT";

/// The first byte of a PCI class, for display controllers and for accelerators.
const GPU_CLASSES: [u32; 2] = [0x03, 0x12];

/// Joining it would give a user access to much more than the GPU.
const ROOT_GROUP: u32 = 0;

pub struct PciGpu {
    /// Its place on the bus, such as `0000:01:00.0`.
    pub address: String,
    pub device_id: u32,
    /// The kernel's driver that has claimed it.
    pub driver: Option<String>,
    /// Its render nodes, such as `/dev/dri/renderD128`.
    pub render_nodes: Vec<String>,
}

/// False if another folder stands for the root, so that this system's libraries are not its own.
pub fn is_real() -> bool {
    std::env::var_os(ROOT_VARIABLE).is_none()
}

/// Where an absolute path of the system is.
pub fn path(absolute: &str) -> PathBuf {
    let root = std::env::var_os(ROOT_VARIABLE).unwrap_or_else(|| "/".into());
    Path::new(&root).join(absolute.trim_start_matches('/'))
}

/// The names in a folder, in order.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .map(|entry| entry.file_name().to_string_lossy().into())
        .collect();
    names.sort();
    names
}

pub fn pci_gpus(vendor: Vendor) -> Vec<PciGpu> {
    let devices = path("/sys/bus/pci/devices");
    let mut gpus = Vec::new();
    for address in names_in(&devices) {
        let folder = devices.join(&address);
        let number = |name| hexadecimal(&folder.join(name));
        if number("vendor") == Some(vendor.pci_id())
            && number("class").is_some_and(|class| GPU_CLASSES.contains(&(class >> 16)))
        {
            gpus.push(PciGpu {
                address,
                device_id: number("device").unwrap_or_default(),
                driver: driver_of(&folder),
                render_nodes: render_nodes_of(&folder),
            });
        }
    }
    gpus
}

fn driver_of(device: &Path) -> Option<String> {
    let link = fs::read_link(device.join("driver")).ok()?;
    Some(link.file_name()?.to_string_lossy().into())
}

fn render_nodes_of(device: &Path) -> Vec<String> {
    let names = names_in(&device.join("drm"));
    let nodes = names.iter().filter(|name| name.starts_with("renderD"));
    nodes.map(|name| format!("/dev/dri/{name}")).collect()
}

fn hexadecimal(file: &Path) -> Option<u32> {
    let text = fs::read_to_string(file).ok()?;
    u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
}

/// The obstacle, if none of `device_files` can be opened. One is enough, since a container is often
/// given only one GPU.
pub fn access_obstacle(
    vendor: Vendor,
    device_files: &[String],
    container_options: &str,
) -> Option<Obstacle> {
    let first = device_files.first()?;
    if device_files.iter().any(|file| can_open(file)) {
        return None;
    }

    for file in device_files {
        if let Ok(metadata) = path(file).metadata() {
            return Some(no_access(vendor, file, os::group_of(&metadata)));
        }
    }
    Some(Obstacle {
        kind: ObstacleKind::NoDeviceFile,
        vendor,
        message: format!(
            "the kernel drives an {vendor} GPU, but {first} is not here, as in a container without the devices"
        ),
        fix: format!("start the container with {container_options}"),
    })
}

fn can_open(device_file: &str) -> bool {
    let file = path(device_file);
    File::options().read(true).write(true).open(file).is_ok()
}

fn no_access(vendor: Vendor, file: &str, group_id: u32) -> Obstacle {
    Obstacle {
        kind: ObstacleKind::NoAccess,
        vendor,
        message: format!("this user cannot open {file}"),
        fix: way_to_access(file, group_id, group_name(group_id)),
    }
}

/// A group with no name is one of the host's, seen from a container.
fn way_to_access(file: &str, group_id: u32, group_name: Option<String>) -> String {
    if group_id == ROOT_GROUP {
        return format!(
            "sudo chgrp render {file} && sudo chmod g+rw {file} && sudo usermod -aG render $USER"
        );
    }
    match group_name {
        Some(group) => format!(
            "sudo usermod -aG {group} $USER, and log in again; in a container, --group-add {group_id}"
        ),
        None => format!("start the container with --group-add {group_id}"),
    }
}

fn group_name(id: u32) -> Option<String> {
    let groups = fs::read_to_string(path("/etc/group")).ok()?;
    let line = groups
        .lines()
        .find(|line| line.split(':').nth(2) == Some(&id.to_string()))?;
    line.split(':').next().map(String::from)
}

/// The obstacle for a GPU on the bus that the vendor's driver has not claimed.
pub fn no_driver(vendor: Vendor, gpu: &PciGpu, fix: &str) -> Obstacle {
    let state = match &gpu.driver {
        Some(driver) => format!("its driver, {driver}, offers no compute interface"),
        None => "no driver has claimed it".into(),
    };
    Obstacle {
        kind: ObstacleKind::NoDriver,
        vendor,
        message: format!(
            "there is an {vendor} GPU (PCI id {:04x}), but {state}",
            gpu.device_id
        ),
        fix: fix.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_is_told_to_join_the_files_group_unless_it_is_roots() {
        let fix = |id, name: Option<&str>| way_to_access("/dev/kfd", id, name.map(String::from));
        assert!(fix(44, Some("video")).starts_with("sudo usermod -aG video $USER"));
        assert_eq!(fix(992, None), "start the container with --group-add 992");
        assert!(fix(0, Some("root")).starts_with("sudo chgrp render /dev/kfd"));
        assert!(fix(0, None).starts_with("sudo chgrp render /dev/kfd"));
    }
}
