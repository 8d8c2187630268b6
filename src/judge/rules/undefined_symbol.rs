use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::base::names::NameId;
use crate::base::wording::{agree, count};
use crate::model::api;
use crate::model::{BundleId, Case, Effect, FileId, Finding, Host, Image, Inventory, Level, Stage};

pub const RULE: Rule = Rule {
    id: "undefined-symbol",
    level: Level::Error,
    cases: &[&IMPORT, &HOST_STUB],
    summary: "A loadable image uses a symbol that nothing defines",
    levels: "Error. On AMD, a symbol counts only if a dynamic relocation uses it. In SPIR-V, an \
        import counts only if a kernel reaches it, it is not a built-in, and no input exports it. \
        Imports are normal in code that is not linked yet. A warning for a kernel that host code \
        launches and that no input defines.",
    cause: "A device function or variable was declared and never linked in. Names that start with \
        `__ockl_`, `__ocml_` or `__oclc_` come from AMD's device libraries.",
    symptom: "The whole image fails to load: \"no kernel image is available\" or \"shared object \
        initialization failed\" from HIP, INVALID_PTX from CUDA, 0x78000018 from Level Zero.",
    fix: "Link the code that defines it, using relocatable device code if that is in another \
        source file.",
    command: "kcheck check LIBRARY",
    check,
};

const IMPORT: Case = Case::new("import", Level::Error, Effect::Fails);
const HOST_STUB: Case = Case::new("host-stub", Level::Warning, Effect::Fails);

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for host in &inventory.hosts {
        results.extend(undefined_kernels(inventory, host));
    }

    let exports = api::module_exports(inventory);
    for file in inventory.files_with_code() {
        results.extend(undefined_in_file(inventory, file, &exports));
    }
}

fn undefined_in_file(
    inventory: &Inventory,
    file: FileId,
    exports: &HashSet<NameId>,
) -> Option<Finding> {
    let mut images = Vec::new();
    let mut names = HashSet::default();
    for image in linked_images(inventory, file) {
        let undefined = undefined_imports(image, exports);
        if !undefined.is_empty() {
            images.push(image);
            names.extend(undefined);
        }
    }
    finding(inventory, &images, names)
}

fn undefined_kernels(inventory: &Inventory, host: &Host) -> Option<Finding> {
    let mut names = HashSet::from_iter(host.linkage.imported_kernels.iter().copied());
    if !names.is_empty() {
        for name in inventory.images.values().flat_map(Image::kernel_names) {
            names.remove(&name);
        }
    }
    if names.is_empty() {
        return None;
    }

    let message = format!(
        "host code launches {} that no input defines",
        count(names.len(), "kernel")
    );
    let finding = Finding::new(&HOST_STUB, message)
        .at([inventory.file_node(host.node)])
        .naming(names)
        .seen("as \"undefined symbol: __device_stub__...\" when the library is opened or imported")
        .fix(
            "instantiate each template or link its source file; if another library defines it, \
            add --deps",
        );
    Some(finding)
}

/// The images that no linker will see again. Code that is kept as data may still go to one.
fn linked_images(inventory: &Inventory, file: FileId) -> impl Iterator<Item = &Image> {
    let bundles = inventory.registered_bundles(file);
    let is_final = |&id: &BundleId| {
        let bundle = &inventory.bundles[id];
        let mut images = inventory.bundle_images(id);
        !bundle.awaits_link
            || bundle.openmp.is_some() && images.all(|it| it.target.is_machine_code())
    };
    bundles
        .filter(is_final)
        .flat_map(|bundle| inventory.bundle_images(bundle))
        .filter(|image| image.contents.stage == Stage::Loadable)
}

fn undefined_imports(image: &Image, exports: &HashSet<NameId>) -> Vec<NameId> {
    let mut names: Vec<NameId> = image.open_imports().collect();
    if api::links_modules(&image.target) {
        names.retain(|name| !exports.contains(name));
    }
    names
}

fn finding(inventory: &Inventory, images: &[&Image], names: HashSet<NameId>) -> Option<Finding> {
    let api = api::for_code(&images.first()?.target)?;
    let library_fix = names
        .iter()
        .find_map(|&name| (api.library_fix)(inventory.names.bytes(name)));
    let fix = match library_fix {
        Some(fix) => fix,
        None if api.links_modules => {
            "link the module that defines it, or give that module to kcheck too"
        }
        None => {
            "link the code that defines it; across source files that takes relocatable device code"
        }
    };

    let message = format!(
        "{} {} used and never defined",
        count(names.len(), "symbol"),
        agree(names.len(), "is", "are")
    );
    let finding = Finding::new(&IMPORT, message)
        .in_images(images)
        .naming(names)
        .seen(api.symptoms.undefined_symbol)
        .fix(fix);
    Some(finding)
}
