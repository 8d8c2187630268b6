//! Takes out of the trees that were read what does not belong in an inventory.

use super::claims;
use crate::formats::side::Manifest;
use crate::scan::read::Found;

pub fn prune(mut roots: Vec<Found>) -> Vec<Found> {
    // Metadata on disk is in no package.
    roots.retain(|root| !matches!(root.manifest.as_deref(), Some(Manifest::Claims(_))));
    for root in &mut roots {
        claims::lift(root);
    }

    keep_relevant(&mut roots);
    roots
}

fn keep_relevant(nodes: &mut Vec<Found>) {
    for node in nodes.iter_mut() {
        keep_relevant(&mut node.children);
        node.manifest
            .take_if(|manifest| matches!(**manifest, Manifest::Setting(_)));
        // A package with no device code is held to nothing.
        if node.children.is_empty() && matches!(node.manifest.as_deref(), Some(Manifest::Claims(_)))
        {
            node.manifest = None;
        }
    }
    nodes.retain(Found::is_relevant);
}
