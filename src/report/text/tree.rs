//! How the containers nest.

use std::collections::{BTreeMap, BTreeSet};

use super::page::{Page, style};
use crate::base::bytes::codec::Codec;
use crate::base::wording::{count, size};
use crate::model::{Filter, Image, Inventory, Node, NodeId};
use crate::report::listing::Listing;

/// Draws a line for each selected image, each problem, and the containers around them.
pub fn draw(page: &mut Page, inventory: &Inventory, listing: &Listing) {
    let mut remarks = BTreeMap::<NodeId, Vec<String>>::new();
    for image in listing.filter.images(inventory) {
        let label = &inventory.nodes[image.node].label;
        remarks.insert(image.node, describe_image(image, label, &listing.filter));
    }
    for problem in &inventory.problems {
        let cause = problem.fault.cause().into();
        remarks.entry(problem.node).or_default().push(cause);
    }

    let nodes = remarks.keys().flat_map(|&node| inventory.ancestors(node));
    let nodes: BTreeSet<NodeId> = nodes.collect();
    let limit = listing.max_rows();
    for &id in nodes.iter().take(limit) {
        let node = &inventory.nodes[id];
        let mut parts = describe_node(inventory, node);
        parts.extend(remarks.remove(&id).unwrap_or_default());

        let indent = "  ".repeat(inventory.ancestors(id).count() - 1);
        let label = match node.label.as_str() {
            "" => "unpacked",
            label => label,
        };
        page.prose(&indent, &format!("{label}: {}", parts.join(", ")));
    }

    if nodes.len() > limit {
        let rest = count(nodes.len() - limit, "more part");
        page.line(
            style::DIM,
            &format!("… and {rest}; see --limit and --target"),
        );
    }
    page.gap();
}

/// Its format, its size and how it is packed.
fn describe_node(inventory: &Inventory, node: &Node) -> Vec<String> {
    let image = node.image.map(|image| &inventory.images[image]);
    let version = image.map_or("", |image| &image.contents.version);
    let format = format!("{} {version}", node.format);

    let mut parts = Vec::new();
    if !format.trim().is_empty() {
        parts.push(format.trim().into());
    }
    parts.push(size(node.size));
    if node.extent.codec != Codec::Stored {
        let stored = size(node.extent.range.len() as u64);
        parts.push(format!("from {stored} of {}", node.extent.codec.name()));
    }
    parts
}

/// Its target, unless `label` says that already, and what it holds.
fn describe_image(image: &Image, label: &str, filter: &Filter) -> Vec<String> {
    let mut parts = Vec::new();
    let target = image.target.to_string();
    if target != label {
        parts.push(target);
    }

    if image.was_read() {
        let totals = filter.totals([image]);
        parts.push(count(totals.kernels, "kernel"));
        parts.push(count(totals.variables, "variable"));
    } else {
        parts.push("not read".into());
    }
    parts
}
