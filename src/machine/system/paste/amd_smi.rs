//! What `amd-smi`, `amd-smi static` and `rocm-smi --showproductname` print.

use super::lines::{self, after, has};
use crate::base::facts::Platform;
use crate::base::target::product;
use crate::model::{Device, System};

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
            if let Some(gpu) = lines::amd_gpu(value).or_else(|| product::find_in(name)) {
                system.devices.push(lines::device(gpu, name, source));
            }
        } else if has_table {
            system.devices.extend(table_row(line, source));
        }
    }

    if !system.devices.is_empty() {
        let runtime = lines::runtime_after(text, "rocm version", Platform::Rocm, source);
        system.runtimes.extend(runtime);
    }
    Ok(system)
}

/// A row such as `| 0000:05:00.0    AMD Instinct MI300X | 0 % 41 C |`.
fn table_row(line: &str, source: &str) -> Option<Device> {
    let (address, name) = line.split('|').nth(1)?.trim().split_once(' ')?;
    if address.matches(':').count() != 2 {
        return None;
    }

    let name = name.trim();
    // A long name loses its start, which may leave a part of a word.
    let whole_words = match name.strip_prefix("...") {
        Some(rest) => rest.split_once(' ')?.1,
        None => name,
    };
    Some(lines::device(product::find_in(whole_words)?, name, source))
}
