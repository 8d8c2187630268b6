//! What tools and programs print about a machine, as people paste it.
//!
//! `mentions` reads any text. A tool has a reader of its own only if its layout tells more.

mod clinfo;
mod lines;
pub mod mentions;
mod nvidia_csv;
mod nvidia_smi;
pub mod rocminfo;
pub mod vulkaninfo;

use self::mentions::{Mentions, Unplaced};
use crate::base::target::Gpu;
use crate::model::{Device, System};

/// What a text says of a machine.
#[derive(Default)]
pub struct Paste {
    pub system: System,
    /// Its GPUs whose target kcheck cannot tell.
    pub unplaced: Vec<Unplaced>,
    /// GPUs that a person speaks of, beside a list of the machine's own.
    pub asides: Vec<Device>,
    /// The GPUs that it says some code is built for, or that a tool supports.
    pub built_for: Vec<Gpu>,
}

/// A kind of paste.
struct Reader {
    /// What printed it.
    name: &'static str,
    /// Finds nothing in a text of another kind, and fails on a damaged one of its own. The second
    /// argument is the `source` to give each device and runtime.
    read: fn(&str, &str) -> Result<Paste, String>,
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
        read: |text, source| rocminfo::read(text, source).map(Paste::from),
    },
    Reader {
        name: "nvidia-smi",
        read: nvidia_smi::read,
    },
    Reader {
        name: "nvidia-smi",
        read: nvidia_csv::read,
    },
];

const NO_NAME: &str = "it has no name or target of a GPU; paste the output of rocminfo, nvidia-smi, clinfo or vulkaninfo";

impl From<System> for Paste {
    fn from(system: System) -> Self {
        Self {
            system,
            ..Self::default()
        }
    }
}

/// Finds the GPUs, targets and versions in any text. It fails only on a tool's damaged output.
pub fn read(text: &str) -> Result<Paste, String> {
    let text = without_quote_marks(&clean(text));
    let mut paste = Paste::default();
    for reader in READERS {
        paste.add((reader.read)(&text, &format!("pasted {}", reader.name))?);
    }

    let vulkan_devices = vulkaninfo::read(&text, "pasted vulkaninfo")?;
    paste.add_mentions(mentions::find(&text, "pasted text"), &vulkan_devices);
    // vulkaninfo adds to what the other tools say of the same GPUs, so it is not among the readers.
    for device in vulkan_devices {
        paste.system.add_device(device);
    }
    Ok(paste)
}

/// Reads a text that has to name a GPU. The error says why this one names none.
pub fn parse(text: &str) -> Result<Paste, String> {
    let paste = read(text)?;
    if !paste.system.devices.is_empty() || !paste.unplaced.is_empty() {
        return Ok(paste);
    }

    let cause = if let Some(cause) = rocminfo::failure(text) {
        cause
    } else if !paste.built_for.is_empty() {
        "its targets are those of a build; name the GPUs with --gpu"
    } else if !paste.system.runtimes.is_empty() {
        "it has only a version; paste more of it, or use --gpu and --runtime"
    } else {
        NO_NAME
    };
    Err(format!("it lists no GPU: {cause}"))
}

impl Paste {
    /// Takes the GPUs of the vendors that no earlier reader has found.
    fn add(&mut self, mut found: Self) {
        let placed = self.system.devices.iter().map(|it| it.gpu.vendor());
        let vendors = Vec::from_iter(placed);
        let devices = &mut found.system.devices;
        devices.retain(|it| !vendors.contains(&it.gpu.vendor()));
        found
            .unplaced
            .retain(|it| !vendors.contains(&Some(it.vendor)));

        // A later reader may know what an earlier one could not place.
        self.unplaced.retain(|it| {
            let mut devices = devices.iter();
            !devices.any(|device| {
                device.name.as_ref() == Some(&it.name) || it.candidates.contains(&device.gpu)
            })
        });
        found
            .unplaced
            .retain(|it| self.unplaced.iter().all(|own| own.vendor != it.vendor));
        self.system.devices.append(devices);
        self.unplaced.append(&mut found.unplaced);
        for runtime in found.system.runtimes {
            self.system.offer(runtime);
        }
    }

    fn add_mentions(&mut self, mut found: Mentions, of_vulkan: &[Device]) {
        // A tool's own number beats a range that follows from rocminfo's.
        for stated in found.runtimes.iter().filter(|it| !it.is_inferred) {
            let runtimes = &mut self.system.runtimes;
            runtimes.retain(|it| it.platform != stated.platform || !it.is_inferred);
        }
        self.restore_features(&found.devices);

        let is_read = !self.system.devices.is_empty() || !of_vulkan.is_empty();
        if is_read && !found.are_listed {
            found.asides.append(&mut found.devices);
            found.unplaced.clear();
        }
        // Vulkan's list has the PCI ids, and so tells more than the names in it.
        let is_vulkans = |name: &str| {
            of_vulkan
                .iter()
                .filter_map(|it| it.name.clone().or(Some(it.gpu.to_string())))
                .any(|it| it.contains(name))
        };
        found.unplaced.retain(|it| !is_vulkans(&it.name));
        found.devices.retain(|it| {
            let has_features = it.gpu.to_string() != it.gpu.processor();
            has_features
                || !it.name.as_deref().is_some_and(is_vulkans)
                    && of_vulkan.iter().all(|own| !own.gpu.matches(&it.gpu))
        });

        self.add(Self {
            system: System {
                devices: found.devices,
                runtimes: found.runtimes,
                ..System::default()
            },
            unplaced: found.unplaced,
            ..Self::default()
        });
        let own = self.system.devices.iter().chain(of_vulkan);
        found
            .asides
            .retain(|it| !own.clone().any(|own| own.gpu.matches(&it.gpu)));
        self.asides = found.asides;
        self.built_for = found.built_for;
    }

    /// People retype the lines of rocminfo, and keep only the target ID as it was.
    fn restore_features(&mut self, mentioned: &[Device]) {
        for device in &mut self.system.devices {
            let name = device.gpu.to_string();
            let mut ids = mentioned.iter().filter(|it| it.gpu.processor() == name);
            if let (Some(id), None) = (ids.next(), ids.next()) {
                device.gpu = id.gpu.clone();
            }
        }
    }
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
