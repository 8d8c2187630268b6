//! What a log tells of the machine and of the build.

use super::log::Log;
use super::search::Hit;
use crate::base::facts::errors::Family;
use crate::base::facts::projects::{self, Host, Project};
use crate::base::facts::{Platform, Versions, cuda, runtime_files};
use crate::base::target::amd::Isa;
use crate::base::target::{Gpu, Target, Vendor, nvidia};
use crate::machine::system::paste;
use crate::model::System;

/// The extensions of libraries and code objects.
const CODE_EXTENSIONS: [&str; 7] = [".so", ".hsaco", ".co", ".cubin", ".fatbin", ".spv", ".ptx"];
/// What a log has, in lower case, only if it is from Windows.
const SIGNS_OF_WINDOWS: [&str; 6] = [
    "winerror",
    ".dll",
    ".exe",
    "c:\\",
    "d:\\",
    "os: microsoft windows",
];

#[derive(Default)]
pub struct Facts {
    /// The user's GPUs. If an error names some, only those.
    pub gpus: Vec<Gpu>,
    /// The targets that it says the build has.
    pub built: Vec<Target>,
    /// The library or code object that an error is about.
    pub file: Option<String>,
    /// The releases of CUDA that NVIDIA's driver supports, and of ROCm.
    pub runtimes: Vec<(Platform, Versions)>,
    pub host: Host,
    /// The framework that the error is from.
    pub project: Option<&'static Project>,
    /// Which build of PyTorch is installed, such as `cu126`.
    pub torch_build: Option<String>,
    /// `HSA_OVERRIDE_GFX_VERSION` is set.
    pub has_override: bool,
}

impl Facts {
    /// `machine` is where the program ran, if that is known. Otherwise the log has to tell.
    pub(super) fn gather(raw: &str, log: &Log, hits: &[Hit], machine: Option<&System>) -> Self {
        let mut facts = Self {
            host: host_of(log),
            project: projects::named_in(&log.lower),
            file: hits.iter().find_map(|hit| file_near(log, hit)),
            ..Self::default()
        };
        for (name, span) in hits.iter().flat_map(|hit| &hit.captures) {
            facts.take(name, &log.lower[span.clone()]);
        }

        if let Some(system) = machine {
            facts.add_machine(system);
        } else if hits.iter().any(|hit| !hit.error.causes.is_empty())
            && let Ok(paste) = paste::read(raw)
        {
            facts.add_machine(&paste.system);
            if facts.built.is_empty() {
                let names = paste.built_for.iter().map(Gpu::processor);
                facts.built.extend(names.flat_map(|name| targets_in(&name)));
            }
        }
        facts.built.sort();
        facts.built.dedup();
        facts
    }

    fn take(&mut self, name: &str, value: &str) {
        match name {
            "gpu" => self.add_gpu(gpu_in(value)),
            "built" => self.built.extend(targets_in(value)),
            "driver" => {
                if let Ok(number) = value.parse() {
                    let versions = Versions::release_of(cuda::version_of_number(number));
                    self.runtimes.push((Platform::Cuda, versions));
                }
            }
            "override" => self.has_override |= Isa::from_override(value).is_some(),
            "torch" if self.torch_build.is_none() => {
                self.torch_build = value.split_once('+').map(|(_, build)| {
                    build
                        .split('-')
                        .next()
                        .unwrap_or(build)
                        .trim_end_matches('.')
                        .into()
                });
            }
            _ => {}
        }
    }

    fn add_gpu(&mut self, gpu: Option<Gpu>) {
        let is_new = |gpu: &Gpu| !self.gpus.iter().any(|known| known.matches(gpu));
        let new = gpu.filter(is_new);
        self.gpus.extend(new);
    }

    fn add_machine(&mut self, system: &System) {
        if self.gpus.is_empty() {
            for device in &system.devices {
                self.add_gpu(Some(device.gpu.clone()));
            }
        }
        let mut devices = system.devices.iter();
        self.has_override |= devices.any(|device| device.gfx_override.is_some());
        let runtimes = system.runtimes.iter();
        self.runtimes
            .extend(runtimes.map(|it| (it.platform, it.versions)));
    }

    pub fn runtime(&self, platform: Platform) -> Option<Versions> {
        let mut runtimes = self.runtimes.iter();
        runtimes.find_map(|&(own, versions)| (own == platform).then_some(versions))
    }

    /// Whose GPU the error at `hit` is about.
    pub(super) fn vendor_at(&self, log: &Log, hit: &Hit) -> Option<Vendor> {
        let line = log.around(&hit.span);
        // Programs that were ported to HIP still say "CUDA", so that word proves the least.
        if log.mentions(line.clone(), Family::Hip) {
            return Some(Vendor::Amd);
        }
        let has = |vendor| self.gpus.iter().any(|gpu| gpu.vendor() == Some(vendor));
        if has(Vendor::Amd) && !has(Vendor::Nvidia) {
            return Some(Vendor::Amd);
        }
        if has(Vendor::Nvidia) || log.mentions(line.clone(), Family::Cuda) {
            return Some(Vendor::Nvidia);
        }
        (has(Vendor::Intel) || log.mentions(line, Family::LevelZero)).then_some(Vendor::Intel)
    }
}

fn host_of(log: &Log) -> Host {
    if SIGNS_OF_WINDOWS.iter().any(|sign| log.lower.contains(sign)) {
        Host::Windows
    } else if log.lower.contains("aarch64") {
        Host::LinuxArm
    } else {
        Host::Linux
    }
}

/// Reads `sm_120`, `12.0` or `amdgcn-amd-amdhsa--gfx90a:xnack-`.
fn gpu_in(text: &str) -> Option<Gpu> {
    let word = text.split(' ').next()?.trim_end_matches('.');
    match word.find("gfx") {
        Some(start) => Isa::parse_gpu(&word[start..]).ok().map(Gpu::Amd),
        None => nvidia::parse_gpu(word).map(Gpu::Nvidia),
    }
}

fn targets_in(list: &str) -> Vec<Target> {
    let mut targets = Vec::new();
    for word in list.split([' ', ',', ';', '\'', '"', '[', ']']) {
        let word = word.trim_end_matches('.');
        if let Some(start) = word.find("gfx") {
            targets.push(Target::amd(&word[start..]));
        } else if let Some(isa) = nvidia::Isa::parse(word) {
            targets.push(Target::Nvidia(isa));
        } else if word.contains('.') {
            targets
                .extend(nvidia::parse_gpu(word).map(|sm| Target::Nvidia(nvidia::Isa::cubin(sm))));
        }
    }
    targets
}

/// The path of a library or code object in the line of an error, unless it is a runtime's.
fn file_near(log: &Log, hit: &Hit) -> Option<String> {
    if hit.error.causes.is_empty() {
        return None;
    }
    let line = &log.text[log.around(&hit.span)];
    let mut words = line.split(|c: char| " '\"`,:()[]".contains(c));
    words.find(|word| is_path_of_code(word)).map(String::from)
}

fn is_path_of_code(word: &str) -> bool {
    let Some((_, name)) = word.rsplit_once('/') else {
        return false;
    };
    let has =
        |extension: &&str| name.ends_with(extension) || name.contains(&format!("{extension}."));
    // A command would take a path that starts with a dash for an option.
    !word.starts_with('-')
        && CODE_EXTENSIONS.iter().any(has)
        && !runtime_files::is_runtime_part(name)
}
