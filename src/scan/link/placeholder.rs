//! Nodes for files and folders that were not read, so that a finding can point at them.

use std::path::Path;

use la_arena::RawIdx;

use crate::base::path::SlashPath;
use crate::model::{File, FileId, Inventory, Node, NodeId, Origin};

pub fn on_disk(inventory: &mut Inventory, origin: Origin) -> NodeId {
    let label = SlashPath::new(&origin.path).to_string();
    add(inventory, None, label, Some(origin))
}

pub fn in_archive(inventory: &mut Inventory, archive: FileId, path: &str) -> NodeId {
    add(
        inventory,
        Some(inventory.files[archive].node),
        path.into(),
        None,
    )
}

/// A node at `relative`, which is resolved from the folder that `file` is in.
pub fn beside(inventory: &mut Inventory, file: FileId, relative: &Path) -> NodeId {
    let resolve = |path: &Path| SlashPath::normalised(&path.with_file_name(relative));
    let node = &inventory.nodes[inventory.files[file].node];
    let label = resolve(node.label.as_ref()).to_string();

    let origin = node.origin.as_deref().map(|origin| Origin {
        path: resolve(&origin.path).to_path_buf(),
        relative: resolve(&origin.relative),
        ..origin.clone()
    });
    add(inventory, node.parent, label, origin)
}

/// Adds the file of the node that is added next.
pub fn next_file(inventory: &mut Inventory) -> FileId {
    let node = NodeId::from_raw(RawIdx::from_u32(inventory.nodes.len() as u32));
    inventory.files.alloc(File {
        node,
        bundles: Vec::new(),
        group: None,
        package: None,
        machine: None,
        uses_external_code: false,
        toolkit: None,
        named_for: None,
        runtime: None,
    })
}

fn add(
    inventory: &mut Inventory,
    parent: Option<NodeId>,
    label: String,
    origin: Option<Origin>,
) -> NodeId {
    let file = next_file(inventory);
    inventory.nodes.alloc(Node {
        parent,
        label,
        is_section: false,
        is_data: false,
        format: "",
        extent: Default::default(),
        size: 0,
        file,
        image: None,
        origin: origin.map(Box::new),
    })
}
