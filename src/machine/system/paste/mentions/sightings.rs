//! What each line says of GPUs.

use std::collections::BTreeSet;

use super::{leading_number, targets, words};
use crate::base::target::product::{self, Mention, MentionKind};
use crate::base::target::{Gpu, Vendor};

/// A text with more is no description of one machine, and the rest are left out.
const MAX_SIGHTINGS: usize = 4096;
/// A longer line may be a whole paste that has lost its line ends.
const MAX_SOUND_CARD_LINE: usize = 200;

/// The words that tools put before a GPU's number.
const NUMBERED_LABELS: [&str; 3] = ["device", "gpu", "adapter"];
/// These are labels only if the number is attached, since `CUDA 12` is a version.
const API_LABELS: [&str; 7] = ["rocm", "hip", "cuda", "vulkan", "sycl", "opencl", "zero"];
/// The words that tools put before a GPU's name or target.
#[rustfmt::skip]
const FIELD_WORDS: &[&str] = &[
    "gpu", "gpus", "device", "devices", "name", "card", "adapter", "arch", "gcnarchname", "devicename", "vga",
    "controller", "renderer", "capability", "isa", "architecture", "graphics",
];

/// How surely a sighting is of the machine's own GPU, the surest last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Standing {
    /// The name of a CPU, or a model with no brand.
    Hinted,
    Spoken,
    Listed,
}

/// The place that a tool gives to one GPU, such as `device` and `0`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Slot {
    pub label: &'static str,
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sighting {
    pub vendor: Vendor,
    pub name: Option<String>,
    /// What it may be. None if kcheck does not know the product.
    pub gpus: Vec<Gpu>,
    /// The text gives the target, which so need not be told from the name.
    pub is_stated: bool,
    /// All that it gives is a compute capability.
    pub is_only_a_capability: bool,
    pub slot: Option<Slot>,
    pub standing: Standing,
}

#[derive(Default)]
pub struct Sightings {
    pub all: Vec<Sighting>,
    pub built_for: BTreeSet<Gpu>,
    seen: foldhash::HashSet<Sighting>,
    /// A slot that had a line to itself, and so heads the lines below it.
    heading: Option<Slot>,
}

impl Sightings {
    pub fn read(&mut self, line: &str) {
        let lower = line.to_ascii_lowercase();
        // A GPU's sound card has the name of its chip, or of another one.
        if lower.contains(" audio") && lower.len() < MAX_SOUND_CARD_LINE {
            return;
        }
        let names = product::mentions_in(line);
        let mut own = targets::find(&lower);
        let of_builds = own.extract_if(.., |found| found.is_of_a_build);
        self.built_for.extend(of_builds.map(|found| found.gpu));
        if names.is_empty() && own.is_empty() {
            if lower.len() < 40 && words(&lower).nth(2).is_none() {
                self.heading = slot_in(&lower).or(self.heading.take());
            }
            return;
        }

        let starts = names.iter().map(|it| it.span.start);
        let start = starts.chain(own.iter().map(|it| it.span.start)).min();
        let before = &lower[..start.unwrap_or(0)];
        let slot = slot_in(before)
            .or_else(|| id_in(&lower))
            .or(self.heading.clone());
        let standing = if slot.is_some() || is_a_field(before) {
            Standing::Listed
        } else {
            Standing::Spoken
        };
        if !own.is_empty() {
            self.heading = None;
        }

        for vendor in Vendor::ALL {
            let has_amd = names.iter().any(|it| it.vendor == Vendor::Amd);
            let names = Vec::from_iter(names.iter().filter(|it| it.vendor == vendor));
            let own = own.iter().filter(|it| it.gpu.vendor() == Some(vendor));
            let own =
                Vec::from_iter(own.filter(|it| !(it.is_capability && has_amd && names.is_empty())));

            let blank = Sighting {
                vendor,
                name: None,
                gpus: Vec::new(),
                is_stated: false,
                is_only_a_capability: false,
                slot: slot.clone(),
                standing,
            };
            for sighting in sightings_of(line, &names, &own, blank) {
                if self.all.len() < MAX_SIGHTINGS && self.seen.insert(sighting.clone()) {
                    self.all.push(sighting);
                }
            }
        }
    }
}

/// Joins what one line says of one vendor. A target or a chip says more than a name beside it.
fn sightings_of(
    line: &str,
    names: &[&Mention],
    own: &[&targets::Found],
    blank: Sighting,
) -> Vec<Sighting> {
    let (chips, products): (Vec<&Mention>, Vec<&Mention>) =
        names.iter().partition(|it| it.kind == MentionKind::Chip);
    let mut stated = Vec::from_iter(own.iter().map(|found| &found.gpu));
    // In lspci's brackets, the first of several products may be of another chip than the card's.
    let is_exact = |it: &&Mention| it.gpus.len() == 1 && !line[..it.span.start].ends_with('[');
    if stated.is_empty() && !products.iter().any(is_exact) {
        stated.extend(chips.iter().flat_map(|chip| &chip.gpus));
    }
    stated.dedup_by_key(|gpu| gpu.processor());

    let mut all = Vec::new();
    for mention in &products {
        let is_hint = mention.kind != MentionKind::Product;
        let is_listed_model =
            mention.kind == MentionKind::BareModel && blank.standing == Standing::Listed;
        all.push(Sighting {
            name: Some(name_of(line, mention)),
            gpus: cut_short(line, mention).unwrap_or_else(|| mention.gpus.clone()),
            standing: if is_hint && !is_listed_model {
                Standing::Hinted
            } else {
                blank.standing
            },
            ..blank.clone()
        });
    }

    if let ([gpu], Some(first)) = (&stated[..], all.first()) {
        let is_it = |named: &Sighting| named.gpus.iter().any(|it| it.matches(gpu));
        // lspci's one name for all the products of a chip may read as several.
        if all.len() == 1 || !chips.is_empty() || all.iter().all(is_it) {
            return vec![Sighting {
                name: first.name.clone(),
                gpus: vec![(*gpu).clone()],
                is_stated: true,
                standing: if own.is_empty() {
                    blank.standing
                } else {
                    Standing::Listed
                },
                ..blank
            }];
        }
    }
    for gpu in stated {
        all.push(Sighting {
            gpus: vec![gpu.clone()],
            is_stated: true,
            is_only_a_capability: !own.is_empty() && own.iter().all(|it| it.is_capability),
            ..blank.clone()
        });
    }
    if all.len() > 1 {
        for sighting in &mut all {
            sighting.slot = None;
        }
    }
    all
}

/// The GPUs that it may be, if it is a name that nvidia-smi has cut to fit its table.
fn cut_short(line: &str, mention: &Mention) -> Option<Vec<Gpu>> {
    let (cell, _) = line[mention.span.start..].split_once('|')?;
    let (start, _) = cell.split_once("...")?;
    Some(product::cut_short_to(start)).filter(|gpus| !gpus.is_empty())
}

/// lspci puts the names in brackets, with slashes between them.
fn name_of(line: &str, mention: &Mention) -> String {
    let mut span = mention.span.clone();
    if line[..span.start].ends_with('[')
        && line[span.end..].trim_start().starts_with('/')
        && let Some(end) = line[span.end..].find(']')
    {
        span.end += end;
    }
    Vec::from_iter(line[span].split_whitespace()).join(" ")
}

/// The last label with a number in `text`, such as `Device 0:`, `GPU[1]` or `cuda:0`, or else an
/// address on the PCI bus.
fn slot_in(text: &str) -> Option<Slot> {
    let numbered = words(text).filter_map(|(start, word)| {
        let label = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let rest = &text[start + label.len()..];
        let (label, rest) = match NUMBERED_LABELS.iter().find(|it| **it == label) {
            Some(label) => (
                label,
                rest.trim_start_matches([' ', '#', ':', '[', '=', '(']),
            ),
            None => (
                API_LABELS.iter().find(|it| **it == label)?,
                rest.trim_start_matches(':'),
            ),
        };

        let id = leading_number(rest);
        let is_whole = !rest[id.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        (is_whole && id.parse::<u8>().is_ok()).then(|| Slot {
            label,
            id: id.into(),
        })
    });
    numbered.last().or_else(|| {
        let address = text.split([' ', '|']).find(|word| is_bus_address(word))?;
        Some(Slot {
            label: "bus",
            id: address.into(),
        })
    })
}

/// Such as `0000:05:00.0` or `05:00.0`.
fn is_bus_address(word: &str) -> bool {
    let Some((address, function)) = word.split_once('.') else {
        return false;
    };
    let lengths = Vec::from_iter(address.split(':').map(str::len));
    function.len() == 1
        && matches!(lengths[..], [2, 2] | [4 | 8, 2, 2])
        && word
            .chars()
            .all(|c| c.is_ascii_hexdigit() || ":.".contains(c))
}

/// Ollama tells its GPUs apart by `id=`.
fn id_in(line: &str) -> Option<Slot> {
    let (_, rest) = line.split_once(" id=")?;
    Some(Slot {
        label: "id",
        id: rest.split(' ').next()?.into(),
    })
}

/// Whether `before` is a label such as `GPU model:` or `0 =`, and not the start of a sentence.
fn is_a_field(before: &str) -> bool {
    let Some(mark) = before.rfind([':', '=', '|']) else {
        return false;
    };
    let label = before[..mark].rsplit(|c: char| !c.is_ascii_alphanumeric());
    let mut label = label.filter(|word| !word.is_empty()).take(4);
    match words(&before[mark..]).count() {
        0 => true,
        // lspci has the vendor's whole name there.
        1..=6 => label.any(|word| FIELD_WORDS.contains(&word)),
        _ => false,
    }
}
