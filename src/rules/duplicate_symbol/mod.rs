mod handles;
mod repeats;

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Context, Results, Rule};
use crate::model::{Finding, Image, Level};
use crate::names::NameId;
use crate::text::{agree, count};

pub const RULE: Rule = Rule {
    id: "duplicate-symbol",
    level: Level::Error,
    summary: "One name stands for several kernels or variables",
    levels: "Error for a name twice in one image. Warning for one host handle whose copies differ in code, arguments \
        or targets, within a library or across the files given. A note for any other repeat.",
    cause: "Each source file that uses a template kernel gets a copy, and the linker gives them one host handle. The \
        first copy to be registered then runs for every caller. That is harmless unless the copies were built with \
        different macros, options or targets. Offsets that only depend on where the code lies are no difference. \
        Launch bounds, and the tables that NVIDIA code reads, are not compared. A difference that other code in the \
        source files can cause, as when another kernel calls the same function, is shown as not checked. Now and then \
        a compiler picks other registers for the same source; that counts as a difference, and does no harm.",
    symptom: "The wrong kernel runs, with no error; or \"invalid device function\", if the first copy lacks the GPU.",
    fix: "Build all copies alike, make the kernel `static`, or link each library with `-Wl,-Bsymbolic`.",
    command: "kcheck check LIBRARY OTHER_LIBRARY",
    signs: &[
        "VARIABLE_ALREADY_DEFINED",
        "already defined",
        "wrong kernel",
        "wrong result",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for file in inventory.files_with_code() {
        let images: Vec<&Image> = inventory.file_images(file).collect();
        let faulty: Vec<_> = images
            .into_par_iter()
            .map(|image| (image, twice_in(image)))
            .filter(|(_, names)| !names.is_empty())
            .collect();
        let names: HashSet<NameId> = faulty
            .iter()
            .flat_map(|(_, names)| names.iter().copied())
            .collect();
        if !names.is_empty() {
            let message = format!(
                "{} {} defined twice in one image",
                count(names.len(), "name"),
                agree(names.len(), "is", "are")
            );
            let finding = Finding::new(Level::Error, "in-one-image", message)
                .at(faulty.iter().map(|(image, _)| image.node))
                .naming(names);
            let finding = finding.built_for(faulty.iter().map(|(image, _)| &image.target));
            results.add(
                finding
                    .seen("as the wrong one being used, with no error")
                    .fix("give each its own name"),
            );
        }
    }
    handles::check(context, results);
    repeats::check(context, results);
}

fn twice_in(image: &Image) -> Vec<NameId> {
    let kernels = image
        .contents
        .kernels
        .iter()
        .map(|kernel| (kernel.name, Some(kernel.shader_stage)));
    let variables = image
        .contents
        .variables
        .iter()
        .filter(|variable| variable.is_visible)
        .map(|variable| (variable.name, None));
    let mut keys: Vec<_> = kernels.chain(variables).collect();
    keys.sort_unstable();
    keys.windows(2)
        .filter(|pair| pair[0] == pair[1])
        .map(|pair| pair[0].0)
        .collect()
}
