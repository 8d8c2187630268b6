//! Hands images to the real runtimes, in a worker process, and records what resolves.

mod backends;
mod host;
mod modules;
mod process;
mod protocol;
mod session;
pub mod worker;

use std::path::PathBuf;
use std::time::Duration;

pub use self::backends::ALL as BACKENDS;
use self::backends::Backend;
use self::session::Session;
use crate::model::{BundleId, Device, Inventory, LoadResults, LoadedRuntime, Runtime, System};
use crate::scan::Progress;
use crate::target::Gpu;
use crate::wording::list;

pub struct Options {
    pub backend: Option<String>,
    pub library: Option<PathBuf>,
    /// Only local GPUs of these kinds, if there are any.
    pub gpus: Vec<Gpu>,
    pub device: Option<usize>,
    pub timeout: Duration,
    /// Open the host libraries, which runs their constructors.
    pub through_host: bool,
    /// Also hand over bundles that have nothing for the GPU.
    pub force: bool,
}

/// One runtime on one GPU, with where its results go.
struct Job<'a> {
    inventory: &'a Inventory,
    session: &'a mut Session,
    device: &'a Device,
    options: &'a Options,
    progress: &'a dyn Progress,
    results: &'a mut LoadResults,
}

pub struct Loader {
    options: Options,
    /// HIP and CUDA take about as long to start as a large library takes to read, so they start first.
    begun: Vec<Session>,
}

impl Options {
    fn backends(&self) -> impl Iterator<Item = &'static Backend> {
        BACKENDS.iter().filter(|backend| {
            self.backend
                .as_deref()
                .is_none_or(|name| name == backend.api.name)
        })
    }

    fn begin(&self, backend: &'static Backend) -> Result<Session, String> {
        let mut session = Session::begin(backend.api.name, self.library.clone(), self.timeout)?;
        if self.gpus.is_empty() {
            session.expect(self.device.unwrap_or(0));
        }
        Ok(session)
    }
}

impl Loader {
    pub fn new(options: Options) -> Self {
        let slow = options
            .backends()
            .filter(|backend| backend.api.platform.is_some());
        Self {
            begun: slow.flat_map(|backend| options.begin(backend)).collect(),
            options,
        }
    }
}

/// The error says what was looked for, if no runtime had a GPU.
pub fn run(
    loader: Loader,
    inventory: &Inventory,
    progress: &dyn Progress,
) -> Result<(System, LoadResults), String> {
    let Loader {
        ref options,
        mut begun,
    } = loader;
    let (mut system, mut results) = (System::default(), LoadResults::default());
    let mut waiting: Vec<BundleId> = inventory
        .files
        .values()
        .flat_map(|file| file.bundles.iter().copied())
        .collect();
    let mut refusals = Vec::new();
    for backend in options.backends() {
        let session = begun
            .extract_if(.., |session| session.backend == backend.api.name)
            .next();
        let is_accepted = |bundle: &mut BundleId| {
            inventory
                .bundle_images(*bundle)
                .any(|image| (backend.api.loads)(&image.target))
        };
        if !waiting.iter_mut().any(is_accepted) {
            continue;
        }
        let session = session.map_or_else(|| options.begin(backend), Ok);
        let (mut session, devices) = match session
            .and_then(|session| start(session, backend, options, &mut system, &mut results))
        {
            Ok(started) => started,
            Err(cause) => {
                refusals.push(format!("{}: {cause}", backend.api.name));
                continue;
            }
        };
        let bundles: Vec<BundleId> = waiting.extract_if(.., is_accepted).collect();
        let mut tried = foldhash::HashSet::default();
        for device in &devices {
            session.select(device.ordinal.unwrap_or(0));
            let mut job = Job {
                inventory,
                session: &mut session,
                device,
                options,
                progress,
                results: &mut results,
            };
            if options.through_host {
                host::load(&mut job)
            } else {
                tried.extend(modules::load(&mut job, &bundles))
            }
        }
        if !options.through_host {
            modules::note_untried(inventory, &bundles, &tried, &mut results);
        }
    }
    if results.runtimes.is_empty() && !refusals.is_empty() {
        return Err(format!(
            "there is no runtime and GPU to load with\n{}",
            refusals.join("\n")
        ));
    }
    for gpu in options
        .gpus
        .iter()
        .filter(|gpu| !system.devices.iter().any(|device| gpu.matches(&device.gpu)))
    {
        results.record_skipped(1, "GPU", &format!("{gpu} is not here"));
    }
    for bundle in waiting {
        for image in inventory.bundle_images(bundle) {
            let refusal = refusals.iter().find(|refusal| {
                BACKENDS.iter().any(|backend| {
                    refusal.starts_with(backend.api.name) && (backend.api.loads)(&image.target)
                })
            });
            results.record_skipped(
                1,
                "image",
                &refusal
                    .cloned()
                    .unwrap_or_else(|| format!("no chosen back end takes {}", image.target)),
            );
        }
    }
    Ok((system, results))
}

/// Waits for `backend`, and returns one of each kind of GPU that was asked for.
fn start(
    mut session: Session,
    backend: &'static Backend,
    options: &Options,
    system: &mut System,
    results: &mut LoadResults,
) -> Result<(Session, Vec<Device>), String> {
    let runtime = session.description()?;
    let device = |(ordinal, gpu): (usize, protocol::Gpu)| Device {
        name: Some(gpu.name).filter(|name| !name.is_empty()),
        is_detected: true,
        ordinal: Some(ordinal),
        ..Device::new(gpu.identity.gpu(), backend.api.name)
    };
    let local: Vec<Device> = runtime.gpus.into_iter().enumerate().map(device).collect();
    let is_chosen = |device: &&Device| {
        (options.gpus.is_empty() || options.gpus.iter().any(|gpu| gpu.matches(&device.gpu)))
            && options
                .device
                .is_none_or(|ordinal| device.ordinal == Some(ordinal))
    };
    let chosen = System {
        devices: local.iter().filter(is_chosen).cloned().collect(),
        runtimes: Vec::new(),
    };
    if chosen.devices.is_empty() {
        let found = local
            .iter()
            .enumerate()
            .map(|(ordinal, device)| format!("{ordinal}: {device}"));
        return Err(format!(
            "{} has no such GPU; it has {}",
            runtime.library,
            if local.is_empty() {
                "none".into()
            } else {
                list(found, 8)
            }
        ));
    }
    // HIP looks for code for every GPU that it sees, when a library registers itself.
    for other in local
        .iter()
        .filter(|device| options.through_host && !is_chosen(device))
    {
        results.record_skipped(
            1,
            "GPU",
            &format!("{other} was not chosen; while it is visible, it can break the others"),
        );
    }
    let devices = chosen.distinct_devices().into_iter().cloned().collect();
    system.devices.extend(chosen.devices);
    let version = backend
        .api
        .platform
        .zip(crate::facts::Version::parse_release(&runtime.version));
    system.runtimes.extend(
        version.map(|(platform, version)| Runtime::of_release(platform, version, &runtime.library)),
    );
    results.runtimes.push(LoadedRuntime {
        backend: backend.api.name,
        library: runtime.library,
        version: runtime.version,
    });
    Ok((session, devices))
}
