//! nvidia-smi's table, and what it prints with `-L` or `-q`.

use super::lines::{self, after, has};
use crate::base::facts::Platform;
use crate::base::target::{Vendor, product};
use crate::model::System;

/// The words that follow the name in a row of the table.
const PERSISTENCE_MODES: [&str; 4] = ["on", "off", "wddm", "tcc"];

pub fn read(text: &str, source: &str) -> Result<System, String> {
    let mut system = System::default();
    let has_table = has(text, "nvidia-smi");
    for line in text.lines() {
        let in_table = if has_table { table_row(line) } else { None };
        match in_table.or_else(|| listed_name(line)) {
            Some(name) if name.contains("...") => {
                return Err(format!(
                    "nvidia-smi has cut the name '{name}' short; paste the output of nvidia-smi -L"
                ));
            }
            Some(name) => system.devices.push(lines::named_device(&name, source)?),
            None => {}
        }
    }

    if !system.devices.is_empty() {
        let runtime = lines::runtime_after(text, "cuda version", Platform::Cuda, source)
            .or_else(|| lines::driver_after(text, "driver version", source));
        system.runtimes.extend(runtime);
    }
    Ok(system)
}

/// Why a text that may be nvidia-smi's lists no GPU.
pub fn failure(text: &str) -> Option<&'static str> {
    let is_heading = has(text, "nvidia-smi") && has(text, "driver version");
    is_heading.then_some(
        "it has only a version; paste all of nvidia-smi's table, or use --gpu and --runtime",
    )
}

/// The name in a row such as `|   0  NVIDIA H200   On  | 00000000:00:06.0 Off |`.
fn table_row(line: &str) -> Option<String> {
    let words: Vec<&str> = line.split('|').nth(1)?.split_whitespace().collect();
    let [number, name @ .., mode] = &words[..] else {
        return None;
    };
    let is_row = number.parse::<u32>().is_ok()
        && PERSISTENCE_MODES.contains(&mode.to_ascii_lowercase().as_str());
    is_row.then(|| name.join(" "))
}

/// The name in a line that `-L` or `-q` prints.
fn listed_name(line: &str) -> Option<String> {
    if let Some(end) = line.to_ascii_lowercase().find("(uuid: gpu-") {
        return Some(line[..end].split_once(':')?.1.trim().into());
    }
    let name = after(line, "product name")?;
    (product::find_in(name)?.vendor() == Some(Vendor::Nvidia)).then(|| name.into())
}
