//! vulkaninfo, as text and as JSON.

use serde_json::Value;

use super::lines::has;
use crate::model::{Device, VulkanDevice, VulkanLimits};

const EXTENTS: &str = "maxcomputeworkgroupsize";

/// Finds nothing in a text of another kind. A CPU is kept only if there is no GPU.
pub fn read(text: &str, source: &str) -> Result<Vec<Device>, String> {
    let mut found = if has(text, "\"vkphysicaldeviceproperties\"") {
        vec![read_json(text)?]
    } else if has(text, "apiversion") && has(text, "devicename") {
        read_text(text)
    } else {
        return Ok(Vec::new());
    };

    found.retain(|device| device.minor_version.is_some() && !device.name.is_empty());
    if found.iter().any(|device| !device.is_cpu) {
        found.retain(|device| !device.is_cpu);
    }
    let devices = found.into_iter().map(|vulkan| device(vulkan, source));
    Ok(devices.collect())
}

/// A summary or a paste that is cut short names the GPU, and cannot show that a feature is absent.
fn device(vulkan: VulkanDevice, source: &str) -> Device {
    // Every device has this feature. It is among the last that are listed for its version.
    let last_feature = match vulkan.minor_version {
        Some(3..) => "maintenance4",
        Some(2) => "timelineSemaphore",
        _ => "robustBufferAccess",
    };
    let is_whole = vulkan.limits.shared_memory.is_some() && vulkan.has(last_feature);

    let mut device = Device::of_vulkan(vulkan, source);
    if !is_whole {
        device.vulkan = None;
    }
    device
}

fn read_text(text: &str) -> Vec<VulkanDevice> {
    let mut devices = Vec::<VulkanDevice>::new();
    let lines = text.lines().map(str::trim);
    let mut lines = lines.filter(|line| !line.is_empty());
    while let Some(line) = lines.next() {
        let (name, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
        let name = name.trim().to_ascii_lowercase();
        // It is the first member of each device's properties, in every version of the tool.
        if name == "apiversion" {
            devices.push(VulkanDevice::default());
        }
        let Some(device) = devices.last_mut() else {
            continue;
        };

        if name == EXTENTS {
            let extents = lines.by_ref().take(3).filter_map(number);
            device.limits.workgroup_extents = Vec::from_iter(extents).try_into().ok();
        } else if name.starts_with("subgroup_feature_") || has(value, "extension revision") {
            device.add(&name);
        } else {
            set(device, &name, value.trim());
        }
    }
    devices
}

fn read_json(text: &str) -> Result<VulkanDevice, String> {
    // Text may stand above and below the document.
    let start = text.find('{').unwrap_or(0);
    let mut documents = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let document = documents.next().transpose();
    let document = document.map_err(|error| format!("vulkaninfo's JSON is damaged: {error}"))?;

    let mut device = VulkanDevice::default();
    add_value(&mut device, "", &document.unwrap_or_default());
    Ok(device)
}

/// `name` is the key of `value`, in lower case.
fn add_value(device: &mut VulkanDevice, name: &str, value: &Value) {
    match value {
        // A profile repeats the version, and formats have flags of their own.
        _ if ["profiles", "formats"].contains(&name) => {}
        Value::Object(members) if name == "extensions" => {
            for extension in members.keys() {
                device.add(extension);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                add_value(device, &key.to_ascii_lowercase(), member);
            }
        }
        Value::Array(items) if name == EXTENTS => {
            let extents = items.iter().filter_map(|item| number(&item.to_string()));
            device.limits.workgroup_extents = Vec::from_iter(extents).try_into().ok();
        }
        Value::Array(items) if name.ends_with("supportedoperations") => {
            for bit in items.iter().filter_map(Value::as_str) {
                device.add(bit);
            }
        }
        Value::String(text) => set(device, name, text),
        _ => set(device, name, &value.to_string()),
    }
}

/// Takes in one member of any structure. `name` is in lower case.
fn set(device: &mut VulkanDevice, name: &str, value: &str) {
    let VulkanLimits {
        shared_memory,
        invocations,
        push_constants,
        ..
    } = &mut device.limits;

    match name {
        "maxcomputesharedmemorysize" => *shared_memory = number(value),
        "maxcomputeworkgroupinvocations" => *invocations = number(value),
        "maxpushconstantssize" => *push_constants = number(value),
        "devicename" => device.name = value.into(),
        "devicetype" => device.is_cpu = has(value, "type_cpu"),
        "vendorid" => device.vendor_id = number(value).unwrap_or(0),
        "deviceid" => device.device_id = number(value).unwrap_or(0),
        "apiversion" => {
            if let Some(minor) = minor_version(value) {
                device.set_version(minor);
            }
        }
        _ if value.eq_ignore_ascii_case("true") => device.add(name),
        _ => {}
    }
}

/// Reads `1.3.230 (4206822)`, `4206822 (1.3.230)` or `4206822`.
fn minor_version(value: &str) -> Option<u32> {
    let first = value.split(' ').next()?;
    match first.split('.').nth(1) {
        Some(minor) => minor.parse().ok(),
        None => number(first).map(ash::vk::api_version_minor),
    }
}

fn number(text: &str) -> Option<u32> {
    match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
