//! Picks the entries of a bundle that are worth unpacking when only some GPUs matter.

use super::Found;
use crate::base::target::{Fit, Gpu, Target};
use crate::formats::container::{Child, Role};
use crate::model::api;
use crate::model::{Contents, Stage};

/// An entry with its index in the bundle.
type Entry<'a> = (usize, &'a Child);

/// Marks the entries that none of `gpus` would get. With no GPUs, all are read.
pub fn leave_unread(entries: &mut [Child], gpus: &[Gpu]) {
    if gpus.is_empty() {
        return;
    }

    for entry in entries.iter_mut() {
        entry.is_left_unread = entry.target.is_some() && entry.fault.is_none();
    }
    let candidates = Vec::from_iter(entries.iter().enumerate());
    for index in choose(&candidates, gpus) {
        entries[index].is_left_unread = false;
    }
}

/// The indexes of the unread entries that the rules need after all, because one that was read
/// turned out to be empty, unlinked, or for fewer GPUs than its label says.
pub fn still_needed(entries: &[Found], gpus: &[Gpu]) -> Vec<usize> {
    let is_covered = |gpu| entries.iter().any(|entry| suits(entry, gpu));
    let needs_all = entries
        .iter()
        .any(|entry| is_empty(entry) || is_narrower_than_label(entry))
        || entries.iter().any(is_unlinked) && !gpus.iter().all(is_covered);

    let mut needed = if needs_all {
        Vec::from_iter(0..entries.len())
    } else {
        // A runtime passes over intermediate code, such as LTO IR, and takes the next best.
        let mut candidates = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            if !(is_unlinked(entry) && gpus.iter().any(|gpu| suits(entry, gpu))) {
                candidates.push((index, &entry.child));
            }
        }
        choose(&candidates, gpus)
    };
    needed.retain(|&index| entries[index].child.is_left_unread);
    needed
}

/// The indexes of the entries that the GPUs would get, and of those to compare them with.
fn choose(entries: &[Entry], gpus: &[Gpu]) -> Vec<usize> {
    let mut chosen = Vec::new();
    for gpu in gpus {
        let labels = entries.iter();
        let labels = labels.filter_map(|&(index, entry)| Some((index, entry.target.as_ref()?)));
        let picks = api::candidates(labels, gpu, None);
        chosen.extend(picks.iter().map(|pick| pick.entry));

        // Another GPU's image tells which kernels this one lacks, or gets only as empty shells.
        if picks.is_empty()
            || picks
                .iter()
                .any(|pick| matches!(pick.fit, Fit::Compiled(_)))
        {
            chosen.extend(sample(entries, gpu));
        }
    }

    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// The last machine code for that kind of GPU, or else any code for it that can be read.
fn sample(entries: &[Entry], gpu: &Gpu) -> Option<usize> {
    let concerned = entries.iter().filter(|(_, entry)| {
        let target = entry.target.as_ref();
        entry.role != Role::Opaque && target.is_some_and(|target| target.concerns(gpu))
    });
    let is_machine_code =
        |entry: &Child| entry.target.as_ref().is_some_and(Target::is_machine_code);
    let (index, _) = concerned.max_by_key(|(_, entry)| is_machine_code(entry))?;
    Some(*index)
}

fn suits(entry: &Found, gpu: &Gpu) -> bool {
    let target = entry.child.target.as_ref();
    target.is_some_and(|target| target.suits(gpu))
}

fn is_empty(entry: &Found) -> bool {
    contents(entry).is_some_and(|image| image.kernels.is_empty() && image.variables.is_empty())
}

fn is_narrower_than_label(entry: &Found) -> bool {
    let own = contents(entry).and_then(|image| image.target.as_ref());
    let targets = entry.child.target.as_ref().zip(own);
    targets.is_some_and(|(label, own)| label.hides_suffix_of(own))
}

fn is_unlinked(entry: &Found) -> bool {
    contents(entry).is_some_and(|image| image.stage != Stage::Loadable)
}

/// `None` if the entry was not read.
fn contents(entry: &Found) -> Option<&Contents> {
    entry
        .image
        .as_deref()
        .filter(|image| image.target.is_some())
}
