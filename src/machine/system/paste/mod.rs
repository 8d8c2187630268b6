//! What tools and programs print about a machine, as people paste it.

mod amd_smi;
mod clinfo;
mod collect_env;
mod lines;
mod nvidia_csv;
mod nvidia_smi;
pub mod rocminfo;
mod start_up;
mod target_ids;
pub mod vulkaninfo;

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
const READERS: &[Reader] = &[
    Reader {
        name: "clinfo",
        read: clinfo::read,
    },
    Reader {
        name: "rocminfo",
        read: rocminfo::read,
    },
    Reader {
        name: "amd-smi",
        read: amd_smi::read,
    },
    Reader {
        name: "collect_env",
        read: collect_env::read,
    },
    Reader {
        name: "llama.cpp log",
        read: start_up::read_llama,
    },
    Reader {
        name: "Ollama log",
        read: start_up::read_ollama,
    },
    Reader {
        name: "nvidia-smi",
        read: nvidia_smi::read,
    },
    Reader {
        name: "nvidia-smi",
        read: nvidia_csv::read,
    },
    Reader {
        name: "target IDs",
        read: target_ids::read,
    },
];

const UNKNOWN_KIND: &str = "it does not look like the output of rocminfo, nvidia-smi, amd-smi, clinfo, vulkaninfo or collect_env";

/// Reads any paste that names GPUs. The error says why this one names none.
pub fn parse(text: &str) -> Result<System, String> {
    let text = without_quote_marks(&clean(text));
    let mut system = System::default();
    for reader in READERS {
        let mut found = (reader.read)(&text, &format!("pasted {}", reader.name))?;

        let vendors: Vec<_> = system.devices.iter().map(|it| it.gpu.vendor()).collect();
        found
            .devices
            .retain(|device| !vendors.contains(&device.gpu.vendor()));
        system.devices.append(&mut found.devices);
        for runtime in found.runtimes {
            system.offer(runtime);
        }
    }
    target_ids::restore_features(&text, &mut system.devices);

    // vulkaninfo adds to what the other tools say of the same GPUs, so it is not among the readers.
    for device in vulkaninfo::read(&text, "pasted vulkaninfo")? {
        system.add_device(device);
    }

    if system.devices.is_empty() {
        let cause = rocminfo::failure(&text)
            .or(nvidia_smi::failure(&text))
            .unwrap_or(UNKNOWN_KIND);
        return Err(format!("it lists no GPU: {cause}"));
    }
    Ok(system)
}

/// Leaves plain lines: no colours, one kind of line end, and one kind of space.
pub fn clean(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    strip_ansi_escapes::strip_str(text.replace(['\t', '\u{a0}'], " "))
}

/// Mail programs and Markdown put `>` before each line that they quote.
fn without_quote_marks(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.lines() {
        let is_quoted = line.trim_start().starts_with('>');
        plain += if is_quoted {
            line.trim_start_matches(['>', ' '])
        } else {
            line
        };
        plain.push('\n');
    }
    plain
}
