//! The GPUs and runtimes that each package is judged by.
//!
//! They come from the command line, from the package's entry and record in the config, from the runtime that
//! it holds, and from its claims.

use la_arena::ArenaMap;

use crate::base::facts::Platform;
use crate::base::target::{Gpu, Target, known};
use crate::judge::config::{Config, RecordEntry};
use crate::model::api;
use crate::model::{
    Claims, Device, GpuSupport, Inventory, Package, PackageId, Runtime, Subject, System,
};

/// What a package may choose for itself, since the command line has left it open.
#[derive(Default, Clone)]
pub struct OpenChoices {
    pub gpus: bool,
    pub platforms: Vec<Platform>,
}

/// What one package is held to.
#[derive(Default, Clone)]
pub struct Terms {
    /// One device of each kind.
    pub devices: Vec<Device>,
    /// An entry of the config lists the GPUs for this very package.
    pub is_listed: bool,
    /// Of several for one platform, the first counts.
    pub runtimes: Vec<Runtime>,
    /// The runtimes that it claims. The code has to load on these too.
    pub claimed_runtimes: Vec<Runtime>,
    /// The oldest that its dependencies allow. A fault on these alone is a warning.
    pub allowed_runtimes: Vec<Runtime>,
    /// The position of its record in the config.
    pub record: Option<usize>,
    /// What it gives each of `devices`, if that was assessed. Where no runtime is named, each GPU is
    /// then judged under the oldest one that works.
    pub support: Vec<GpuSupport>,
}

pub type TermsByPackage = ArenaMap<PackageId, Terms>;

/// Works out each package's terms, and makes the subject's system hold the GPUs of them all.
pub fn settle_terms(subject: &mut Subject, config: &Config, open: &OpenChoices) -> TermsByPackage {
    let shared = Terms::of(&subject.system);
    let mut all = TermsByPackage::default();
    for (id, package) in subject.inventory.packages.iter() {
        let mut terms = shared.clone();
        terms.take_own_runtime(own_runtime(&subject.inventory, package), open);
        terms.take_entry(package, config, open);
        terms.record = config.record_for(package);
        if open.gpus {
            terms.take_record(&subject.inventory, id, config);
        }
        terms.take_claims(&package.claims, open);
        all.insert(id, terms);
    }

    let system = &mut subject.system;
    if all.values().map(|terms| terms.is_listed).min() == Some(true) {
        system.devices.clear();
    }
    for terms in all.values() {
        for device in &terms.devices {
            if !system.devices.iter().any(|known| known.gpu == device.gpu) {
                system.devices.push(device.clone());
            }
        }
        for runtime in &terms.runtimes {
            system.offer(runtime.clone());
        }
    }
    all
}

impl Terms {
    fn of(system: &System) -> Self {
        Self {
            devices: system.distinct_devices().into_iter().cloned().collect(),
            runtimes: system.runtimes.clone(),
            ..Self::default()
        }
    }

    pub fn has_gpu(&self, gpu: &Gpu) -> bool {
        self.devices.iter().any(|device| device.gpu == *gpu)
    }

    fn add_gpu(&mut self, gpu: Gpu, source: &str) {
        if !self.has_gpu(&gpu) {
            self.devices.push(Device::new(gpu, source));
        }
    }

    fn take_own_runtime(&mut self, runtime: Option<Runtime>, open: &OpenChoices) {
        let runtime = runtime.filter(|runtime| open.platforms.contains(&runtime.platform));
        self.runtimes.splice(..0, runtime);
    }

    fn take_entry(&mut self, package: &Package, config: &Config, open: &OpenChoices) {
        let Some(entry) = config.entry_for(package) else {
            return;
        };

        if open.gpus && !entry.gpus.is_empty() {
            self.is_listed = true;
            self.devices.clear();
            for gpu in &entry.gpus {
                self.add_gpu(gpu.clone(), &config.file_name);
            }
        }

        // Of several versions of one runtime, the oldest is the one to support.
        let mut runtimes = entry.runtimes.clone();
        runtimes.retain(|runtime| open.platforms.contains(&runtime.platform));
        runtimes.sort_by_key(|runtime| runtime.versions);
        self.runtimes.splice(..0, runtimes);
    }

    fn take_record(&mut self, inventory: &Inventory, package: PackageId, config: &Config) {
        let gpus_of =
            |entry: &RecordEntry| Vec::from_iter(entry.record.gpus.iter().map(|it| it.gpu.clone()));
        let gpus = match self.record {
            Some(index) => gpus_of(&config.records[index]),
            // A new package, or one whose code is in others, is held to the GPUs of the rest.
            None if self.devices.is_empty() => {
                let all = config.records.iter().flat_map(gpus_of);
                all.filter(|gpu| may_serve(inventory, package, gpu))
                    .collect()
            }
            None => Vec::new(),
        };
        for gpu in gpus {
            self.add_gpu(gpu, &config.file_name);
        }
    }

    fn take_claims(&mut self, claims: &Claims, open: &OpenChoices) {
        let open_ones = |runtimes: &[Runtime]| {
            runtimes
                .iter()
                .filter(|runtime| open.platforms.contains(&runtime.platform))
                .cloned()
                .collect()
        };
        self.claimed_runtimes = open_ones(&claims.runtimes);
        self.allowed_runtimes = open_ones(&claims.oldest_runtimes);

        if open.gpus {
            for gpu in claims.targets.iter().flat_map(promised_gpus) {
                self.add_gpu(gpu, Claims::TARGETS_FIELD);
            }
        }
    }
}

/// The runtime that the package holds for its code. If it has several, their range stands for it.
fn own_runtime(inventory: &Inventory, package: &Package) -> Option<Runtime> {
    let files = package.files.iter();
    let mut runtimes = files.filter_map(|&file| inventory.files[file].runtime.as_deref());
    let mut own = runtimes.next()?.clone();
    for Runtime { versions, .. } in runtimes {
        own.versions.oldest = own.versions.oldest.min(versions.oldest);
        own.versions.newest = own
            .versions
            .newest
            .zip(versions.newest)
            .map(|(a, b)| a.max(b));
    }
    Some(own)
}

/// The GPU that a target is named after or, for a generic target, the ones that it covers.
fn promised_gpus(target: &Target) -> Vec<Gpu> {
    if let Ok(gpu) = target.to_string().parse() {
        return vec![gpu];
    }

    let gpus = known::all().into_iter().map(|known| known.gpu);
    gpus.filter(|gpu| target.suits(gpu)).collect()
}

/// Whether the package has code for `gpu`, or gets code for its vendor from elsewhere.
fn may_serve(inventory: &Inventory, package: PackageId, gpu: &Gpu) -> bool {
    let is_own = |node| inventory.package_of(node) == package;
    let platform = api::for_gpu(gpu).platform;
    let mut external = inventory.external_code.iter();
    let mut compiling = inventory.compiling_libraries.iter();
    inventory
        .package_images(package)
        .any(|image| image.target.suits(gpu))
        || external.any(|code| is_own(code.node) && Some(code.vendor()) == gpu.vendor())
        || compiling.any(|library| is_own(library.node) && Some(library.platform) == platform)
}
