use super::{Context, Results, Rule};
use crate::base::wording::{agree, count};
use crate::model::{Case, Effect, FileId, Finding, Inventory, Level};

pub const RULE: Rule = Rule {
    id: "entry-point-mismatch",
    level: Level::Warning,
    cases: &[&RENAMED, &NO_ENTRY_POINT],
    summary: "A driver will list a SPIR-V kernel under another name",
    levels: "Warning, since some drivers do keep the name. A note for a lone module that exports \
        functions and has no entry point.",
    cause: "Drivers built on LLVM name a kernel after its function. That name differs from the \
        entry point's if the function has another `OpName` or linkage name, or serves two entry \
        points. An entry point that is not of the Kernel model is not listed at all.",
    symptom: "The module builds, and `zeKernelCreate` returns 0x78000011 or `clCreateKernel` -46.",
    fix: "Give each entry point a function of its own, with the same name.",
    command: "kcheck check MODULE",
    check,
};

const RENAMED: Case = Case::new("renamed", Level::Warning, Effect::Fails);
const NO_ENTRY_POINT: Case = Case::new("no-entry-point", Level::Note, Effect::Fails);

const SYMPTOM: &str = "as error 0x78000011 from zeKernelCreate, or -46 from clCreateKernel";

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for file in inventory.files_with_code() {
        results.extend(renamed_kernels(inventory, file));
    }
    results.extend(no_entry_point(inventory));
}

fn renamed_kernels(inventory: &Inventory, file: FileId) -> Option<Finding> {
    let mut images = Vec::new();
    let mut names = Vec::new();
    for image in inventory.file_images(file) {
        if !image.contents.misnamed.is_empty() {
            images.push(image);
            names.extend(&image.contents.misnamed);
        }
    }
    if names.is_empty() {
        return None;
    }

    let message = format!(
        "a driver will not list {} under {}",
        count(names.len(), "kernel"),
        agree(names.len(), "its name", "their names")
    );
    let finding = Finding::new(&RENAMED, message)
        .in_images(&images)
        .naming(names)
        .seen(SYMPTOM)
        .fix(
            "give each entry point the Kernel model and a function of its own, with the same name",
        );
    Some(finding)
}

/// Applies only to a lone module. Beside others, it is a library for them.
fn no_entry_point(inventory: &Inventory) -> Option<Finding> {
    let image = inventory.images.values().next()?;
    let contents = &image.contents;
    let is_library = contents.kernels.is_empty() && !contents.exports.is_empty();
    let is_alone = inventory.images.len() == 1 && !inventory.is_data(image.node);
    if !is_alone || !image.target.is_standard_spirv() || !is_library {
        return None;
    }

    let message = "the module has exports and no entry point, so it has no kernels";
    let finding = Finding::new(&NO_ENTRY_POINT, message)
        .at([image.node])
        .naming(contents.exports.clone())
        .seen(SYMPTOM)
        .fix("add an OpEntryPoint for each function that is meant as a kernel");
    Some(finding)
}
