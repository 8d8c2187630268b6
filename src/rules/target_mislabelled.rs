use super::{Context, Results, Rule};
use crate::api;
use crate::model::{Case, Effect, Finding, Image, Level};
use crate::target::Target;

pub const RULE: Rule = Rule {
    id: "target-mislabelled",
    level: Level::Error,
    cases: &[&HEADER],
    summary: "A bundle's label and the image's own header disagree",
    levels: "Error.",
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
        "0x100d",
        "209",
    ],
    check,
};

const HEADER: Case = Case::new("header", Level::Error, Effect::Fails);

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
    }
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
