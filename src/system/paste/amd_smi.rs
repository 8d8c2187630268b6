//! What `amd-smi`, `amd-smi static` and `rocm-smi --showproductname` print.

use super::lines::{self, after, has};
use crate::facts::Platform;
use crate::model::{Device, System};
use crate::target::product;

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let mut system = System::default();
    let has_table = has(text, "amd-smi");
    let mut name = "";
    for line in text.lines() {
        if let Some(value) = after(line, "market_name").or_else(|| after(line, "card series")) {
            name = value;
        } else if let Some(value) =
            after(line, "target_graphics_version").or_else(|| after(line, "gfx version"))
        {
            let gpu = lines::amd_gpu(value).or_else(|| product::find_in(name));
            system
                .devices
                .extend(gpu.map(|gpu| lines::device(gpu, name, source)));
        } else if has_table {
            system.devices.extend(table_row(line, source));
        }
    }

    if !system.devices.is_empty() {
        system.runtimes.extend(lines::runtime_after(
            text,
            "rocm version",
            Platform::Rocm,
            source,
        ));
    }
    Ok(system)
}

/// A row such as `| 0000:05:00.0    AMD Instinct MI300X | 0 % 41 C |`.
fn table_row(line: &str, source: &str) -> Option<Device> {
    let (address, name) = line.split('|').nth(1)?.trim().split_once(' ')?;
    if address.matches(':').count() != 2 {
        return None;
    }
    // A long name loses its start.
    let name = name.trim();
    let whole_words = name
        .strip_prefix("...")
        .map_or(Some(name), |rest| Some(rest.split_once(' ')?.1))?;
    Some(lines::device(product::find_in(whole_words)?, name, source))
}
