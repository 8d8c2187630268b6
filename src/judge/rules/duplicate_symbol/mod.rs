mod handles;
mod repeats;

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Context, Results, Rule};
use crate::base::names::NameId;
use crate::base::wording::{agree, count};
use crate::model::{Case, Effect, FileId, Finding, Image, Level};

pub const RULE: Rule = Rule {
    id: "duplicate-symbol",
    level: Level::Error,
    cases: &[
        &IN_ONE_IMAGE,
        &ARGUMENTS_DIFFER,
        &CODE_DIFFERS,
        &TARGETS_DIFFER,
        &REPEATED,
        &REPEATED_ACROSS_FILES,
    ],
    summary: "One name stands for several kernels or variables",
    levels: "Error for a name twice in one image. A warning if copies of a kernel share one host \
        handle (the address by which host code launches it) but differ in code, arguments or \
        targets, within a library or across the files given. A note for any other repeat.",
    cause: "Each source file that uses a template kernel gets a copy, and the linker gives them \
        one host handle. The first copy to be registered then runs for every caller. That is \
        harmless unless the copies were built with different macros, options or targets. Offsets \
        that depend only on where the code is placed are ignored. Launch bounds, and the tables \
        that NVIDIA code reads, are not compared. A difference that other code in the source files \
        can cause, as when another kernel calls the same function, is shown as not checked. Now \
        and then a compiler picks other registers for the same source; that counts as a \
        difference, and does no harm.",
    symptom: "The wrong kernel runs, with no error; or \"invalid device function\", if the first \
        copy lacks the GPU.",
    fix: "Build all copies alike, make the kernel `static`, or link each library with \
        `-Wl,-Bsymbolic`.",
    command: "kcheck check LIBRARY OTHER_LIBRARY",
    check,
};

const IN_ONE_IMAGE: Case = Case::new("in-one-image", Level::Error, Effect::Fails);
const ARGUMENTS_DIFFER: Case = Case::new("arguments-differ", Level::Warning, Effect::Loads)
    .with_headline("kernels each have one host handle and copies that differ in arguments");
const CODE_DIFFERS: Case = Case::new("code-differs", Level::Warning, Effect::Loads)
    .with_headline("kernels each have one host handle and copies that differ in code");
const TARGETS_DIFFER: Case = Case::new("targets-differ", Level::Warning, Effect::Loads)
    .with_headline("kernels each have one host handle and copies that differ in targets");
const REPEATED: Case = Case::new("repeated", Level::Note, Effect::Loads)
    .with_headline("names occur in more than one image of a target");
const REPEATED_ACROSS_FILES: Case = Case::new("repeated-across-files", Level::Note, Effect::Loads);

fn check(context: &Context, results: &mut Results) {
    let files = Vec::from_iter(context.inventory.files_with_code());
    let findings = files
        .into_par_iter()
        .filter_map(|file| check_images(context, file));
    results.findings.par_extend(findings);
    handles::check(context, results);
    repeats::check(context, results);
}

fn check_images(context: &Context, file: FileId) -> Option<Finding> {
    let images: Vec<&Image> = context.inventory.file_images(file).collect();
    let repeats: Vec<Vec<NameId>> = images
        .par_iter()
        .map(|image| defined_twice(image))
        .collect();

    let mut faulty = Vec::new();
    let mut names = HashSet::default();
    for (image, repeated) in images.into_iter().zip(repeats) {
        if !repeated.is_empty() {
            faulty.push(image);
            names.extend(repeated);
        }
    }
    if faulty.is_empty() {
        return None;
    }

    let message = format!(
        "{} {} defined twice in one image",
        count(names.len(), "name"),
        agree(names.len(), "is", "are")
    );
    let finding = Finding::new(&IN_ONE_IMAGE, message)
        .in_images(&faulty)
        .naming(names)
        .seen("as the wrong one being used, with no error")
        .fix("give each its own name");
    Some(finding)
}

/// A runtime keeps one table of names for each of these.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Namespace {
    Kernels { shader_stage: Option<u16> },
    Variables,
}

fn defined_twice(image: &Image) -> Vec<NameId> {
    let mut keys = Vec::new();
    for kernel in &image.contents.kernels {
        let shader_stage = kernel.shader_stage;
        keys.push((kernel.name, Namespace::Kernels { shader_stage }));
    }
    for variable in &image.contents.variables {
        if variable.is_visible {
            keys.push((variable.name, Namespace::Variables));
        }
    }

    keys.sort_unstable();
    let repeats = keys.windows(2).filter(|pair| pair[0] == pair[1]);
    repeats.map(|pair| pair[0].0).collect()
}
