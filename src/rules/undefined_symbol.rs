use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::model::{Finding, Image, Level, Stage};
use crate::target::Vendor;
use crate::text::{agree, count};

pub const RULE: Rule = Rule {
    id: "undefined-symbol",
    level: Level::Error,
    summary: "A loadable image uses a symbol that nothing defines",
    levels: "Error. On AMD only a symbol that a dynamic relocation uses counts; in SPIR-V, an import that a kernel \
        reaches, that is no built-in and that no input exports. Imports are normal in code that is not linked yet.",
    cause: "A device function or variable was declared and never linked in. Names that start with `__ockl_`, \
        `__ocml_` or `__oclc_` come from AMD's device libraries.",
    symptom: "The whole image fails to load: \"no kernel image is available\" or \"shared object initialization \
        failed\" from HIP, INVALID_PTX from CUDA, 0x78000018 from Level Zero.",
    fix: "Link the code that defines it, using relocatable device code if that is in another source file.",
    command: "kcheck check LIBRARY",
    signs: &[
        "__ockl_",
        "__ocml_",
        "__oclc_",
        "Unsupported call to",
        "is undefined",
        "undefined symbol",
        "Unresolved",
        "VARIABLE_UNDEFINED",
        "MODULE_UNLINKED",
        "no kernel image is available",
        "NoBinaryForGpu",
        "shared object initialization failed",
        "SharedObjectInitFailed",
        "INVALID_PTX",
        "PTX JIT compilation failed",
        "0x78000018",
        "0x1015",
        "209",
        "218",
        "303",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    // Only Intel's runtimes link one module against another.
    let can_link = |image: &Image| image.target.vendor() == Some(Vendor::Intel);
    let exports: HashSet<_> = inventory
        .images
        .iter()
        .filter(|image| can_link(image))
        .flat_map(|image| &image.contents.exports)
        .collect();
    for file in inventory.files_with_code() {
        let linked = inventory.files[file]
            .bundles
            .iter()
            .filter(|&&bundle| !inventory.bundles[bundle].awaits_link);
        let (mut images, mut names) = (Vec::new(), HashSet::default());
        for image in linked
            .flat_map(|&bundle| inventory.bundle_images(bundle))
            .filter(|image| image.contents.stage == Stage::Loadable)
        {
            let undefined = image.contents.imports.iter().filter(|import| {
                import.is_needed && !(can_link(image) && exports.contains(&import.name))
            });
            let mut undefined = undefined.map(|import| import.name).peekable();
            images.extend(undefined.peek().map(|_| image));
            names.extend(undefined);
        }
        let Some(first) = images.first() else {
            continue;
        };
        let symptom = match first.target.vendor() {
            Some(Vendor::Amd) => {
                "as \"no kernel image is available\" or \"shared object initialization failed\", for the whole image"
            }
            Some(Vendor::Nvidia) => "as CUDA_ERROR_INVALID_PTX or \"named symbol not found\"",
            _ => {
                "as error 0x78000018 (module unlinked) for every kernel of the module, or a failed OpenCL build"
            }
        };
        let fix = match names
            .iter()
            .any(|&name| inventory.names.bytes(name).starts_with(b"__oc"))
        {
            true => "link AMD's device libraries: drop -nogpulib, or pass --rocm-device-lib-path",
            false if can_link(first) => {
                "link the module that defines it, or give that module to kcheck too"
            }
            false => {
                "link the code that defines it; across source files that takes relocatable device code"
            }
        };
        let message = format!(
            "{} {} used and never defined",
            count(names.len(), "symbol"),
            agree(names.len(), "is", "are")
        );
        let finding = Finding::new(Level::Error, "import", message)
            .naming(names)
            .seen(symptom)
            .fix(fix);
        results.add(
            finding
                .at(images.iter().map(|image| image.node))
                .built_for(images.iter().map(|image| &image.target)),
        );
    }
}
