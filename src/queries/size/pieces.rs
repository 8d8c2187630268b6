//! Cuts files into pieces that add up to them, and shares out the bytes of compressed streams.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::parts::{Layout, Part};
use super::sample::compressed_size;
use crate::base::bytes::codec::Codec;
use crate::base::bytes::pool::Pool;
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
    /// What compressing it would save, if it is in an image that is stored as it is.
    pub compressible: f64,
}

#[derive(Default)]
pub struct Pieces {
    pub all: Vec<Piece>,
    pub costs: HashMap<NodeId, Cost>,
}

/// What a node takes of the file on disk, and what its children inherit from it.
#[derive(Clone, Copy)]
pub struct Cost {
    stored: f64,
    pub is_estimate: bool,
    is_compressed: bool,
    image: Option<ImageId>,
}

impl Pieces {
    /// Fails if a file on disk cannot be read again.
    pub fn of(inventory: &Inventory) -> Result<Self, String> {
        let mut children = HashMap::<NodeId, Vec<NodeId>>::default();
        for (id, node) in inventory.nodes.iter() {
            if let Some(parent) = node.parent {
                children.entry(parent).or_default().push(id);
            }
        }

        let mut pieces = Self::default();
        let mut waiting = Vec::new();
        let mut files = Vec::from_iter(inventory.files_on_disk());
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
                Ok(bytes) => pieces.divide(inventory, node, bytes, &children),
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
                image: child.image.or(cost.image),
            };
            self.costs.insert(id, child_cost);
        }

        for ((part, stretches), stored) in layout.parts.iter().zip(stored) {
            let mut compressible = 0.0;
            if cost.image.is_some() && !cost.is_compressed {
                compressible = stored - compressed_size(bytes, stretches);
            }
            self.all.push(Piece {
                node,
                image: cost.image,
                part: part.clone(),
                stored,
                unpacked: length(stretches) as u64,
                is_estimate,
                compressible,
            });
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
