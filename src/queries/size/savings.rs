//! Ways to make the files smaller, and about what each would save.

use foldhash::HashSet;

use super::CodePrices;
use super::parts::Part;
use super::pieces::Pieces;
use crate::base::target::Gpu;
use crate::model::api;
use crate::model::{Inventory, NodeId};

/// A saving below either of these is not worth a line.
const MIN_SHARE: f64 = 0.05;
const MIN_BYTES: f64 = 4096.0;

pub struct Saving {
    pub way: Way,
    /// Of the files on disk. Savings overlap, so they do not add up.
    pub stored: u64,
}

#[derive(PartialEq)]
pub enum Way {
    /// Building for only these GPUs.
    FewerTargets(Vec<Gpu>),
    NoDebugInformation,
    Compression,
    /// Keeping one copy of each kernel that several images of one file define.
    NoRepeats,
}

/// The saving from building for only `kept`, if there are such GPUs, and then the largest others.
pub(super) fn all(
    inventory: &Inventory,
    pieces: &Pieces,
    prices: &CodePrices,
    kept: &[Gpu],
    total: u64,
) -> Vec<Saving> {
    let mut savings = Vec::new();
    for (way, stored) in [
        (Way::NoDebugInformation, debug_information(pieces)),
        (Way::Compression, compression(inventory, pieces)),
        (Way::NoRepeats, repeats(inventory, prices)),
    ] {
        if stored >= MIN_BYTES.max(MIN_SHARE * total as f64) {
            savings.push(Saving {
                way,
                stored: stored as u64,
            });
        }
    }
    savings.sort_by_key(|saving| std::cmp::Reverse(saving.stored));

    if !kept.is_empty() {
        let saving = Saving {
            way: Way::FewerTargets(kept.to_vec()),
            stored: unneeded(inventory, pieces, kept) as u64,
        };
        savings.insert(0, saving);
    }
    savings
}

fn debug_information(pieces: &Pieces) -> f64 {
    let debug = pieces.all.iter().filter(|piece| piece.part == Part::Debug);
    debug.map(|piece| piece.stored).sum()
}

/// What compressing would save. Only the images in a bundle can be compressed.
fn compression(inventory: &Inventory, pieces: &Pieces) -> f64 {
    let mut bundled = HashSet::default();
    for bundle in inventory.bundles.values() {
        let images = bundle.images.iter().copied();
        bundled.extend(images.filter(|&image| inventory.images[image].node != bundle.node));
    }

    let mut saved = 0.0;
    for piece in &pieces.all {
        if piece.image.is_some_and(|image| bundled.contains(&image)) {
            saved += piece.compressible;
        }
    }
    saved
}

/// The bytes of each kernel's copies after the first, within one file and for one target.
fn repeats(inventory: &Inventory, prices: &CodePrices) -> f64 {
    let mut seen = HashSet::default();
    let mut stored = 0.0;
    for (id, image) in inventory.images.iter() {
        let file = inventory.nodes[image.node].file;
        for kernel in &image.contents.kernels {
            if let Some(bytes) = kernel.code_size
                && !seen.insert((file, &image.target, kernel.name, bytes))
            {
                stored += prices.stored(id, bytes.get());
            }
        }
    }
    stored
}

/// The bytes of the images that none of the GPUs may get.
fn unneeded(inventory: &Inventory, pieces: &Pieces, gpus: &[Gpu]) -> f64 {
    let mut needed = HashSet::<NodeId>::default();
    for (bundle, _) in inventory.bundles.iter() {
        for gpu in gpus {
            let candidates = api::candidate_images(inventory, bundle, gpu, None);
            needed.extend(candidates.iter().map(|candidate| candidate.entry.node));
        }
    }

    let mut stored = 0.0;
    for piece in &pieces.all {
        if let Some(image) = piece.image
            && !needed.contains(&inventory.images[image].node)
        {
            stored += piece.stored;
        }
    }
    stored
}
