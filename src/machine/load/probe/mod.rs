//! Starts the libraries that a program on this machine would get, and sees whether they work.
//!
//! What a runtime lists replaces what the vendor's tools and sysfs said. Those only explain a failure.

mod copies;
mod finder;
mod fixes;
mod kernels;
mod prober;

use self::finder::Finder;
use self::prober::{LibraryFile, Prober};
use super::BACKENDS;
use super::backends::Backend;
use crate::base::facts::{Platform, Version};
use crate::base::target::{Fit, Vendor};
use crate::base::variables::Variables;
use crate::machine::system::{self, libraries, nvidia};
use crate::model::{Device, Jit, Runtime, System};

struct Examination<'a> {
    variables: &'a Variables,
    finder: Finder<'a>,
    system: System,
}

/// This machine, with its probes. The workers get the variables of this process.
pub fn examine() -> System {
    let variables = &Variables::of_this_process();
    let finder = Finder::new(variables);
    let mut begun = Vec::new();
    for backend in BACKENDS {
        let libraries = finder.of_api(backend.api).into_iter();
        let begin = |it: LibraryFile| (Prober::begin(backend, it.clone()), it);
        begun.push((backend, Vec::from_iter(libraries.map(begin))));
    }

    let mut examination = Examination {
        variables,
        finder,
        system: system::detect(&Vendor::ALL, variables),
    };
    for (backend, probers) in begun {
        examination.try_api(backend, probers);
    }
    examination.finish()
}

impl Examination<'_> {
    fn has(&self, vendor: Option<Vendor>) -> bool {
        let system = &self.system;
        system.devices.iter().any(|it| it.gpu.vendor() == vendor) || system.has_obstacle(vendor)
    }

    fn try_api(&mut self, backend: &'static Backend, probers: Vec<(Prober, LibraryFile)>) {
        let vendor = backend.api.vendor;
        let mut has_listed = false;
        for (mut prober, file) in probers {
            if !prober.start() {
                prober.probes[0].fix =
                    fixes::for_start(backend, &prober.probes[0], &self.finder, self.variables);
                self.system.probes.append(&mut prober.probes);
                continue;
            }

            let runtime = self.runtime_of(backend, &prober);
            if !has_listed {
                has_listed = true;
                match vendor {
                    Some(vendor) => self.take_devices(backend, vendor, &prober, runtime.clone()),
                    None => self.add_other_gpus(&prober.devices),
                }
            }

            let jit = runtime.map(|it| it.jit).unwrap_or_default();
            let forbidden = jit.ruled_out_by(Fit::Compiled(0));
            let why_no_load = forbidden.map(|variable| format!("{variable} forbids PTX"));
            let compilers = self.finder.compilers(vendor, &file);
            prober.try_gpus(&compilers, why_no_load.as_deref());
            if vendor == Some(Vendor::Nvidia) {
                for library in self.finder.cuda_runtimes() {
                    prober.try_cuda_runtime(&library);
                }
            }
            self.system.probes.append(&mut prober.probes);
        }
    }

    fn runtime_of(&self, backend: &Backend, prober: &Prober) -> Option<Runtime> {
        // Level Zero gives the version of its API, and not that of the driver.
        let platform = backend.api.platform.filter(|&it| it != Platform::Intel)?;
        let version = Version::parse_release(prober.version()?)?;
        let mut runtime =
            Runtime::of_release(platform, version, prober.library().to_string_lossy());
        runtime.jit = Jit::of(&runtime, self.variables);
        Some(runtime)
    }

    /// A runtime that lists GPUs has no obstacle. Only the kernel knows a chip behind an override.
    fn take_devices(
        &mut self,
        backend: &Backend,
        vendor: Vendor,
        prober: &Prober,
        runtime: Option<Runtime>,
    ) {
        let system = &mut self.system;
        let is_its = |device: &mut Device| device.gpu.vendor() == Some(vendor);
        let mut expected = Vec::from_iter(system.devices.extract_if(.., is_its));
        for device in &prober.devices {
            let position = expected.iter().position(|it| it.gpu.matches(&device.gpu));
            let known = position.map(|position| expected.remove(position));
            system.devices.push(Device {
                gpu: device.gpu.clone(),
                name: device.name.clone(),
                source: device.source.clone(),
                ordinal: device.ordinal,
                ..known.unwrap_or_else(|| device.clone())
            });
        }
        system.unlisted.append(&mut expected);
        system.obstacles.retain(|it| it.vendor != vendor);

        if let Some(runtime) = runtime {
            system.runtimes.retain(|it| it.platform != runtime.platform);
            system.runtimes.push(runtime);
        }
        if system.installed.iter().all(|it| it.api != backend.api.name) {
            system
                .installed
                .extend(libraries::installed(backend.api, self.variables));
        }
    }

    /// Adds the GPUs that only OpenCL or Vulkan drives. Their numbers select none of them.
    fn add_other_gpus(&mut self, devices: &[Device]) {
        let is_new = |device: &&Device| !self.has(device.gpu.vendor());
        for device in Vec::from_iter(devices.iter().filter(is_new)) {
            self.system.devices.push(Device {
                ordinal: None,
                ..device.clone()
            });
        }
    }

    fn finish(mut self) -> System {
        if self.system.shows_no_gpu() {
            system::detect_vulkan(&mut self.system, self.variables);
        }

        // nvidia-smi works without libcuda, as in a container that was given only the tools.
        let is_nvidias = |device: &Device| device.gpu.vendor() == Some(Vendor::Nvidia);
        let has_obstacle = self.system.has_obstacle(Some(Vendor::Nvidia));
        if self.system.devices.iter().any(is_nvidias) && !has_obstacle {
            let missing = nvidia::driver::missing_library(self.variables);
            self.system.obstacles.extend(missing);
        }

        // A library for GPUs that the machine does not have is no fault.
        if !self.system.shows_no_gpu() {
            let mut probes = std::mem::take(&mut self.system.probes);
            probes.retain(|it| {
                it.has_worked() || it.device.is_some() || it.vendor.is_some() && self.has(it.vendor)
            });
            self.system.probes = probes;
        }
        copies::ask_versions(&mut self.system.installed);
        for probe in &mut self.system.probes {
            fixes::finish(probe, &self.system.devices, self.variables);
        }
        self.system
    }
}
