//! The lines that llama.cpp and Ollama print about the GPUs as they start.

use super::lines::{self, after, has, word_after};
use crate::base::facts::{Platform, Version};
use crate::base::target::Gpu;
use crate::model::{Device, Runtime, System};

pub fn read_llama(text: &str, source: &str) -> Result<System, String> {
    let mut devices = Vec::new();
    for line in text.lines() {
        // A log of several starts lists the GPUs each time.
        if has(line, "device 0:") && has(line, "vmm") {
            devices.clear();
        }
        devices.extend(llama_device(line, source));
    }
    Ok(System {
        devices: lines::numbered(devices),
        ..System::default()
    })
}

/// A line such as `Device 0: NVIDIA GeForce RTX 4090, compute capability 8.9, VMM: yes`.
fn llama_device(line: &str, source: &str) -> Option<Device> {
    let (number, rest) = after(line, "device ")?.split_once(':')?;
    let (name, details) = rest.split_once(',')?;
    number.parse::<u32>().ok()?;

    // Old builds give a compute capability for AMD's GPUs too.
    let gpu = match lines::amd_gpu(details) {
        Some(gpu) => gpu,
        None if has(name, "radeon") || has(name, "amd") => {
            return lines::named_device(name, source).ok();
        }
        None => word_after(details, "compute capability")?.parse().ok()?,
    };
    Some(lines::device(gpu, name, source))
}

pub fn read_ollama(text: &str, source: &str) -> Result<System, String> {
    let mut system = System::default();
    let mut seen = Vec::new();
    for line in text.lines() {
        if !has(line, "inference compute") && !has(line, "gpu_type=") {
            continue;
        }
        let target = word_after(line, " compute=").or_else(|| word_after(line, "gpu_type="));
        let Some(gpu) = target.and_then(|target| target.parse::<Gpu>().ok()) else {
            continue;
        };

        // For an AMD GPU, that field has the version of the kernel's driver.
        if let Gpu::Nvidia(_) = gpu
            && let Some(version) = word_after(line, " driver=").and_then(Version::parse_release)
        {
            system.offer(Runtime::of_release(Platform::Cuda, version, source));
        }

        // A log names each GPU many times.
        let id = word_after(line, " id=").or_else(|| word_after(line, " gpu="));
        let key = (id, gpu.clone());
        if !seen.contains(&key) {
            seen.push(key);
            let name = ollama_name(line).unwrap_or_default();
            system.devices.push(lines::device(gpu, name, source));
        }
    }
    Ok(system)
}

fn ollama_name(line: &str) -> Option<&str> {
    let rest = after(line, "description=\"").or_else(|| after(line, " name=\""))?;
    rest.split('"').next()
}
