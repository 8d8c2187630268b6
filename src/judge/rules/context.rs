//! What the rules look at, and the questions that several of them ask.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::{Results, Terms, TermsByPackage, toolkit_builds};
use crate::base::facts::{Platform, Quirk, Versions, libraries};
use crate::base::names::NameId;
use crate::base::target::Gpu;
use crate::judge::config::{Budgets, Config, RecordEntry};
use crate::model::api::{self, Candidate};
use crate::model::{
    BundleId, Device, FileId, Finding, Group, Host, Image, Inventory, Kernel, Level, LoadResults,
    NodeId, Question, Runtime, Subject, System,
};

/// An image with no more symbols than this is searched, and gets no index.
const FEW_SYMBOLS: usize = 16;

/// The subject and the user's limits, with indexes that the rules share.
#[derive(Clone)]
pub struct Context<'a> {
    pub(super) question: &'a Question,
    pub(super) inventory: &'a Inventory,
    pub(super) system: &'a System,
    pub(super) load: Option<&'a LoadResults>,
    /// One device of each kind that any package is judged by.
    pub(super) devices: Vec<&'a Device>,
    pub(super) budgets: Budgets,
    pub(super) records: &'a [RecordEntry],
    terms: &'a TermsByPackage,
    /// A runtime that takes the place of each package's own.
    assumed_runtime: Option<&'a Runtime>,
    indexes: Arc<Indexes<'a>>,
}

struct Indexes<'a> {
    /// The files with a part that was not read, and whose target is not known either.
    partly_read: HashSet<FileId>,
    /// The libraries that are known to choose their kernels by GPU.
    choosers: HashSet<FileId>,
    /// The symbols of each image that has more than a few, indexed on first use.
    symbols: HashMap<NodeId, OnceLock<Symbols<'a>>>,
}

/// A kernel, or `None` for a variable.
type Symbol<'a> = Option<&'a Kernel>;
type Symbols<'a> = HashMap<NameId, Symbol<'a>>;

/// An image that will be loaded, and the GPU that gets it if that is known.
#[derive(Clone, Copy)]
pub struct ImageInUse<'a> {
    pub image: &'a Image,
    pub device: Option<&'a Device>,
}

impl<'a> Context<'a> {
    pub fn new(subject: &'a Subject, terms: &'a TermsByPackage, config: &'a Config) -> Self {
        let inventory = &subject.inventory;
        let mut partly_read = HashSet::default();
        for problem in &inventory.problems {
            let node = &inventory.nodes[problem.node];
            if node.image.is_none() {
                partly_read.insert(node.file);
            }
        }

        let mut choosers = HashSet::default();
        for host in &inventory.hosts {
            let soname = host.linkage.soname.as_deref().unwrap_or_default();
            if libraries::chooses_kernels_by_gpu(&String::from_utf8_lossy(soname)) {
                choosers.insert(inventory.nodes[host.node].file);
            }
        }

        let images = inventory.images.values();
        let large = images.filter(|image| image.symbol_names().nth(FEW_SYMBOLS).is_some());
        let symbols = large.map(|image| (image.node, OnceLock::new())).collect();
        Self {
            question: &subject.question,
            inventory,
            system: &subject.system,
            load: subject.load.as_ref(),
            devices: subject.system.distinct_devices(),
            budgets: config.budgets,
            records: &config.records,
            terms,
            assumed_runtime: None,
            indexes: Arc::new(Indexes {
                partly_read,
                choosers,
                symbols,
            }),
        }
    }

    /// The same subject, as if every package met `runtime`.
    pub fn assuming(&self, runtime: &'a Runtime) -> Self {
        Self {
            assumed_runtime: Some(runtime),
            ..self.clone()
        }
    }

    pub(super) fn terms_for(&self, place: NodeId) -> &'a Terms {
        &self.terms[self.inventory.package_of(place)]
    }

    /// The GPUs that the code at `place` is judged by, one of each kind.
    pub(super) fn devices_for(&self, place: NodeId) -> &'a [Device] {
        &self.terms_for(place).devices
    }

    /// Whether any of the group's files, which may be in several packages, is judged by `device`.
    pub(super) fn is_judged_by(&self, group: &Group, device: &Device) -> bool {
        let mut places = group
            .files
            .iter()
            .map(|&file| self.inventory.files[file].node);
        places.any(|place| self.terms_for(place).has_gpu(&device.gpu))
    }

    /// The release of `platform` that the code at `place` is judged by, whatever the GPU.
    pub(super) fn runtime_for(&self, place: NodeId, platform: Platform) -> Option<Runtime> {
        self.runtime_on(place, platform, None)
    }

    /// The release of `platform` that the code at `place` meets on `gpu`, if that is known.
    pub(super) fn runtime_on(
        &self,
        place: NodeId,
        platform: Platform,
        gpu: Option<&Gpu>,
    ) -> Option<Runtime> {
        let terms = self.terms_for(place);
        let mut runtimes = self.assumed_runtime.into_iter().chain(&terms.runtimes);
        if let Some(named) = runtimes.find(|runtime| runtime.platform == platform) {
            return Some(named.nearest_within(gpu.map_or(Versions::ALL, api::possible_releases)));
        }

        let own = terms.support.iter().filter(|support| {
            gpu.is_none_or(|gpu| *gpu == support.gpu)
                && api::for_gpu(&support.gpu).platform == Some(platform)
        });
        let oldest = own
            .filter_map(|support| Some(support.runtimes?.oldest))
            .max()?;
        Some(Runtime::starting_at(platform, oldest))
    }

    /// The release that drives `gpu` for the code at `place`, if that is known.
    pub(super) fn runtime_of_gpu(&self, place: NodeId, gpu: &Gpu) -> Option<Runtime> {
        self.runtime_on(place, api::for_gpu(gpu).platform?, Some(gpu))
    }

    /// What `judge` finds about `place`, and what more it finds under the runtimes that the
    /// package claims. A note there is only a doubt, since a claim is often a whole major version.
    pub(super) fn with_claims(
        &self,
        place: NodeId,
        judge: impl Fn(&Self) -> Vec<Finding>,
    ) -> Vec<Finding> {
        let mut findings = judge(self);
        // A trial of one release is about that release alone.
        if self.assumed_runtime.is_some() {
            return findings;
        }

        let terms = self.terms_for(place);
        for (runtimes, most, verb) in [
            (&terms.claimed_runtimes, Level::Error, "claims"),
            (&terms.allowed_runtimes, Level::Warning, "allows"),
        ] {
            for runtime in runtimes {
                for finding in judge(&self.assuming(runtime)) {
                    let level = finding.level.min(most);
                    let finding = finding.with_level(level);
                    if level > Level::Note
                        && !findings.iter().any(|known| known.tells_all_of(&finding))
                    {
                        findings.push(finding.detail(format!(
                            "the package {verb} {runtime} in {}",
                            runtime.source
                        )));
                    }
                }
            }
        }
        findings
    }

    /// Whether the runtime of `place` has `quirk`. `None` if its version is not known well enough.
    pub(super) fn has_quirk(&self, place: NodeId, quirk: Quirk) -> Option<bool> {
        let row = quirk.row();
        self.runtime_for(place, row.platform)?
            .versions
            .is_within(&row.versions)
    }

    /// Whether the file may have code for a GPU beyond the images that were found in it.
    pub(super) fn may_hide_code(&self, file: FileId) -> bool {
        self.indexes.partly_read.contains(&file)
    }

    /// Whether the file is a library that launches only the kernels that it has for the GPU.
    pub(super) fn chooses_kernels_by_gpu(&self, file: FileId) -> bool {
        self.indexes.choosers.contains(&file)
    }

    /// The files of the group that a program may open under the runtime.
    pub(super) fn opened_files(&self, group: &Group, gpu: &Gpu) -> Vec<FileId> {
        let files = group.files.iter().copied();
        files
            .filter(|&file| self.is_opened_file(file, Some(gpu)))
            .collect()
    }

    fn is_opened(&self, bundle: BundleId, gpu: Option<&Gpu>) -> bool {
        let node = self.inventory.bundles[bundle].node;
        self.is_opened_file(self.inventory.nodes[node].file, gpu)
    }

    /// False for a build for another toolkit than that of the runtime.
    pub(super) fn is_opened_file(&self, file: FileId, gpu: Option<&Gpu>) -> bool {
        let file = &self.inventory.files[file];
        let runtime = file
            .toolkit
            .and_then(|toolkit| self.runtime_on(file.node, toolkit.platform, gpu));
        runtime.is_none_or(|runtime| toolkit_builds::is_opened(self.inventory, file, &runtime))
    }

    pub(super) fn has_symbol(&self, image: &'a Image, name: NameId) -> bool {
        self.symbol(image, name).is_some()
    }

    pub(super) fn kernel(&self, image: &'a Image, name: NameId) -> Option<&'a Kernel> {
        self.symbol(image, name)?
    }

    /// Of several symbols with one name, the last counts.
    fn symbol(&self, image: &'a Image, name: NameId) -> Option<Symbol<'a>> {
        let Some(index) = self.indexes.symbols.get(&image.node) else {
            let found = symbols_of(image).rfind(|&(own, _)| own == name);
            return found.map(|(_, symbol)| symbol);
        };
        let index = index.get_or_init(|| symbols_of(image).collect());
        index.get(&name).copied()
    }

    /// Whether the bundle is in use, and meant for the kind of GPU that `device` is.
    pub(super) fn concerns(&self, bundle: BundleId, device: &Device) -> bool {
        self.is_meant_for(bundle, device) && self.is_opened(bundle, Some(&device.gpu))
    }

    fn is_meant_for(&self, bundle: BundleId, device: &Device) -> bool {
        let mut images = self.inventory.bundle_images(bundle);
        images.any(|image| image.target.concerns(&device.gpu))
    }

    /// The known GPUs of the kind that `bundle` is meant for.
    pub(super) fn concerned_devices(&self, bundle: BundleId) -> Vec<&'a Device> {
        let devices = self.devices_for(self.inventory.bundles[bundle].node).iter();
        devices
            .filter(|device| self.concerns(bundle, device))
            .collect()
    }

    fn has_gpu_of_its_kind(&self, bundle: BundleId) -> bool {
        let mut devices = self.devices_for(self.inventory.bundles[bundle].node).iter();
        devices.any(|device| self.is_meant_for(bundle, device))
    }

    /// From each bundle, the images that each known GPU may get or, if none is known, every image.
    pub(super) fn images_in_use(&self, bundles: &[BundleId]) -> Vec<ImageInUse<'a>> {
        let mut in_use = Vec::new();
        for &bundle in bundles {
            let devices = self.concerned_devices(bundle);
            if devices.is_empty()
                && self.is_opened(bundle, None)
                && !self.has_gpu_of_its_kind(bundle)
            {
                let images = self.inventory.bundle_images(bundle);
                in_use.extend(images.map(|image| ImageInUse {
                    image,
                    device: None,
                }));
            }
            for device in devices {
                for candidate in self.candidates(bundle, &device.gpu) {
                    in_use.push(ImageInUse {
                        image: candidate.entry,
                        device: Some(device),
                    });
                }
            }
        }
        in_use
    }

    /// Whether the image is one of several among which a library chooses as it runs, so that it is
    /// no fault if `device` cannot take it.
    pub(super) fn is_variant(&self, image: &Image, device: &Device) -> bool {
        self.inventory.is_data(image.node) || api::is_passed_over(image, device)
    }

    /// Records that `image` could not be judged for `device`. That keeps the GPU from passing,
    /// unless the image is a variant or the real driver is asked.
    pub(super) fn leave_unjudged(
        &self,
        results: &mut Results,
        image: &Image,
        device: &Device,
        reason: &str,
    ) {
        if self.load.is_some() || self.is_variant(image, device) {
            results.skip(None, reason);
        } else {
            results.leave_undecided(Some(self.inventory.file_node(image.node)), device, reason);
        }
    }

    /// The images that `gpu` may get from `bundle`, without counting on a newer runtime.
    pub(super) fn candidates(&self, bundle: BundleId, gpu: &Gpu) -> Vec<Candidate<&'a Image>> {
        let place = self.inventory.bundles[bundle].node;
        let runtime = self.runtime_of_gpu(place, gpu);
        let mut candidates = api::candidate_images(self.inventory, bundle, gpu, runtime.as_ref());
        candidates.retain(|candidate| !candidate.needs_newer_runtime);
        candidates
    }

    /// The image that `gpu` gets from `bundle`, as the GPU is named.
    pub(super) fn choose(&self, bundle: BundleId, gpu: &Gpu) -> Option<Candidate<&'a Image>> {
        self.candidates(bundle, gpu).first().copied()
    }

    /// Whether the runtime is too old for `image`. With none known, whether the GPU's last one is.
    pub(super) fn is_too_new(&self, image: &Image, gpu: &Gpu) -> bool {
        image.requirements().any(|requirement| {
            let runtime = self.runtime_on(image.node, requirement.platform, Some(gpu));
            let versions = runtime.map_or_else(|| api::possible_releases(gpu), |it| it.versions);
            requirement.is_met_by(&versions) == Some(false)
        })
    }

    /// What a user sees when a kernel has no code for `device`.
    pub(super) fn no_code_symptom(&self, place: NodeId, device: &Device) -> String {
        let bundles = &self.inventory.file_of(place).bundles;
        if bundles
            .iter()
            .any(|&id| self.inventory.bundles[id].openmp.is_some())
        {
            return "as target regions that run on the CPU, or an abort under \
                OMP_TARGET_OFFLOAD=mandatory"
                .into();
        }

        let quirk = Quirk::CrashesWithoutCode;
        let api = api::for_gpu(&device.gpu);
        let usual = api.symptoms.no_code;
        if api.platform != Some(quirk.row().platform) {
            return usual.into();
        }
        match self.has_quirk(place, quirk) {
            Some(true) => "as a segmentation fault at launch, with no message".into(),
            Some(false) => usual.into(),
            None => format!("{usual}, or a segmentation fault on {}", quirk.releases()),
        }
    }

    /// Whether some bundle has code that runs on `gpu`.
    pub(super) fn has_code_for(&self, bundles: &[BundleId], gpu: &Gpu) -> bool {
        bundles
            .iter()
            .any(|&bundle| self.choose(bundle, gpu).is_some())
    }

    /// Records a skip for each vendor that has code in the inputs and no known GPU.
    pub(super) fn skip_without_gpu(&self, results: &mut Results) {
        if !self.question.is_about_files() {
            return;
        }
        if self.devices.is_empty() {
            results.ask_user(None, "no GPU is known; name one with --gpu or --system");
            return;
        }

        let mut unjudged = BTreeSet::new();
        for (place, vendor) in self.inventory.vendors_by_package() {
            if !self
                .devices_for(place)
                .iter()
                .any(|device| device.gpu.vendor() == Some(vendor))
            {
                unjudged.insert(vendor);
            }
        }
        for vendor in unjudged {
            results.ask_user(
                None,
                format!("no {vendor} GPU is known; name one with --gpu"),
            );
        }
    }

    /// Returns the hosts, and records a skip for each whose registrations may be incomplete.
    pub(super) fn hosts(&self, results: &mut Results) -> &'a [Host] {
        for host in &self.inventory.hosts {
            if let Some(doubt) = &host.doubt {
                results.ask_user(Some(self.inventory.file_node(host.node)), doubt);
            }
        }
        &self.inventory.hosts
    }

    /// Whether the runtime that drives `device` is known to have `quirk`.
    pub(super) fn suffers_from(&self, place: NodeId, device: &Device, quirk: Quirk) -> bool {
        let row = quirk.row();
        let runtime = self.runtime_of_gpu(place, &device.gpu);
        runtime.is_some_and(|runtime| {
            runtime.platform == row.platform
                && runtime.versions.is_within(&row.versions) == Some(true)
        })
    }
}

fn symbols_of(image: &Image) -> impl DoubleEndedIterator<Item = (NameId, Symbol<'_>)> {
    let variables = image.contents.variables.iter();
    let variables = variables.map(|variable| (variable.name, None));
    let kernels = image.contents.kernels.iter();
    let kernels = kernels.map(|kernel| (kernel.name, Some(kernel)));
    variables.chain(kernels)
}
