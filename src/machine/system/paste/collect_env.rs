//! What `python -m torch.utils.collect_env` prints, and vLLM's script of the same name.

use super::lines::{self, after, has};
use crate::base::facts::Platform;
use crate::model::System;

const GPUS: &str = "gpu models and configuration";

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let mut system = System::default();
    let Some(rest) = after(text, GPUS) else {
        return Ok(system);
    };

    let lines = rest.lines().map(str::trim);
    for (index, line) in lines.filter(|line| !line.is_empty()).enumerate() {
        let name = match line.split_once(':') {
            Some((label, name)) if label.to_ascii_lowercase().starts_with("gpu ") => name.trim(),
            _ if has(line, "could not collect") || has(line, "driver version") => break,
            // ROCm's build gives one name, with no number.
            _ if index == 0 => line,
            _ if has(line, "mig ") => continue,
            _ => break,
        };
        system.devices.push(lines::named_device(name, source)?);
    }

    // The lines about the CUDA runtime tell of a toolkit, which has no say in what loads.
    let driver = lines::driver_after(text, "nvidia driver version", source);
    let hip = lines::runtime_after(text, "hip runtime version", Platform::Rocm, source);
    system.runtimes.extend(driver);
    system.runtimes.extend(hip);
    Ok(system)
}
