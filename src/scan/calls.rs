//! Joins what a program was seen to load with the files that were read.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::base::bytes::codec::Codec;
use crate::model::{Execution, Inventory, NodeId};

/// A compressed bundle's node starts after a header, which is no longer than this.
const MAX_HEADER_SIZE: u64 = 64;

/// Tells each failed call where its code is, and names the copies of code in memory.
pub fn join_calls(inventory: &mut Inventory, execution: &mut Execution) {
    let mut files = HashMap::<PathBuf, NodeId>::default();
    for file in inventory.files.values() {
        let origin = inventory.nodes[file.node].origin.as_ref();
        files.extend(origin.and_then(|it| Some((it.path.canonicalize().ok()?, file.node))));
    }
    let node_of = |path: &PathBuf| files.get(&path.canonicalize().ok()?).copied();

    for module in &execution.modules {
        if let (Some(label), Some(node)) = (&module.label, node_of(&module.path)) {
            inventory.nodes[node].label.clone_from(label);
            let package = inventory.package_of(node);
            inventory.packages[package].name.clone_from(label);
        }
    }
    for code in execution
        .failed_calls
        .iter_mut()
        .flat_map(|call| &mut call.code)
    {
        code.file_size = code.path.metadata().ok().map(|file| file.len());
        code.node = node_of(&code.path).map(|file| {
            let bundle = code
                .offset
                .and_then(|offset| bundle_at(inventory, file, offset));
            bundle.unwrap_or(file)
        });
    }
}

fn bundle_at(inventory: &Inventory, file: NodeId, offset: u64) -> Option<NodeId> {
    let bundles = inventory.file_of(file).bundles.iter();
    bundles
        .map(|&bundle| inventory.bundles[bundle].node)
        .find(|&node| {
            (offset..=offset.saturating_add(MAX_HEADER_SIZE))
                .contains(&file_offset(inventory, node))
        })
}

/// Where the node, or the compressed stream that has it, starts in its file on disk.
fn file_offset(inventory: &Inventory, node: NodeId) -> u64 {
    let mut offset = 0;
    for step in inventory.lineage(node) {
        offset += step.extent.range.start as u64;
        if step.extent.codec != Codec::Stored {
            break;
        }
    }
    offset
}
