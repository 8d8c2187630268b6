//! AMD's full target IDs, wherever they stand. People retype the lines around them.

use super::lines;
use crate::base::target::Gpu;
use crate::model::{Device, System};

/// Each different GPU that follows AMD's triple, or that is written with its features.
fn all(text: &str) -> Vec<Gpu> {
    let mut gpus = Vec::new();
    for word in text.split_whitespace() {
        let is_full = lines::has(word, "amdhsa")
            || lines::has(word, ":xnack")
            || lines::has(word, ":sramecc");
        if is_full
            && let Some(gpu) = lines::amd_gpu(word)
            && !gpus.contains(&gpu)
        {
            gpus.push(gpu);
        }
    }
    gpus
}

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let devices = all(text).into_iter().map(|gpu| Device::new(gpu, source));
    Ok(System {
        devices: devices.collect(),
        ..System::default()
    })
}

/// Gives a GPU without features those of the one full ID of its processor.
pub fn restore_features(text: &str, devices: &mut [Device]) {
    let mut ids = all(text);
    ids.retain(|id| id.to_string() != id.processor());
    for device in devices {
        let name = device.gpu.to_string();
        if let [id] = Vec::from_iter(ids.iter().filter(|id| id.processor() == name))[..] {
            device.gpu = id.clone();
        }
    }
}
