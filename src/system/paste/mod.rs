//! What tools and programs print about a machine, as people paste it.

pub mod rocminfo;

use crate::model::System;

/// A kind of paste.
struct Reader {
    /// What printed it.
    name: &'static str,
    /// Finds nothing in a text of another kind, and fails on a damaged one of its own. The second
    /// argument is the `source` to give each device and runtime.
    read: fn(&str, &str) -> Result<System, String>,
}

/// A paste may hold several kinds. Of those that name one vendor's GPUs or one platform's runtime,
/// the first counts, so the most exact come first.
const READERS: &[Reader] = &[Reader {
    name: "rocminfo",
    read: rocminfo::read,
}];

/// Reads any paste that names GPUs. The error says why this one names none.
pub fn parse(text: &str) -> Result<System, String> {
    let text = clean(text);
    let mut system = System::default();
    for reader in READERS {
        let mut found = (reader.read)(&text, &format!("pasted {}", reader.name))?;

        let vendors: Vec<_> = system.devices.iter().map(|it| it.gpu.vendor()).collect();
        let devices = &mut found.devices;
        devices.retain(|device| !vendors.contains(&device.gpu.vendor()));
        system.devices.append(devices);
        for runtime in found.runtimes {
            system.offer(runtime);
        }
    }

    if system.devices.is_empty() {
        let cause = rocminfo::failure(&text).unwrap_or("it does not look like rocminfo's output");
        return Err(format!("it lists no GPU: {cause}"));
    }
    Ok(system)
}

/// Leaves plain lines: no colours, one kind of line end, and one kind of space.
pub fn clean(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    strip_ansi_escapes::strip_str(text.replace(['\t', '\u{a0}'], " "))
}
