//! Tries one library in a worker: starts it, and loads and compiles a kernel on each of its GPUs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::kernels;
use crate::base::target::{Gpu, product};
use crate::machine::load::backends::Backend;
use crate::machine::load::devices;
use crate::machine::load::protocol::{Description, Reply, Request};
use crate::machine::load::session::{Failure, Launch, Role, Session};
use crate::model::{Device, Probe, ProbeResult, ProbeStep};

/// How long one step may take. A driver that is not kept loaded needs seconds for each GPU.
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_LOG_LINES: usize = 3;

/// A library to try.
#[derive(Clone)]
pub struct LibraryFile {
    pub name: &'static str,
    pub library: PathBuf,
    pub is_pythons: bool,
}

pub struct Prober {
    session: Session,
    /// What each of its probes starts from.
    blank: Probe,
    /// The GPUs that the library lists, in its order.
    pub devices: Vec<Device>,
    pub probes: Vec<Probe>,
}

impl Prober {
    /// Returns at once, so that all libraries start together.
    pub fn begin(backend: &'static Backend, file: LibraryFile) -> Self {
        Self {
            session: Session::begin(Launch {
                backend,
                library: Some(file.library.clone()),
                timeout: TIMEOUT,
                role: Role::Probe,
            }),
            blank: Probe {
                name: file.name,
                library: file.library,
                version: None,
                vendor: backend.api.vendor,
                is_pythons: file.is_pythons,
                device: None,
                step: ProbeStep::Start,
                result: ProbeResult::Worked,
                log: Vec::new(),
                fix: None,
            },
            devices: Vec::new(),
            probes: Vec::new(),
        }
    }

    pub fn library(&self) -> &Path {
        &self.blank.library
    }

    pub fn version(&self) -> Option<&str> {
        self.blank.version.as_deref()
    }

    /// Waits for the list of GPUs. Returns whether there are any.
    pub fn start(&mut self) -> bool {
        let listed = self.session.started().and_then(|description| {
            self.devices = self.gpus_in(&description);
            self.blank.version = Some(description.version).filter(|it| !it.is_empty());
            match self.devices.len() {
                0 => Err(Failure::Refused("it lists no GPU".into())),
                _ => Ok(Reply::Done),
            }
        });
        self.record(self.blank.clone(), listed)
    }

    fn gpus_in(&self, description: &Description) -> Vec<Device> {
        let listed = devices::listed(self.session.launch.backend, description);
        let mut devices = Vec::new();
        for (mut device, gpu) in listed.into_iter().zip(&description.gpus) {
            // OpenCL tells most GPUs only by their names.
            if device.gpu.vendor().is_none() && device.vulkan.is_none() {
                let named = Gpu::of_target(&gpu.name)
                    .ok()
                    .or_else(|| product::find_in(&gpu.name));
                device.gpu = named.unwrap_or_else(|| Gpu::Other(gpu.name.as_str().into()));
            }
            if !gpu.chip.is_cpu() {
                devices.push(device);
            }
        }
        devices
    }

    /// Loads a kernel on each GPU, and has each of `compilers` compile one for each kind of GPU.
    pub fn try_gpus(&mut self, compilers: &[LibraryFile], why_no_load: Option<&str>) {
        let mut compiled = Vec::new();
        for device in self.devices.clone() {
            let on_it = |step| Probe {
                device: Some(device.clone()),
                step,
                ..self.blank.clone()
            };
            let module = kernels::module_for(self.session.launch.backend.api, &device.gpu);
            let step = module.as_ref().map_or(ProbeStep::Load, |(step, _)| *step);
            let (open, load, compile) = (
                on_it(ProbeStep::Open),
                on_it(step),
                on_it(ProbeStep::Compile),
            );

            // One worker serves all GPUs, since a driver may take seconds to start.
            let select = Request::Select(device.ordinal.unwrap_or(0));
            let opened = self.session.ask(&select);
            if !self.record(open, opened) {
                continue;
            }

            let loaded = match (module, why_no_load) {
                (_, Some(reason)) => Err(Failure::Unsupported(reason.into())),
                (Some((_, module)), _) => self.session.ask(&Request::TryKernel(module)),
                (None, _) => Err(Failure::Unsupported(
                    "kcheck has no kernel for this chip".into(),
                )),
            };
            self.record(load, loaded);

            if !compiled.contains(&device.gpu) {
                for compiler in compilers {
                    let request = Request::TryCompiler {
                        library: compiler.library.clone().into(),
                        target: device.gpu.to_string(),
                    };
                    self.try_alone(compiler, compile.clone(), &[select.clone(), request]);
                }
                compiled.push(device.gpu);
            }
        }
    }

    pub fn try_cuda_runtime(&mut self, runtime: &LibraryFile) {
        let request = Request::TryCudaRuntime(runtime.library.clone().into());
        self.try_alone(runtime, self.blank.clone(), &[request]);
    }

    /// Two releases of one library may not work in one process, so the second gets a new worker.
    fn try_alone(&mut self, file: &LibraryFile, probe: Probe, requests: &[Request]) {
        let mut earlier = self.probes.iter().filter(|it| it.name == file.name);
        if earlier
            .next_back()
            .is_some_and(|it| it.library != file.library)
        {
            self.session.end_worker();
        }
        let result = requests
            .iter()
            .try_fold(Reply::Done, |_, request| self.session.ask(request));
        let probe = Probe {
            name: file.name,
            library: file.library.clone(),
            version: None,
            is_pythons: file.is_pythons,
            ..probe
        };
        self.record(probe, result);
    }

    /// Returns whether the step has worked.
    fn record(&mut self, mut probe: Probe, result: Result<Reply, Failure>) -> bool {
        let log = self.session.take_log();
        probe.result = match result {
            Ok(_) => ProbeResult::Worked,
            Err(Failure::Unsupported(reason)) => ProbeResult::NotTried(reason),
            Err(Failure::Hung(time) | Failure::Unfinished(time)) => {
                ProbeResult::Failed(format!("no answer in {time:?}"))
            }
            Err(Failure::Refused(cause) | Failure::Crashed(cause)) => ProbeResult::Failed(cause),
        };
        if probe.failure().is_some() {
            probe.log = log.lines().take(MAX_LOG_LINES).map(String::from).collect();
        }

        let has_worked = probe.has_worked();
        self.probes.push(probe);
        has_worked
    }
}
