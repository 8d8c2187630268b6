//! Loads each bundle as a module, and looks its symbols up by name.

use foldhash::HashSet;

use super::Job;
use super::protocol::{Lookup, Reply, Request, SymbolKey, SymbolKind};
use super::session::{Failure, Session};
use super::trial::{Symbol, Trial};
use crate::base::names::NameId;
use crate::base::target::intel::PSEUDO_KERNEL;
use crate::base::wording::{file_name, size};
use crate::model::api::{self, module_exports};
use crate::model::{
    BundleId, FailureKind, Image, Inventory, Kernel, LoadFailure, LoadResults, NodeId,
};
use crate::scan::Route;

const GRAPHICS: &str = "a graphics stage needs a whole pipeline";

/// What a runtime is handed in one call.
pub struct Module<'a> {
    /// The whole bundle, if the runtime takes it as it is shipped. Otherwise it is the image.
    pub node: NodeId,
    /// The image that the GPU is expected to get.
    pub image: &'a Image,
}

impl Module<'_> {
    /// As in `libdemo.so (compute_80, 68 MiB)`.
    pub fn name(&self, inventory: &Inventory) -> String {
        let file = file_name(&inventory.nodes[inventory.file_node(self.node)].label);
        format!("{file} ({}, {})", self.image.target, size(self.image.size))
    }
}

/// The modules that are to be loaded on the job's GPU.
pub fn choose<'a>(job: &Job<'a>, bundles: &[BundleId]) -> Vec<Module<'a>> {
    let inventory = job.inventory;
    let exports = module_exports(inventory);

    let mut modules = Vec::new();
    for &id in bundles {
        let forced = inventory
            .bundle_images(id)
            .next()
            .filter(|_| job.options.force);
        let Some(image) = job.image_of(id).or(forced) else {
            continue;
        };
        let is_left_out =
            obstacle(inventory, id, image, &exports).is_some() || is_unsuited_variant(job, image);
        if is_left_out && !job.options.force {
            continue;
        }

        let bundle = &inventory.bundles[id];
        let node = if bundle.is_whole {
            bundle.node
        } else {
            image.node
        };
        modules.push(Module { node, image });
    }
    modules
}

/// Whether the image's library chooses among variants, and would not give this one to the GPU.
fn is_unsuited_variant(job: &Job, image: &Image) -> bool {
    api::is_passed_over(image, job.device)
        || job.inventory.is_data(image.node) && !api::can_take(image, job.device)
}

pub fn load(job: &Job, session: &mut Session, module: &Module) -> LoadResults {
    let image = module.image;
    let mut results = LoadResults::default();
    let variables = &image.contents.variables;
    let hidden = variables.iter().filter(|it| !it.is_visible).count();
    results.record_skipped(hidden, "variable", "only device code can name them");

    let kernels = image.contents.kernels.iter();
    let graphics = kernels.filter(|kernel| kernel.is_graphics_shader()).count();
    results.record_skipped(graphics, "shader", GRAPHICS);

    let mut trial = Trial::new(job, module.node, symbols(job.inventory, image));
    match session.establish(Request::Load(Route::to(job.inventory, module.node))) {
        Ok(reply) => {
            match reply {
                Reply::Listed(kernels) => {
                    trial.attempt.undeclared = undeclared(job.inventory, image, kernels);
                }
                Reply::Objected(rules) => trial.attempt.failures.push(LoadFailure {
                    kind: FailureKind::Validation,
                    cause: rules.join(", "),
                    symbols: Vec::new(),
                }),
                Reply::Done | Reply::Started(_) => {}
            }
            results.append(trial.resolve(session));
            session.forget_last();
        }
        Err(failure) => {
            results.append(trial.not_loaded(session, &excuse(image, failure)));
        }
    }
    results
}

/// Takes the blame off a failure that no program would meet.
fn excuse(image: &Image, failure: Failure) -> Failure {
    let interface = image.contents.interface.as_ref();
    let has_constants = interface.is_some_and(|it| !it.specialization_constants.is_empty());
    match failure {
        Failure::Refused(cause) if image.is_never_needed() => Failure::Unsupported(format!(
            "they hold nothing that a program could ask for, and are refused: {cause}"
        )),
        // Only a shader's program knows its constants. The defaults are often placeholders, such
        // as a size of zero.
        Failure::Refused(cause) | Failure::Crashed(cause) if has_constants => {
            Failure::Unsupported(format!(
                "a program sets their specialization constants, and the defaults fail: {cause}"
            ))
        }
        other => other,
    }
}

fn symbols(inventory: &Inventory, image: &Image) -> Vec<Symbol> {
    let symbol = |kind, name| Symbol {
        name,
        lookup: Lookup {
            kind,
            key: SymbolKey::Name(inventory.names.mangled(name).into()),
        },
    };

    let mut symbols = Vec::new();
    for kernel in &image.contents.kernels {
        if !kernel.is_graphics_shader() {
            symbols.push(symbol(SymbolKind::Kernel, kernel.name));
        }
    }
    for variable in &image.contents.variables {
        if variable.is_visible {
            symbols.push(symbol(SymbolKind::Variable, variable.name));
        }
    }
    symbols
}

/// Those of the kernels that a runtime lists which `image` does not declare.
fn undeclared(inventory: &Inventory, image: &Image, mut listed: Vec<String>) -> Vec<String> {
    let names = image.kernel_names();
    let declared: HashSet<&[u8]> = names.map(|name| inventory.names.bytes(name)).collect();
    listed.retain(|name| name != PSEUDO_KERNEL && !declared.contains(name.as_bytes()));
    listed
}

/// Why it would be unfair to load `image` by itself.
fn obstacle(
    inventory: &Inventory,
    bundle: BundleId,
    image: &Image,
    exports: &HashSet<NameId>,
) -> Option<&'static str> {
    if !image.loads_as_it_is() {
        return Some("they are not linked yet");
    }
    if inventory.bundles[bundle].awaits_link {
        return Some("they are for a linker or for OpenMP's runtime");
    }
    if image.target.is_shader()
        && image
            .contents
            .kernels
            .iter()
            .all(Kernel::is_graphics_shader)
    {
        return Some(GRAPHICS);
    }

    let mut imports = image.contents.imports.iter();
    if imports.any(|import| import.is_from_sycl && !import.is_needed) {
        return Some("they import from SYCL's device libraries");
    }

    let mut imports = image.contents.imports.iter();
    let needs_another = imports.any(|import| import.is_needed && exports.contains(&import.name));
    needs_another.then_some("they import from another module")
}

/// Records why each image of `bundles` whose node is not among `tried` was left out.
pub fn note_untried(
    inventory: &Inventory,
    bundles: &[BundleId],
    tried: &HashSet<NodeId>,
    results: &mut LoadResults,
) {
    let exports = module_exports(inventory);
    for &bundle in bundles {
        for image in inventory.bundle_images(bundle) {
            if !tried.contains(&image.node) {
                let obstacle = obstacle(inventory, bundle, image, &exports);
                let otherwise = if image.target.is_standard_spirv() {
                    "they are variants for GPUs with other features"
                } else {
                    "they are for other GPUs"
                };
                results.record_skipped(1, "image", obstacle.unwrap_or(otherwise));
            }
        }
    }
}
