use super::{Context, Results, Rule};
use crate::model::{Finding, Image, Level};
use crate::target::Target;

pub const RULE: Rule = Rule {
    id: "target-mislabelled",
    level: Level::Error,
    summary: "A bundle's label and the image's own header disagree",
    levels: "Error.",
    cause: "A script gave the bundler its inputs and targets in different orders, or someone edited the label. A \
        runtime chooses by the label, and its loader then goes by the header.",
    symptom: "\"no kernel image is available for execution on the device\", on the very GPU that the label names.",
    fix: "Bundle each image under the target that it was compiled for.",
    command: "kcheck check LIBRARY",
    signs: &[
        "no kernel image is available",
        "NoBinaryForGpu",
        "INCOMPATIBLE_ARGUMENTS",
        "0x100d",
        "209",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    for file in context.inventory.files_with_code() {
        let wrong: Vec<_> = context
            .inventory
            .file_images(file)
            .filter_map(|image| Some((image, contradiction(image)?)))
            .collect();
        if let Some((first, header)) = wrong.first() {
            let finding = Finding::new(
                Level::Error,
                "header",
                format!("an image labelled {} is built for {header}", first.target),
            );
            let finding = finding
                .at(wrong.iter().map(|(image, _)| image.node))
                .built_for(wrong.iter().map(|(image, _)| &image.target));
            results.add(
                finding
                    .seen("as \"no kernel image is available\" on the GPU that the label names")
                    .fix("bundle each image under its own target"),
            );
        }
    }
}

/// The header's target, if a GPU that the label attracts could be refused by it.
fn contradiction(image: &Image) -> Option<&Target> {
    let header = image.contents.target.as_ref()?;
    let agrees = match (&image.target, header) {
        (Target::Amd(label), Target::Amd(own)) => {
            let promised = |label: Option<bool>, own: Option<bool>| own.is_none() || own == label;
            let is_new = !label.is_known() && !own.is_known();
            let is_bitcode = image.contents.stage == crate::model::Stage::Intermediate;
            is_new
                || own.processor_fit(label).is_some()
                    && (is_bitcode
                        || promised(label.xnack, own.xnack) && promised(label.sramecc, own.sramecc))
                || label.generation == 0
        }
        // PTX may be written for an older GPU than its entry says, and a cubin's header shows no suffix.
        (Target::Nvidia(label), Target::Nvidia(own)) => {
            own.sm == 0 || label.sm == 0 || own.sm == label.sm || own.fit(label).is_some()
        }
        (Target::AmdSpirv, Target::Spirv) | (Target::Other(_), _) => true,
        (label, own) => label.vendor() == own.vendor(),
    };
    (!agrees).then_some(header)
}
