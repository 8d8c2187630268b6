//! What the rules look at, and the questions that several of them ask.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use la_arena::ArenaMap;

use super::{Results, variants};
use crate::base::facts::{Quirk, libraries};
use crate::base::names::NameId;
use crate::base::target::Gpu;
use crate::judge::config::Budgets;
use crate::model::api;
use crate::model::{
    BundleId, Choice, Device, FileId, Group, Host, Image, Inventory, Kernel, LoadResults, NodeId,
    Runtime, System,
};

/// The inputs, the machine and the user's limits, with indexes that the rules share.
pub struct Context<'a> {
    pub(super) inventory: &'a Inventory,
    pub(super) system: &'a System,
    /// One device of each kind.
    pub(super) devices: Vec<&'a Device>,
    pub(super) budgets: Budgets,
    pub(super) load: Option<&'a LoadResults>,
    /// The files with a part that was not read, and whose target is not known either.
    partly_read: HashSet<FileId>,
    /// The builds for other toolkits than that of the runtime.
    unopened: HashSet<FileId>,
    /// The libraries that are known to choose their kernels by GPU.
    choosers: HashSet<FileId>,
    /// The symbols of each image, indexed on first use.
    symbols: ArenaMap<NodeId, OnceLock<Symbols<'a>>>,
}

/// An image's symbols by name. A variable maps to `None`.
type Symbols<'a> = HashMap<NameId, Option<&'a Kernel>>;

/// An image that will be loaded, and the GPU that gets it if that is known.
#[derive(Clone, Copy)]
pub struct ImageInUse<'a> {
    pub image: &'a Image,
    pub device: Option<&'a Device>,
}

impl<'a> Context<'a> {
    pub fn new(
        inventory: &'a Inventory,
        system: &'a System,
        budgets: Budgets,
        load: Option<&'a LoadResults>,
    ) -> Self {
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
        Self {
            inventory,
            system,
            devices: system.distinct_devices(),
            budgets,
            load,
            partly_read,
            choosers,
            unopened: variants::unopened_files(inventory, system),
            symbols: images.map(|image| (image.node, OnceLock::new())).collect(),
        }
    }

    /// Whether the file may have code for a GPU beyond the images that were found in it.
    pub(super) fn may_hide_code(&self, file: FileId) -> bool {
        self.partly_read.contains(&file)
    }

    /// Whether the file is a library that launches only the kernels that it has for the GPU.
    pub(super) fn chooses_kernels_by_gpu(&self, file: FileId) -> bool {
        self.choosers.contains(&file)
    }

    /// The files of the group that a program may open under the runtime.
    pub(super) fn opened_files(&self, group: &Group) -> Vec<FileId> {
        let files = group.files.iter().copied();
        files.filter(|&file| self.is_opened_file(file)).collect()
    }

    fn is_opened(&self, bundle: BundleId) -> bool {
        let node = self.inventory.bundles[bundle].node;
        self.is_opened_file(self.inventory.nodes[node].file)
    }

    /// False for a build for another toolkit than that of the runtime.
    pub(super) fn is_opened_file(&self, file: FileId) -> bool {
        !self.unopened.contains(&file)
    }

    pub(super) fn has_symbol(&self, image: &'a Image, name: NameId) -> bool {
        self.symbols(image).contains_key(&name)
    }

    pub(super) fn kernel(&self, image: &'a Image, name: NameId) -> Option<&'a Kernel> {
        *self.symbols(image).get(&name)?
    }

    fn symbols(&self, image: &'a Image) -> &Symbols<'a> {
        self.symbols[image.node].get_or_init(|| index_symbols(image))
    }

    /// Whether the bundle is in use, and meant for the kind of GPU that `device` is.
    pub(super) fn concerns(&self, bundle: BundleId, device: &Device) -> bool {
        let mut images = self.inventory.bundle_images(bundle);
        self.is_opened(bundle) && images.any(|image| image.target.concerns(&device.gpu))
    }

    /// The known GPUs of the kind that `bundle` is meant for.
    pub(super) fn devices_for(&self, bundle: BundleId) -> Vec<&'a Device> {
        let devices = self.devices.iter().copied();
        devices
            .filter(|device| self.concerns(bundle, device))
            .collect()
    }

    /// From each bundle, the image that each known GPU gets or, if none is known, every image.
    pub(super) fn images_in_use(&self, bundles: &[BundleId]) -> Vec<ImageInUse<'a>> {
        let mut in_use = Vec::new();
        for &bundle in bundles {
            let devices = self.devices_for(bundle);
            if devices.is_empty() && self.is_opened(bundle) {
                let images = self.inventory.bundle_images(bundle);
                in_use.extend(images.map(|image| ImageInUse {
                    image,
                    device: None,
                }));
            }
            for device in devices {
                if let Some(choice) = self.choose(bundle, &device.gpu) {
                    in_use.push(ImageInUse {
                        image: choice.image,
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

    /// The image that the known runtime picks from `bundle` for `gpu`.
    pub(super) fn choose(&self, bundle: BundleId, gpu: &Gpu) -> Option<Choice<'a>> {
        if let Some(choice) = self.inventory.choose(bundle, gpu) {
            return Some(choice);
        }

        let runtime = self.runtime_for(gpu)?;
        let stand_in = (api::for_gpu(gpu).stand_in)(gpu, &runtime.versions)?;
        self.inventory.choose(bundle, &stand_in)
    }

    /// The runtime that drives `gpu`, if its version is known.
    pub(super) fn runtime_for(&self, gpu: &Gpu) -> Option<&'a Runtime> {
        self.system.runtime(api::for_gpu(gpu).platform?)
    }

    /// What a user sees when a kernel has no code for `device`.
    pub(super) fn no_code_symptom(&self, device: &Device) -> String {
        let quirk = Quirk::CrashesWithoutCode;
        let api = api::for_gpu(&device.gpu);
        let usual = api.symptoms.no_code;
        if api.platform != Some(quirk.row().platform) {
            return usual.into();
        }
        match self.system.has_quirk(quirk) {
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
        if self.system.must_work {
            return;
        }
        if self.devices.is_empty() {
            results.ask_user(None, "no GPU is known; name one with --gpu or --system");
            return;
        }

        for vendor in self.inventory.vendors() {
            let mut devices = self.devices.iter();
            if !devices.any(|device| device.gpu.vendor() == Some(vendor)) {
                let reason = format!("no {vendor} GPU is known; name one with --gpu");
                results.ask_user(None, reason);
            }
        }
    }

    /// Returns the hosts, and records a skip for each whose registrations may be incomplete.
    pub(super) fn hosts(&self, results: &mut Results) -> &'a [Host] {
        for host in &self.inventory.hosts {
            if let Some(gap) = &host.gap {
                results.skip(Some(self.inventory.file_node(host.node)), gap);
            }
        }
        &self.inventory.hosts
    }

    /// Whether the runtime that drives `device` is known to have `quirk`.
    pub(super) fn suffers_from(&self, device: &Device, quirk: Quirk) -> bool {
        let is_its_runtime = api::for_gpu(&device.gpu).platform == Some(quirk.row().platform);
        is_its_runtime && self.system.has_quirk(quirk) == Some(true)
    }
}

fn index_symbols(image: &Image) -> Symbols<'_> {
    let variables = image.contents.variables.iter();
    let variables = variables.map(|variable| (variable.name, None));
    let kernels = image.contents.kernels.iter();
    let kernels = kernels.map(|kernel| (kernel.name, Some(kernel)));
    variables.chain(kernels).collect()
}
