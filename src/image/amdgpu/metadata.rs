//! Matches the metadata, from which HIP takes its list of kernels, with the kernels' symbols.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use memchr::memmem::{self, Finder};

use super::note::{self, FullEntry, METADATA, Metadata, ShortEntry, from_message_pack};
use super::symbols::{DESCRIPTOR_SUFFIX, KernelSymbol};
use crate::bytes::{Parsed, malformed, to_text, yaml};
use crate::elf::Elf;
use crate::image::Sink;
use crate::names::NameId;
use crate::wording::count;

/// The key `.symbol` as MessagePack stores it.
const SYMBOL_KEY: &[u8] = b"\xa7.symbol";
/// The kind of the hidden argument that holds a hostcall buffer.
static HOSTCALL_ARGUMENT: LazyLock<Finder> =
    LazyLock::new(|| Finder::new("hidden_hostcall_buffer"));
/// Parsing the notes above this size would take half of the time on a large library.
const LARGE_NOTE: usize = 16 << 10;

/// Checks the metadata against the kernels that `sink` holds, and adds their details.
pub fn apply(elf: &Elf, version: u8, descriptors: &[KernelSymbol], sink: &mut Sink) -> Parsed<()> {
    let is_yaml = version == 2;
    let notes = if is_yaml {
        note::yaml_metadata(elf)?
    } else {
        note::message_pack_metadata(elf)?
    };
    if notes.is_empty() && !sink.contents.kernels.is_empty() {
        return malformed(
            "it has kernels and no metadata note, without which HIP does not load it",
        );
    }

    mark_hostcall_users(&notes, descriptors, sink);
    if let [note] = notes[..]
        && !sink.needs.details
        && note.len() > LARGE_NOTE
        && lists_exactly(note, descriptors)
    {
        return Ok(());
    }

    let mut index = KernelIndex::of(sink);
    for note in notes {
        if is_yaml {
            index.add_details(yaml(&to_text(note), METADATA)?, sink)?;
        } else if sink.needs.details {
            index.add_details(from_message_pack(note)?, sink)?;
        } else {
            for entry in from_message_pack::<Metadata<ShortEntry>>(note)?.kernels {
                index.mark_listed(entry.symbol, sink)?;
            }
        }
    }

    if index.unmatched_entries > 0 {
        let kernels = count(index.unmatched_entries, "kernel");
        return malformed(format!(
            "its metadata lists {kernels} with no descriptor symbol"
        ));
    }
    Ok(())
}

/// Whether the note names just these descriptors and in this order, as a compiler writes it.
fn lists_exactly(note: &[u8], descriptors: &[KernelSymbol]) -> bool {
    let mut expected = descriptors.iter();
    for key in memmem::find_iter(note, SYMBOL_KEY) {
        let listed = listed_kernel(&note[key + SYMBOL_KEY.len()..]);
        if listed.is_none() || listed != expected.next().map(|descriptor| descriptor.name) {
            return false;
        }
    }
    expected.next().is_none()
}

/// The keys of an entry are sorted, so its arguments come before its symbol.
fn mark_hostcall_users(notes: &[&[u8]], descriptors: &[KernelSymbol], sink: &mut Sink) {
    let mut users = HashSet::default();
    for mut rest in notes.iter().copied() {
        while let Some(argument) = HOSTCALL_ARGUMENT.find(rest)
            && let Some(key) = memmem::find(&rest[argument..], SYMBOL_KEY)
        {
            rest = &rest[argument + key + SYMBOL_KEY.len()..];
            users.extend(listed_kernel(rest));
        }
    }
    if users.is_empty() {
        return;
    }

    // The kernels that have descriptors were added last, and in their order.
    let kernels = sink.contents.kernels.iter_mut().rev();
    for (kernel, descriptor) in kernels.zip(descriptors.iter().rev()) {
        kernel.needs_hostcall = users.contains(descriptor.name);
    }
}

/// The name of the kernel whose descriptor is named by the string that starts `value`.
fn listed_kernel(mut value: &[u8]) -> Option<&[u8]> {
    let length = rmp::decode::read_str_len(&mut value).ok()?;
    let symbol = value.get(..length as usize)?;
    symbol.strip_suffix(DESCRIPTOR_SUFFIX.as_bytes())
}

/// The kernels that the symbols gave, by name.
struct KernelIndex {
    kernels: HashMap<NameId, IndexedKernel>,
    unmatched_entries: usize,
}

struct IndexedKernel {
    position: usize,
    is_listed: bool,
}

impl KernelIndex {
    fn of(sink: &Sink) -> Self {
        let mut kernels = HashMap::default();
        kernels.reserve(sink.contents.kernels.len());
        for (position, kernel) in sink.contents.kernels.iter().enumerate() {
            let indexed = IndexedKernel {
                position,
                is_listed: false,
            };
            kernels.insert(kernel.name, indexed);
        }

        Self {
            kernels,
            unmatched_entries: 0,
        }
    }

    /// Records that an entry names `symbol`, and returns the position of its kernel.
    fn mark_listed(&mut self, symbol: &str, sink: &mut Sink) -> Parsed<Option<usize>> {
        let name = symbol.strip_suffix(DESCRIPTOR_SUFFIX).unwrap_or(symbol);
        let Some(kernel) = self.kernels.get_mut(&sink.intern(name.as_bytes())?) else {
            self.unmatched_entries += 1;
            return Ok(None);
        };

        // To HIP, a second entry for one symbol is a second kernel of that name.
        if kernel.is_listed {
            sink.add_kernel(sink.contents.kernels[kernel.position].clone());
        }
        kernel.is_listed = true;
        Ok(Some(kernel.position))
    }

    fn add_details(&mut self, metadata: Metadata<FullEntry>, sink: &mut Sink) -> Parsed<()> {
        for entry in metadata.kernels {
            if let Some(position) = self.mark_listed(&entry.symbol, sink)?
                && sink.needs.details
            {
                let kernel = &mut sink.contents.kernels[position];
                kernel.argument_bytes = entry.argument_bytes.or(kernel.argument_bytes);
                kernel.detail = Some(Box::new(entry.detail()));
            }
        }
        Ok(())
    }
}
