//! Hands images to the real runtimes, and records what resolves.
//!
//! This process is the supervisor. A runtime only ever runs in a worker, which is a child process
//! that `session` replaces when it crashes or hangs.

mod backends;
mod crew;
mod devices;
mod host;
mod modules;
pub mod probe;
mod process;
mod protocol;
mod providers;
mod session;
mod trial;
pub mod worker;

use std::path::PathBuf;
use std::time::Duration;

use foldhash::HashSet;

pub use self::backends::ALL as BACKENDS;
use self::backends::Backend;
use self::crew::Crew;
use self::protocol::Description;
use self::session::{Launch, Role, Session};
use crate::base::facts::Version;
use crate::base::target::{Gpu, Target};
use crate::model::api;
use crate::model::{
    BundleId, Device, Image, Inventory, LoadResults, LoadedRuntime, Runtime, System, Unfinished,
};
use crate::scan::Progress;

pub struct Options {
    /// Only the back end of this name.
    pub backend: Option<String>,
    /// The runtime's library, in place of the one that would be found.
    pub library: Option<PathBuf>,
    /// Only local GPUs of these kinds, if any are given.
    pub gpus: Vec<Gpu>,
    /// Only the GPU with this ordinal.
    pub device: Option<usize>,
    /// How long one step may take.
    pub timeout: Duration,
    /// Open the host libraries, which runs their constructors.
    pub through_host: bool,
    /// Also hand over bundles that have nothing for the GPU.
    pub force: bool,
}

/// A test-load whose inputs are still to be read.
pub struct Loader {
    options: Options,
    /// The runtimes that start meanwhile.
    early_crews: Vec<Crew>,
}

/// A test-load in progress.
struct Run<'a> {
    options: &'a Options,
    inventory: &'a Inventory,
    progress: &'a dyn Progress,
    /// The bundles that no runtime has taken yet.
    waiting: Vec<BundleId>,
    start_failures: Vec<StartFailure>,
    system: System,
    results: LoadResults,
}

/// Why a back end cannot be used.
struct StartFailure {
    backend: &'static Backend,
    cause: String,
}

/// The work of one runtime on one GPU.
struct Job<'a> {
    options: &'a Options,
    inventory: &'a Inventory,
    progress: &'a dyn Progress,
    backend: &'static Backend,
    device: &'a Device,
    runtime: Option<&'a Runtime>,
}

impl<'a> Job<'a> {
    /// The image that the GPU is expected to get from `bundle`.
    fn image_of(&self, bundle: BundleId) -> Option<&'a Image> {
        let candidates =
            api::candidate_images(self.inventory, bundle, &self.device.gpu, self.runtime);
        Some(candidates.first()?.entry)
    }
}

impl Options {
    fn backends(&self) -> impl Iterator<Item = &'static Backend> {
        let name = self.backend.as_deref();
        BACKENDS
            .iter()
            .filter(move |backend| name.is_none_or(|name| name == backend.api.name))
    }

    /// The runtime that the program among the inputs would get, unless the user has named one.
    fn program_library(&self, backend: &Backend, inventory: &Inventory) -> Option<PathBuf> {
        let mut files = inventory.programs.files();
        let file = files.find(|file| {
            file.runtime
                .as_ref()
                .is_some_and(|runtime| Some(runtime.platform) == backend.api.platform)
        })?;
        self.library.is_none().then(|| file.real_path.clone())
    }

    fn begin(&self, backend: &'static Backend) -> Crew {
        self.begin_with(backend, self.library.clone())
    }

    fn begin_with(&self, backend: &'static Backend, library: Option<PathBuf>) -> Crew {
        let mut session = Session::begin(Launch {
            backend,
            library,
            timeout: self.timeout,
            role: Role::Lead,
        });
        // Preparing a GPU can take longer than starting the runtime, so the likely one is begun.
        if self.gpus.is_empty() {
            session.select(self.device.unwrap_or(0));
        }
        Crew::new(session)
    }
}

impl Loader {
    pub fn new(options: Options) -> Self {
        let early = options.backends().filter(|backend| backend.starts_early);
        Self {
            early_crews: early.map(|backend| options.begin(backend)).collect(),
            options,
        }
    }

    /// Prepares for the files that are about to be read.
    pub fn anticipate(&mut self, paths: &[PathBuf]) {
        if self.options.through_host || !self.options.gpus.is_empty() {
            return;
        }
        let files = paths.iter().filter_map(|path| path.metadata().ok());
        let bytes = files.map(|file| file.len()).sum();
        for crew in &mut self.early_crews {
            crew.anticipate(bytes);
        }
    }
}

/// The error says what was looked for, if no runtime had a GPU.
pub fn run(
    mut loader: Loader,
    inventory: &Inventory,
    progress: &dyn Progress,
) -> Result<(System, LoadResults), String> {
    let options = &loader.options;
    let files = inventory.files.values();
    let mut run = Run {
        options,
        inventory,
        progress,
        waiting: files.flat_map(|file| file.bundles.clone()).collect(),
        start_failures: Vec::new(),
        system: System::default(),
        results: LoadResults::default(),
    };

    for backend in options.backends() {
        let is_own = |crew: &mut Crew| crew.lead.launch.backend.api.name == backend.api.name;
        let early = loader.early_crews.extract_if(.., is_own).next();
        let mut waiting = run.waiting.iter();
        if !waiting.any(|&bundle| takes(backend, inventory, bundle)) {
            continue;
        }

        let crew = match (options.program_library(backend, inventory), early) {
            (Some(library), _) => options.begin_with(backend, Some(library)),
            (None, Some(early)) => early,
            (None, None) => options.begin(backend),
        };
        if let Err(cause) = run.load_with(crew) {
            run.start_failures.push(StartFailure { backend, cause });
        }
    }
    run.finish()
}

fn takes(backend: &Backend, inventory: &Inventory, bundle: BundleId) -> bool {
    let mut images = inventory.bundle_images(bundle);
    images.any(|image| (backend.api.loads)(&image.target))
}

fn runtime_of(backend: &Backend, description: &Description) -> Option<Runtime> {
    let version = Version::parse_release(&description.version)?;
    Some(Runtime::of_release(
        backend.api.platform?,
        version,
        &description.library,
    ))
}

impl Run<'_> {
    /// Loads what the crew's runtime takes, on one GPU of each kind that was asked for. The
    /// error says why that runtime cannot be used at all.
    fn load_with(&mut self, mut crew: Crew) -> Result<(), String> {
        let backend = crew.lead.launch.backend;
        let description = crew.lead.description()?;
        let devices = devices::choose(backend, &description, self.options)?;
        let machine = System {
            devices: devices.chosen,
            runtimes: Vec::from_iter(runtime_of(backend, &description)),
            ..System::default()
        };

        if description.gpus.iter().all(|gpu| gpu.chip.is_cpu()) {
            self.settle_for_cpu(&machine.devices[0])?;
        }

        let (bundles, rest): (Vec<_>, Vec<_>) = self
            .waiting
            .iter()
            .partition(|&&bundle| takes(backend, self.inventory, bundle));
        let unusable = self.load_on_each(&mut crew, &machine, &bundles)?;
        self.waiting = rest;

        // HIP looks for code for every GPU that it sees, when a library registers itself.
        if self.options.through_host {
            for other in devices.others {
                let reason =
                    format!("{other} was not chosen; while it is visible, it can break the others");
                self.results.record_skipped(1, "GPU", &reason);
            }
        }
        let mut used = machine.devices;
        used.retain(|device| !unusable.contains(&device.gpu));
        for device in used {
            self.system.add_device(device);
        }
        self.system.runtimes.extend(machine.runtimes);
        self.results.runtimes.push(LoadedRuntime {
            backend: backend.api.name,
            library: description.library,
            version: description.version,
        });
        Ok(())
    }

    /// What loads on a CPU proves nothing about a GPU, so the user has to ask for that back end.
    fn settle_for_cpu(&mut self, cpu: &Device) -> Result<(), String> {
        if self.options.backend.is_none() {
            return Err(format!(
                "it has no GPU, only {cpu}; name the back end with --backend to load on that"
            ));
        }
        self.results.unfinished.push(Unfinished {
            node: None,
            device: cpu.clone(),
            reason: "it is a CPU, and no GPU's driver has started".into(),
        });
        Ok(())
    }

    /// Returns the kinds of GPU that could not be opened. It is an error if that is all of them.
    fn load_on_each(
        &mut self,
        crew: &mut Crew,
        machine: &System,
        bundles: &[BundleId],
    ) -> Result<Vec<Gpu>, String> {
        let devices = machine.distinct_devices();
        let mut unusable = Vec::new();
        let mut causes = Vec::new();
        let mut tried = HashSet::default();
        for &device in &devices {
            crew.lead.select(device.ordinal.unwrap_or(0));
            if let Err(cause) = crew.lead.wait_until_ready() {
                unusable.push(device.gpu.clone());
                causes.push(format!("{device} cannot be opened: {cause}"));
                continue;
            }

            let job = Job {
                options: self.options,
                inventory: self.inventory,
                progress: self.progress,
                backend: crew.lead.launch.backend,
                device,
                runtime: machine.runtimes.first(),
            };
            if self.options.through_host {
                self.results.append(host::load(&job, &mut crew.lead));
            } else {
                let modules = modules::choose(&job, bundles);
                tried.extend(modules.iter().map(|module| module.image.node));
                self.results.append(crew.load(&job, &modules));
            }
        }

        if unusable.len() == devices.len() {
            return Err(causes.join("; "));
        }
        for cause in causes {
            self.results.record_skipped(1, "GPU", &cause);
        }
        if !self.options.through_host {
            modules::note_untried(self.inventory, bundles, &tried, &mut self.results);
        }
        Ok(unusable)
    }

    fn finish(mut self) -> Result<(System, LoadResults), String> {
        if self.results.runtimes.is_empty() && !self.start_failures.is_empty() {
            let causes: Vec<String> = self
                .start_failures
                .iter()
                .map(StartFailure::to_string)
                .collect();
            let causes = causes.join("\n");
            return Err(format!(
                "there is no runtime and GPU to load with\n{causes}"
            ));
        }

        // A back end that took over must not hide that the usual one did not start.
        for start_failure in &self.start_failures {
            let mut waiting = self.waiting.iter();
            if !waiting.any(|&bundle| takes(start_failure.backend, self.inventory, bundle)) {
                self.results
                    .record_skipped(1, "back end", &start_failure.to_string());
            }
        }
        for gpu in &self.options.gpus {
            let mut devices = self.system.devices.iter();
            if !devices.any(|device| gpu.matches(&device.gpu)) {
                self.results
                    .record_skipped(1, "GPU", &format!("{gpu} is not here"));
            }
        }
        for &bundle in &self.waiting {
            for image in self.inventory.bundle_images(bundle) {
                let reason = self.why_not_taken(&image.target);
                self.results.record_skipped(1, "image", &reason);
            }
        }
        Ok((self.system, self.results))
    }

    fn why_not_taken(&self, target: &Target) -> String {
        let mut start_failures = self.start_failures.iter();
        match start_failures.find(|start_failure| (start_failure.backend.api.loads)(target)) {
            Some(start_failure) => start_failure.to_string(),
            None => format!("no chosen back end takes {target}"),
        }
    }
}

impl std::fmt::Display for StartFailure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}: {}", self.backend.api.name, self.cause)
    }
}
