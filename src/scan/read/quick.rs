//! Picks the entries of a bundle that are worth unpacking when only some GPUs matter.

use super::Found;
use crate::container::{Child, Role};
use crate::model::Stage;
use crate::target::{Fit, Gpu, Target};

/// Marks the entries that none of `gpus` would get. With no GPUs, all are read.
pub fn leave_unread(entries: &mut [Child], gpus: &[Gpu]) {
    if gpus.is_empty() {
        return;
    }

    for entry in entries.iter_mut() {
        entry.is_left_unread = entry.target.is_some() && entry.fault.is_none();
    }
    for gpu in gpus.iter().flat_map(Gpu::possibilities) {
        let fit = |entry: &Child| entry.target.as_ref()?.fit(&gpu);
        let best = entries.iter().filter_map(fit).min();
        for entry in entries.iter_mut() {
            if best.is_some() && fit(entry) == best {
                entry.is_left_unread = false;
            }
        }

        // Another GPU's image tells which kernels this one lacks, or gets only as empty shells.
        if matches!(best, None | Some(Fit::Compiled(_)))
            && let Some(sample) = sample(entries, &gpu)
        {
            sample.is_left_unread = false;
        }
    }
}

/// The last machine code for that kind of GPU, or else any code for it that can be read.
fn sample<'a>(entries: &'a mut [Child], gpu: &Gpu) -> Option<&'a mut Child> {
    let is_concerned = |entry: &&mut Child| {
        let target = entry.target.as_ref();
        entry.role != Role::Opaque && target.is_some_and(|target| target.concerns(gpu))
    };
    let concerned = entries.iter_mut().filter(is_concerned);
    concerned.max_by_key(|entry| entry.target.as_ref().is_some_and(Target::is_machine_code))
}

/// Whether an entry that was read is of no use, so that the rules need the others after all.
pub fn needs_the_rest(entries: &[Found], gpus: &[Gpu]) -> bool {
    let suits = |entry: &Found, gpu: &Gpu| {
        let target = entry.child.target.as_ref();
        target.is_some_and(|target| target.suits(gpu))
    };
    let is_covered = |gpu| entries.iter().any(|entry| suits(entry, gpu));

    for entry in entries {
        let Some(contents) = entry.image.as_ref().filter(|it| it.target.is_some()) else {
            continue;
        };
        if contents.kernels.is_empty() && contents.variables.is_empty() {
            return true;
        }
        // An unlinked sample says nothing about a GPU that has an entry of its own.
        if contents.stage != Stage::Loadable
            && gpus.iter().any(|gpu| suits(entry, gpu) || !is_covered(gpu))
        {
            return true;
        }
    }
    false
}
