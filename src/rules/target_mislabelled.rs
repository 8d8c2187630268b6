use std::collections::BTreeSet;

use super::{Context, Results, Rule};
use crate::api;
use crate::model::{Case, Effect, FileId, Finding, Image, Level};
use crate::target::Target;
use crate::wording::list;

pub const RULE: Rule = Rule {
    id: "target-mislabelled",
    level: Level::Error,
    cases: &[&HEADER, &FILE_NAME],
    summary: "A bundle's label and the image's own header disagree",
    levels: "Error. A warning for a file that is named for one GPU and holds only code for others.",
    cause: "A script gave the bundler its inputs and targets in different orders, or someone \
        edited the label. A runtime chooses by the label, and its loader then goes by the \
        header.",
    symptom: "\"no kernel image is available for execution on the device\", on the very GPU that \
        the label names.",
    fix: "Bundle each image under the target that it was compiled for.",
    command: "kcheck check LIBRARY",
    error_patterns: &[
        "no kernel image is available",
        "NoBinaryForGpu",
        "INCOMPATIBLE_ARGUMENTS",
    ],
    check,
};

const HEADER: Case = Case::new("header", Level::Error, Effect::Fails);
const FILE_NAME: Case = Case::new("file-name", Level::Warning, Effect::Fails)
    .with_headline("files are named for one GPU and hold code for another");

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for file in inventory.files_with_code() {
        let images = inventory.file_images(file);
        let wrong: Vec<&Image> = images
            .filter(|image| contradiction(image).is_some())
            .collect();

        if let Some(first) = wrong.first()
            && let Some(header) = contradiction(first)
        {
            let message = format!("an image labelled {} is built for {header}", first.target);
            let finding = Finding::new(&HEADER, message)
                .in_images(&wrong)
                .seen("as \"no kernel image is available\" on the GPU that the label names")
                .fix("bundle each image under its own target");
            results.add(finding);
        }
        results.findings.extend(misleading_name(context, file));
    }
}

fn misleading_name(context: &Context, id: FileId) -> Option<Finding> {
    let file = &context.inventory.files[id];
    let gpu = file.named_for.as_ref()?;
    let mut images = context.inventory.file_images(id);
    let targets: BTreeSet<&Target> = images.clone().map(|image| &image.target).collect();

    // The rule `missing-side-file` tells of the files that a catalogue names.
    let is_told_of = file.uses_external_code || context.may_hide_code(id);
    // A processor's name may go on past what is taken for a GPU's, as in `gfx1250-strict`.
    let name = &context.inventory.nodes[file.node].label;
    let has_own_name = |target: &&Target| {
        name.contains(&target.processor()) && target.processor().starts_with(&gpu.processor())
    };
    if is_told_of || images.any(|image| image.target.suits(gpu)) || targets.iter().any(has_own_name)
    {
        return None;
    }

    let message = format!("a file named for {gpu} holds code for {}", list(targets, 3));
    let finding = Finding::new(&FILE_NAME, message)
        .at([file.node])
        .seen("as \"no kernel image is available\", if a program picks the file by its name")
        .fix("build each file for the GPU in its name, or rename it");
    Some(finding)
}

/// The header's target, if a GPU that the label attracts could be refused by it.
fn contradiction(image: &Image) -> Option<&Target> {
    let header = image.contents.target.as_ref()?;
    let api = api::for_code(&image.target)?;
    if (api.label_agrees)(image, header) {
        None
    } else {
        Some(header)
    }
}
