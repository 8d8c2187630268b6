use std::collections::BTreeMap;

use super::{Context, Results, Rule};
use crate::bytes::Fault;
use crate::model::{Finding, Inventory, Level, NodeId, Version};
use crate::text::count;

pub const RULE: Rule = Rule {
    id: "malformed",
    level: Level::Error,
    summary: "A container or image is cut short or inconsistent",
    levels: "Error. The rest of the input is still read. A stripped AMD code object is an error up to ROCm 6.3, and \
        otherwise a warning.",
    cause: "An interrupted download, a full disk or a tool that rewrote the file without knowing its sections.",
    symptom: "\"device kernel image is invalid\", a crash in the runtime, or a module that loads without its kernels.",
    fix: "Fetch or build the file again, and compare checksums.",
    command: "kcheck check LIBRARY",
    signs: &[
        "device kernel image is invalid",
        "hipErrorInvalidImage",
        "CUDA_ERROR_INVALID_IMAGE",
        "INVALID_CODE_OBJECT",
        "0x1010",
        "200",
        "Cannot Register fat binary",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    for (cause, places) in by_file(context.inventory, |fault| {
        matches!(fault, Fault::Malformed(_))
    }) {
        let finding = Finding::new(Level::Error, "damaged", cause).at(places);
        results.add(
            finding
                .seen("as an invalid image, a crash or missing kernels")
                .fix("fetch or build the file again"),
        );
    }
    for family in &context.families {
        let images = family
            .bundles
            .iter()
            .flat_map(|&bundle| context.images_in_use(bundle));
        let stripped: Vec<_> = images
            .map(|(image, _)| image)
            .filter(|image| image.contents.is_stripped)
            .collect();
        if !stripped.is_empty() {
            let level = if context.is_rocm_older_than(Version(6, 4)) == Some(true) {
                Level::Error
            } else {
                Level::Warning
            };
            let finding = Finding::new(
                level,
                "stripped",
                "a code object was stripped of the .symtab that AMD's loader reads",
            );
            let finding = finding
                .at(stripped.iter().map(|image| image.node))
                .built_for(stripped.iter().map(|image| &image.target));
            results.add(
                finding
                    .seen("as a segmentation fault when it is loaded")
                    .fix("strip only the host code"),
            );
        }
    }
}

/// For each file with faults of one kind: the first cause, and all the places.
pub fn by_file(
    inventory: &Inventory,
    is_wanted: fn(&Fault) -> bool,
) -> impl Iterator<Item = (String, Vec<NodeId>)> {
    let mut files = BTreeMap::<_, (&str, Vec<NodeId>)>::new();
    for (node, fault) in inventory
        .problems
        .iter()
        .filter(|(_, fault)| is_wanted(fault))
    {
        files
            .entry(inventory.nodes[*node].file)
            .or_insert((fault.cause(), Vec::new()))
            .1
            .push(*node);
    }
    files
        .into_values()
        .map(|(cause, places)| match places.len() - 1 {
            0 => (cause.into(), places),
            more => (
                format!("{cause} (and {} in this file)", count(more, "more fault")),
                places,
            ),
        })
}
