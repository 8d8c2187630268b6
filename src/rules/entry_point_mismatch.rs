use super::{Context, Results, Rule};
use crate::model::{Finding, Image, Level};
use crate::target::Target;
use crate::text::{agree, count};

pub const RULE: Rule = Rule {
    id: "entry-point-mismatch",
    level: Level::Warning,
    summary: "A driver will list a SPIR-V kernel under another name",
    levels: "Warning, since some drivers do keep the name. A note for a lone module that exports functions and has \
        no entry point.",
    cause: "Drivers built on LLVM name a kernel after its function. That name differs from the entry point's if the \
        function has another `OpName` or linkage name, or serves two entry points. An entry point that is not of the \
        Kernel model is not listed at all.",
    symptom: "The module builds, and `zeKernelCreate` returns 0x78000011 or `clCreateKernel` -46.",
    fix: "Give each entry point a function of its own, with the same name.",
    command: "kcheck check MODULE",
    signs: &["0x78000011", "2013265937", "INVALID_KERNEL_NAME", "-46"],
    check,
};

const SYMPTOM: &str = "as error 0x78000011 from zeKernelCreate, or -46 from clCreateKernel";

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for file in inventory.files_with_code() {
        let images: Vec<&Image> = inventory
            .file_images(file)
            .filter(|image| !image.contents.misnamed.is_empty())
            .collect();
        let names: Vec<_> = images
            .iter()
            .flat_map(|image| image.contents.misnamed.iter().copied())
            .collect();
        if !names.is_empty() {
            let message = format!(
                "a driver will not list {} under {}",
                count(names.len(), "kernel"),
                agree(names.len(), "its name", "their names")
            );
            let finding = Finding::new(Level::Warning, "renamed", message)
                .at(images.iter().map(|image| image.node))
                .naming(names);
            let finding = finding
                .built_for(images.iter().map(|image| &image.target))
                .seen(SYMPTOM);
            results.add(
                finding.fix("give each entry point the Kernel model and a function of its own, with the same name"),
            );
        }
    }
    // Beside other modules, it is a library for them.
    if let [image] = &inventory.images[..]
        && image.target == Target::Spirv
        && image.contents.kernels.is_empty()
        && !image.contents.exports.is_empty()
    {
        let finding = Finding::new(
            Level::Note,
            "no-entry-point",
            "the module has exports and no entry point, so it has no kernels",
        );
        let finding = finding
            .at([image.node])
            .naming(image.contents.exports.iter().copied())
            .seen(SYMPTOM);
        results.add(finding.fix("add an OpEntryPoint for each function that is meant as a kernel"));
    }
}
