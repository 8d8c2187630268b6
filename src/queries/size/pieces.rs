//! Cuts files into pieces that add up to them, and shares out the bytes of compressed streams.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use twox_hash::XxHash3_128;

use super::parts::{Layout, Part};
use super::sample::{compressed_size, ratio_together};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::pool::Pool;
use crate::base::target::Vendor;
use crate::model::{ImageId, Inventory, NodeId};
use crate::scan::{Reopener, Route};

/// The bytes of one node that are of one kind.
pub struct Piece {
    pub node: NodeId,
    pub image: Option<ImageId>,
    pub part: Part,
    /// What it takes of the file on disk.
    pub stored: f64,
    pub unpacked: u64,
    /// It is a share of a compressed stream.
    pub is_estimate: bool,
}

#[derive(Default)]
pub struct Pieces {
    pub all: Vec<Piece>,
    pub costs: HashMap<NodeId, Cost>,
    /// The images that the plan keeps.
    pub needed: HashSet<ImageId>,
    /// For each of those that a bundle holds as it is, the share that compressing would save.
    pub compressible: HashMap<ImageId, f64>,
    /// A hash of each file whose size another file has too.
    pub hashes: HashMap<NodeId, u128>,
}

/// What a node takes of the file on disk, and what its children inherit from it.
#[derive(Clone, Copy)]
pub struct Cost {
    stored: f64,
    pub is_estimate: bool,
    is_compressed: bool,
    /// It is compressed in its own file, and not only by the package around that.
    is_packed: bool,
    image: Option<ImageId>,
}

/// The files on disk that hold device code, and the side files through which a library finds it.
pub fn files_on_disk(inventory: &Inventory) -> Vec<NodeId> {
    let side_files = inventory.external_code.iter().flat_map(|code| &code.files);
    let side_files = side_files.map(|&file| inventory.files[file].node);
    let images = inventory.images.values().map(|image| image.node);

    let mut files = BTreeSet::from_iter(inventory.files_on_disk());
    files.extend(
        side_files
            .chain(images)
            .filter_map(|node| inventory.ancestors(node).last()),
    );
    files.into_iter().collect()
}

impl Pieces {
    /// Fails if a file on disk cannot be read again.
    pub fn of(inventory: &Inventory, needed: HashSet<ImageId>) -> Result<Self, String> {
        let mut children = HashMap::<NodeId, Vec<NodeId>>::default();
        for (id, node) in inventory.nodes.iter() {
            if let Some(parent) = node.parent {
                children.entry(parent).or_default().push(id);
            }
        }

        let mut sizes = HashMap::<u64, usize>::default();
        for file in inventory.files.values() {
            *sizes.entry(inventory.nodes[file.node].size).or_default() += 1;
        }
        let may_have_twin = |node: NodeId| {
            inventory.file_node(node) == node && sizes[&inventory.nodes[node].size] > 1
        };

        let mut pieces = Self {
            needed,
            ..Self::default()
        };
        let mut waiting = Vec::new();
        let mut files = files_on_disk(inventory);
        files.reverse();
        while let Some(file) = files.pop() {
            // The folder of a container image has no bytes but those of its layers.
            if inventory.nodes[file].extent.range.is_empty() {
                files.extend(children.remove(&file).unwrap_or_default());
                continue;
            }
            let node = &inventory.nodes[file];
            let cost = Cost {
                stored: node.size as f64,
                is_estimate: false,
                is_compressed: false,
                is_packed: false,
                image: node.image,
            };
            pieces.costs.insert(file, cost);
            waiting.push(file);
        }

        // Going depth first lets each compressed stream be unpacked only once.
        let pool = Pool::default();
        let mut reopener = Reopener::new(&pool);
        while let Some(node) = waiting.pop() {
            let children = children.remove(&node).unwrap_or_default();
            match reopener.open(&Route::to(inventory, node)) {
                Ok(bytes) => {
                    if may_have_twin(node) {
                        pieces.hashes.insert(node, XxHash3_128::oneshot(bytes));
                    }
                    pieces.divide(inventory, node, bytes, &children);
                    pieces.try_compressing(inventory, bytes, &children);
                }
                Err(fault) if inventory.nodes[node].parent.is_none() => {
                    return Err(format!("{}: {}", inventory.location(node), fault.cause()));
                }
                // The scan has told of the damage, and these bytes end up in the row for the rest.
                Err(_) => continue,
            }
            waiting.extend(children.into_iter().rev());
        }
        Ok(pieces)
    }

    /// Shares the cost of a node among its children and its own parts.
    fn divide(&mut self, inventory: &Inventory, node: NodeId, bytes: &[u8], children: &[NodeId]) {
        let cost = self.costs[&node];
        let ranges: Vec<_> = children
            .iter()
            .map(|&child| inventory.nodes[child].extent.range.clone())
            .collect();
        let layout = Layout::of(bytes, &ranges);

        let mut shares: Vec<&[Range<usize>]> = layout.children.chunks(1).collect();
        shares.extend(layout.parts.values().map(Vec::as_slice));
        let is_estimate = cost.is_estimate || (cost.is_compressed && shares.len() > 1);
        let mut stored = share_out(cost, bytes, &shares).into_iter();

        for (&id, stored) in children.iter().zip(&mut stored) {
            let child = &inventory.nodes[id];
            let child_cost = Cost {
                stored,
                is_estimate,
                is_compressed: cost.is_compressed || child.extent.codec != Codec::Stored,
                is_packed: child.file == inventory.nodes[node].file
                    && (cost.is_packed || child.extent.codec != Codec::Stored),
                image: child.image.or(cost.image),
            };
            self.costs.insert(id, child_cost);
        }

        for ((part, stretches), stored) in layout.parts.iter().zip(stored) {
            self.all.push(Piece {
                node,
                image: cost.image,
                part: part.clone(),
                stored,
                unpacked: length(stretches) as u64,
                is_estimate,
            });
        }
    }

    /// Works out what compressing the images among `children` would save. `bytes` are their parent's.
    fn try_compressing(&mut self, inventory: &Inventory, bytes: &[u8], children: &[NodeId]) {
        let mut images = Vec::new();
        for &child in children {
            let node = &inventory.nodes[child];
            let is_in_bundle = inventory.file_node(child) != child && !node.is_data;
            if let Some(image) = node.image
                && let Some(own) = bytes.get(node.extent.range.clone())
                && is_in_bundle
                && self.needed.contains(&image)
                && !self.costs[&child].is_packed
            {
                images.push((image, own));
            }
        }

        // clang compresses a whole bundle, whose images have much in common. nvcc takes one at a time.
        let is_amd = |&(id, _): &(ImageId, _)| inventory.images[id].vendor() == Some(Vendor::Amd);
        for group in images.chunk_by(|one, other| is_amd(one) && is_amd(other)) {
            let ratio = ratio_together(group.iter().map(|&(_, bytes)| bytes));
            for &(image, bytes) in group {
                let stored = self.costs[&inventory.images[image].node].stored;
                let share = 1.0 - ratio * bytes.len() as f64 / stored.max(1.0);
                self.compressible.insert(image, share.max(0.0));
            }
        }
    }
}

/// Divides `cost` among `shares`. Inside a compressed stream, what compresses worse costs more.
fn share_out(cost: Cost, bytes: &[u8], shares: &[&[Range<usize>]]) -> Vec<f64> {
    if !cost.is_compressed && cost.stored == bytes.len() as f64 {
        return shares.iter().map(|share| length(share) as f64).collect();
    }
    if shares.len() == 1 {
        return vec![cost.stored];
    }
    let weights: Vec<f64> = shares
        .par_iter()
        .map(|share| compressed_size(bytes, share))
        .collect();
    let total = weights.iter().sum::<f64>().max(1.0);
    weights
        .iter()
        .map(|weight| cost.stored * weight / total)
        .collect()
}

fn length(stretches: &[Range<usize>]) -> usize {
    stretches.iter().map(Range::len).sum()
}
