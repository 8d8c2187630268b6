//! Ways to make the files smaller, and about what each would save.

use foldhash::HashSet;

use super::CodePrices;
use super::parts::Part;
use super::pieces::{Piece, Pieces};
use crate::model::{Inventory, NodeId};
use crate::target::Gpu;

/// A saving below either of these is not worth a line.
const LEAST_SHARE: f64 = 0.05;
const LEAST_BYTES: f64 = 4096.0;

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

pub(super) fn all(
    inventory: &Inventory,
    pieces: &Pieces,
    prices: &CodePrices,
    kept: &[Gpu],
    total: u64,
) -> Vec<Saving> {
    let mut savings = Vec::new();
    let debug = pieces.all.iter().filter(|piece| piece.part == Part::Debug);
    for (way, stored) in [
        (
            Way::NoDebugInformation,
            debug.map(|piece| piece.stored).sum(),
        ),
        (Way::Compression, compression(inventory, pieces)),
        (Way::NoRepeats, repeats(inventory, prices)),
    ] {
        if stored >= LEAST_BYTES.max(LEAST_SHARE * total as f64) {
            savings.push(Saving {
                way,
                stored: stored as u64,
            });
        }
    }
    savings.sort_by_key(|saving| std::cmp::Reverse(saving.stored));

    if !kept.is_empty() {
        let stored = unneeded(inventory, pieces, kept) as u64;
        savings.insert(
            0,
            Saving {
                way: Way::FewerTargets(kept.to_vec()),
                stored,
            },
        );
    }
    savings
}

/// Only a bundle can hold a compressed image.
fn compression(inventory: &Inventory, pieces: &Pieces) -> f64 {
    let mut bundled = HashSet::default();
    for bundle in inventory.bundles.values() {
        let images = bundle.images.iter().copied();
        bundled.extend(images.filter(|&image| inventory.images[image].node != bundle.node));
    }
    let is_bundled = |piece: &&Piece| piece.image.is_some_and(|image| bundled.contains(&image));
    pieces
        .all
        .iter()
        .filter(is_bundled)
        .map(|piece| piece.compressible)
        .sum()
}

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

/// The images that a runtime picks for none of the GPUs.
fn unneeded(inventory: &Inventory, pieces: &Pieces, gpus: &[Gpu]) -> f64 {
    let mut needed = HashSet::<NodeId>::default();
    for (bundle, _) in inventory.bundles.iter() {
        let choices = gpus.iter().filter_map(|gpu| inventory.choose(bundle, gpu));
        needed.extend(choices.map(|choice| choice.image.node));
    }
    let is_unneeded = |piece: &&Piece| {
        piece
            .image
            .is_some_and(|image| !needed.contains(&inventory.images[image].node))
    };
    pieces
        .all
        .iter()
        .filter(is_unneeded)
        .map(|piece| piece.stored)
        .sum()
}
