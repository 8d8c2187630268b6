//! Matches the metadata, from which HIP takes its list of kernels, with the kernels' symbols.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::note::{self, FullEntry, METADATA, Metadata, ShortEntry, from_message_pack};
use super::symbols::{DESCRIPTOR_SUFFIX, KernelSymbol};
use crate::base::bytes::{Parsed, malformed, to_text, yaml};
use crate::base::elf::Elf;
use crate::base::names::NameId;
use crate::base::wording::count;
use crate::formats::image::Sink;

/// The key `.symbol` as MessagePack stores it.
static SYMBOL_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\xa7.symbol"));
/// The kind of the hidden argument that holds a hostcall buffer, as MessagePack stores it.
static HOSTCALL_ARGUMENT: LazyLock<Finder> =
    LazyLock::new(|| Finder::new(b"\xb6hidden_hostcall_buffer"));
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

    let mut skimmed = Vec::with_capacity(descriptors.len());
    for note in &notes {
        skim(note, &mut skimmed);
    }
    // A compiler lists just the kernels that have descriptors, and in their order.
    let listed = skimmed.iter().map(|entry| entry.name);
    let is_as_compiled = listed.eq(descriptors.iter().map(|descriptor| Some(descriptor.name)));
    mark_hostcall_users(&skimmed, descriptors, sink);
    if let [note] = notes[..]
        && !sink.wanted.details
        && note.len() > LARGE_NOTE
        && is_as_compiled
    {
        return Ok(());
    }

    let mut index = KernelIndex::of(sink);
    for note in notes {
        if is_yaml {
            index.add_details(yaml(&to_text(note), METADATA)?, sink)?;
        } else if sink.wanted.details {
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

/// What a search finds of one kernel's entry, without parsing it.
struct SkimmedEntry<'a> {
    name: Option<&'a [u8]>,
    needs_hostcall: bool,
}

fn skim<'a>(mut note: &'a [u8], entries: &mut Vec<SkimmedEntry<'a>>) {
    while let Some(key) = SYMBOL_KEY.find(note) {
        // The keys of an entry are sorted, so its arguments come before its symbol.
        let needs_hostcall = HOSTCALL_ARGUMENT.find(&note[..key]).is_some();
        note = &note[key + SYMBOL_KEY.needle().len()..];
        let name = take_kernel_name(&mut note);
        entries.push(SkimmedEntry {
            name,
            needs_hostcall,
        });
    }
}

/// Moves past the string that names a descriptor, and returns the name of its kernel.
fn take_kernel_name<'a>(note: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = rmp::decode::read_str_len(note).ok()?;
    let symbol = note.split_off(..length as usize)?;
    symbol.strip_suffix(DESCRIPTOR_SUFFIX.as_bytes())
}

fn mark_hostcall_users(entries: &[SkimmedEntry], descriptors: &[KernelSymbol], sink: &mut Sink) {
    let users = entries.iter().filter(|entry| entry.needs_hostcall);
    let users: HashSet<&[u8]> = users.filter_map(|entry| entry.name).collect();
    if users.is_empty() {
        return;
    }

    // The kernels that have descriptors were added last, and in their order.
    let kernels = sink.contents.kernels.iter_mut().rev();
    for (kernel, descriptor) in kernels.zip(descriptors.iter().rev()) {
        kernel.needs_hostcall = users.contains(descriptor.name);
    }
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
                && sink.wanted.details
            {
                let kernel = &mut sink.contents.kernels[position];
                kernel.argument_bytes = entry.argument_bytes.or(kernel.argument_bytes);
                kernel.detail = Some(Box::new(entry.detail()));
            }
        }
        Ok(())
    }
}
