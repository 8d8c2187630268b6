use super::{Context, Results, Rule, support};
use crate::base::facts::Quirk;
use crate::base::wording::{agree, count, number};
use crate::model::api;
use crate::model::{
    BundleId, Case, Device, Effect, FileId, Finding, Image, Inventory, Lacking, Level, Remedy,
};

pub const RULE: Rule = Rule {
    id: "partial-coverage",
    level: Level::Warning,
    cases: &[&NO_IMAGE, &EMPTY_IMAGE, &CHOSEN_BY_LIBRARY],
    summary: "Some of a file's bundles have no code for the GPU",
    levels: "Warning, since a library may choose its kernels by GPU. Error on ROCm 6.0 and \
        older, where one such bundle breaks the others too. A note in cuBLAS, cuDNN and NVIDIA's \
        other libraries that are known to choose their kernels by GPU.",
    cause: "Each source file has its own bundle, and a runtime picks from each separately. Some \
        were built for fewer targets, or compile to nothing for this one.",
    symptom: "\"invalid device function\" from some kernels only.",
    fix: "Build every source file for the same targets.",
    command: "kcheck check LIBRARY",
    check,
};

const NO_IMAGE: Case = Case::new("no-image", Level::Warning, Effect::Fails)
    .with_headline("some kernels have no code for {gpus}");
pub(super) const EMPTY_IMAGE: Case = Case::new("empty-image", Level::Warning, Effect::Fails)
    .with_headline("some kernels have no code for {gpus}");

const CHOSEN_BY_LIBRARY: Case = Case::new("chosen-by-library", Level::Note, Effect::Loads)
    .with_headline("some kernels are for other GPUs than {gpus}");

/// What one GPU gets from the bundles of one file.
struct Coverage<'a> {
    /// What a user sees when a kernel has no code for the GPU.
    symptom: String,
    inventory: &'a Inventory,
    device: &'a Device,
    /// Some bundle has code that the GPU can use.
    has_code: bool,
    /// The bundles that have no image for the GPU.
    lacking: Vec<BundleId>,
    /// The bundles whose image for the GPU is empty, while others are not.
    emptied: Vec<BundleId>,
    /// The kernels that the GPU would get if every bundle covered it.
    all_kernels: usize,
}

fn check(context: &Context, results: &mut Results) {
    context.skip_without_gpu(results);
    for file in context.inventory.files_with_code() {
        let place = context.inventory.files[file].node;
        for device in context.devices_for(place) {
            let needs_every_bundle = context.suffers_from(place, device, Quirk::NeedsEveryBundle);
            let coverage = Coverage::of(context, file, device, needs_every_bundle);

            // A file with no code at all for the GPU is a mismatch.
            if !coverage.has_code {
                continue;
            }
            if context.chooses_kernels_by_gpu(file) {
                results.extend(coverage.chosen_by_library());
                continue;
            }
            if !coverage.lacking.is_empty() && !context.may_hide_code(file) {
                results.add(coverage.no_image(needs_every_bundle));
            }
            if !coverage.emptied.is_empty() {
                results.add(coverage.empty_image());
            }
        }
    }
    support::block_passes(context, RULE.cases, &mut results.findings);
}

impl<'a> Coverage<'a> {
    fn of(
        context: &Context<'a>,
        file: FileId,
        device: &'a Device,
        needs_every_bundle: bool,
    ) -> Self {
        let inventory = context.inventory;
        let mut coverage = Self {
            symptom: context.no_code_symptom(inventory.files[file].node, device),
            inventory,
            device,
            has_code: false,
            lacking: Vec::new(),
            emptied: Vec::new(),
            all_kernels: 0,
        };
        for bundle in inventory.registered_bundles(file) {
            if context.concerns(bundle, device) {
                let chosen = context
                    .choose(bundle, &device.gpu)
                    .map(|choice| choice.entry);
                coverage.add(bundle, chosen, needs_every_bundle);
            }
        }
        coverage
    }

    fn add(&mut self, bundle: BundleId, chosen: Option<&'a Image>, needs_every_bundle: bool) {
        if self.inventory.is_empty_bundle(bundle) {
            if chosen.is_none() && needs_every_bundle {
                self.lacking.push(bundle);
            }
            return;
        }

        self.has_code |= chosen.is_some();
        let counted = match chosen {
            Some(image) if !image.is_empty() => image,
            Some(_) => {
                self.emptied.push(bundle);
                self.fullest_image(bundle)
            }
            None => {
                self.lacking.push(bundle);
                self.fullest_image(bundle)
            }
        };
        self.all_kernels += counted.contents.kernels.len();
    }

    fn fullest_image(&self, bundle: BundleId) -> &'a Image {
        let images = self.inventory.bundle_images(bundle);
        images
            .max_by_key(|image| image.contents.kernels.len())
            .expect("a file's bundles have images")
    }

    fn no_image(&self, needs_every_bundle: bool) -> Finding {
        let gpu = &self.device.gpu;
        let sources = if self.lacking.len() == 1 {
            Lacking::SourceFile
        } else {
            Lacking::SourceFiles
        };
        let finding = self
            .finding(&NO_IMAGE, &self.lacking)
            .fix(Remedy::rebuild(sources, gpu));

        if needs_every_bundle {
            let releases = Quirk::NeedsEveryBundle.releases();
            let symptom =
                format!("as an abort, a crash or error 303 from every kernel, on {releases}");
            return finding.with_level(Level::Error).seen(symptom);
        }
        finding.seen(&self.symptom)
    }

    fn chosen_by_library(&self) -> Option<Finding> {
        let bundles = [self.lacking.as_slice(), &self.emptied].concat();
        if bundles.is_empty() {
            return None;
        }
        let finding = self.finding(&CHOSEN_BY_LIBRARY, &bundles);
        Some(finding.detail("this library is known to choose its kernels by GPU"))
    }

    fn empty_image(&self) -> Finding {
        self.finding(&EMPTY_IMAGE, &self.emptied)
            .detail("the image for this GPU is there, and empty")
            .seen(api::for_gpu(&self.device.gpu).symptoms.missing_symbol)
            .fix("look for a preprocessor condition on the GPU around them")
    }

    fn finding(&self, case: &'static Case, bundles: &[BundleId]) -> Finding {
        let mut lost = Vec::new();
        for &bundle in bundles {
            lost.extend(self.fullest_image(bundle).kernel_names());
        }

        let subject = match lost.len() {
            0 => format!(
                "{} {}",
                count(bundles.len(), "bundle"),
                agree(bundles.len(), "has", "have")
            ),
            lost => format!(
                "{} of {} {}",
                number(lost),
                count(self.all_kernels, "kernel"),
                agree(lost, "has", "have")
            ),
        };
        let filled = self
            .inventory
            .images_of(bundles)
            .filter(|image| !image.is_empty());
        Finding::new(case, format!("{subject} no code for {}", self.device))
            .on(self.device)
            .at(bundles
                .iter()
                .map(|&bundle| self.inventory.bundles[bundle].node))
            .built_for(filled.map(|image| &image.target))
            .naming(lost)
    }
}
