//! clinfo, both the one that distributions ship and AMD's own. It names each GPU in several fields.

use super::Paste;
use super::lines::{after, has};

/// What AMD's clinfo calls a field that the other calls "Device Name".
const BARE_LABEL: &str = "name:";

pub fn read(text: &str, source: &str) -> Result<Paste, String> {
    let mut paste = Paste::default();
    let is_clinfo = has(text, "number of platforms") || has(text, "platform #");
    // rocminfo tells more, and has fields of the same names.
    if !is_clinfo || has(text, "hsa agents") {
        return Ok(paste);
    }

    // The last section lists some of the devices again.
    let lines = text.lines();
    for line in lines.take_while(|line| !has(line, "null platform behavior")) {
        if let Some(name) = device_name(line) {
            paste.add_named(name, source);
        }
    }
    Ok(paste)
}

fn device_name(line: &str) -> Option<&str> {
    if let Some(numbered) = after(line, "device #") {
        return Some(numbered.split_once(':')?.1.trim());
    }
    if let Some(name) = after(line, "device name") {
        return Some(name);
    }

    let lowered = line.trim_start().to_ascii_lowercase();
    if lowered.starts_with(BARE_LABEL) {
        return after(line, BARE_LABEL);
    }
    None
}
