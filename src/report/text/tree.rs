//! How the containers nest.

use foldhash::HashMap;

use super::page::{Page, style};
use crate::bytes::codec::Codec;
use crate::model::{Inventory, NodeId};
use crate::wording::{count, size};

pub fn draw(page: &mut Page, inventory: &Inventory, limit: Option<usize>) {
    let mut notes = HashMap::<NodeId, Vec<String>>::default();
    for image in inventory.images.values() {
        let contents = &image.contents;
        let (kernels, variables) = (
            count(contents.kernels.len(), "kernel"),
            count(contents.variables.len(), "variable"),
        );
        let target = Some(image.target.to_string())
            .filter(|target| *target != inventory.nodes[image.node].label);
        notes
            .entry(image.node)
            .or_default()
            .extend(target.into_iter().chain(if image.was_read() {
                vec![kernels, variables]
            } else {
                vec!["not read".into()]
            }));
    }
    inventory.problems.iter().for_each(|problem| {
        notes
            .entry(problem.node)
            .or_default()
            .push(problem.fault.cause().into())
    });
    let versions: HashMap<NodeId, &str> = inventory
        .images
        .values()
        .map(|image| (image.node, image.contents.version.as_str()))
        .collect();
    let shown: std::collections::BTreeSet<NodeId> = notes
        .keys()
        .flat_map(|&node| inventory.ancestors(node))
        .collect();
    let shown = Vec::from_iter(shown);
    let most = limit.unwrap_or(usize::MAX).min(shown.len());
    for &id in &shown[..most] {
        let node = &inventory.nodes[id];
        let format = format!("{} {}", node.format, versions.get(&id).unwrap_or(&""))
            .trim()
            .to_owned();
        let packing = (node.extent.codec != Codec::Stored).then(|| {
            format!(
                "from {} of {}",
                size(node.extent.range.len() as u64),
                node.extent.codec.name()
            )
        });
        let parts = [format, size(node.size)]
            .into_iter()
            .filter(|part| !part.is_empty())
            .chain(packing)
            .chain(notes.remove(&id).into_iter().flatten());
        let label = if node.label.is_empty() {
            "unpacked"
        } else {
            &node.label
        };
        page.prose(
            &"  ".repeat(inventory.lineage(id).len() - 1),
            &format!("{label}: {}", parts.collect::<Vec<_>>().join(", ")),
        );
    }
    if most < shown.len() {
        page.line(
            style::DIM,
            &format!(
                "… and {}; see --limit and --target",
                count(shown.len() - most, "more part")
            ),
        );
    }
    page.gap();
}
