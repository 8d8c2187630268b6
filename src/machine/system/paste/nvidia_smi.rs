//! nvidia-smi's table, each of whose rows is a GPU, whatever its name and however that is cut.

use super::Paste;
use super::lines::has;
use crate::base::target::{Vendor, product};

/// The words that follow the name in a row.
const PERSISTENCE_MODES: [&str; 6] = ["on", "off", "wddm", "tcc", "mcdm", "n/a"];

pub fn read(text: &str, source: &str) -> Result<Paste, String> {
    let mut paste = Paste::default();
    if !has(text, "nvidia-smi") && !has(text, "bus-id") {
        return Ok(paste);
    }

    let mut last_number = None;
    for (number, name) in text.lines().filter_map(table_row) {
        // People paste the table from before a run, and again from during it.
        if last_number.is_some_and(|last| number <= last) {
            break;
        }
        last_number = Some(number);

        let candidates = match name.strip_suffix("...").or(name.strip_suffix('…')) {
            Some(start) => product::cut_short_to(start),
            None => product::find(&name).map(|it| it.gpus).unwrap_or_default(),
        };
        match &candidates[..] {
            [gpu] => paste.add_gpu(gpu.clone(), &name, source),
            [] if paste.add_named(&name, source) => {}
            _ => paste.add_unplaced(&name, Vendor::Nvidia, candidates),
        }
    }
    Ok(paste)
}

/// The number and the name in a row such as `|   0  NVIDIA H200   On  | 00000000:00:06.0 Off |`.
fn table_row(line: &str) -> Option<(u32, String)> {
    let words: Vec<&str> = line.split('|').nth(1)?.split_whitespace().collect();
    let [number, name @ .., mode] = &words[..] else {
        return None;
    };
    // The table of processes has rows of numbers and `N/A`.
    let is_name = name.first()?.starts_with(char::is_alphabetic) && !has(name[0], "n/a");
    let is_row = is_name && PERSISTENCE_MODES.contains(&mode.to_ascii_lowercase().as_str());
    is_row.then_some((number.parse().ok()?, name.join(" ")))
}
