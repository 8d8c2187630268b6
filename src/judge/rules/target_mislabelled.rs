use std::collections::BTreeSet;

use super::{Context, Results, Rule};
use crate::base::target::Target;
use crate::base::wording::list;
use crate::model::api;
use crate::model::{Case, Effect, FileId, Finding, Image, Level};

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
    check,
};

const HEADER: Case = Case::new("header", Level::Error, Effect::Fails);
const FILE_NAME: Case = Case::new("file-name", Level::Warning, Effect::Fails)
    .with_headline("files are named for one GPU and hold code for another");

fn check(context: &Context, results: &mut Results) {
    for file in context.inventory.files_with_code() {
        results.extend(wrong_labels(context, file));
        results.extend(misleading_name(context, file));
    }
}

fn wrong_labels(context: &Context, file: FileId) -> Option<Finding> {
    let mut wrong: Vec<&Image> = context.inventory.file_images(file).collect();
    wrong.retain(|image| contradiction(image).is_some());
    let first = wrong.first()?;
    let header = contradiction(first)?;

    let message = format!("an image labelled {} is built for {header}", first.target);
    let finding = Finding::new(&HEADER, message)
        .in_images(&wrong)
        .seen("as \"no kernel image is available\" on the GPU that the label names")
        .fix("bundle each image under its own target");
    Some(finding)
}

fn misleading_name(context: &Context, id: FileId) -> Option<Finding> {
    let file = &context.inventory.files[id];
    let gpu = file.named_for.as_ref()?;
    // Other rules report the files that a catalogue names, and those that were not fully read.
    if file.uses_external_code || context.may_hide_code(id) {
        return None;
    }

    let images = context.inventory.file_images(id);
    let targets: BTreeSet<&Target> = images.map(|image| &image.target).collect();

    // A processor's name may go on past what is taken for a GPU's, as in `gfx1250-strict`.
    let name = &context.inventory.nodes[file.node].label;
    let is_in_name = |target: &Target| {
        name.contains(&target.processor()) && target.processor().starts_with(&gpu.processor())
    };
    let fits_name = |target: &&Target| target.suits(gpu) || is_in_name(target);
    if targets.iter().any(fits_name) {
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
