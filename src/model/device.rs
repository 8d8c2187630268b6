//! The GPUs and runtimes that a check assumes.

use std::fmt;
use std::path::PathBuf;

use super::{Probe, Runtime, VulkanDevice};
use crate::base::facts::{Platform, Version};
use crate::base::target::{Gpu, Vendor};

/// One GPU, with what is known of it beyond its instruction set.
#[derive(Debug, Clone, PartialEq)]
pub struct Device {
    /// What the runtime takes it for, and so the code that it gets.
    pub gpu: Gpu,
    /// The chip that it really is, if an override is known to make it pose as `gpu`.
    pub real_chip: Option<Gpu>,
    /// The name under which it is sold.
    pub name: Option<String>,
    /// The version of its display driver, which Windows tells.
    pub driver: Option<String>,
    /// Where the knowledge came from.
    pub source: String,
    /// It was found on this machine, and not asked for by the user.
    pub is_detected: bool,
    /// The number by which a variable such as `HIP_VISIBLE_DEVICES` selects it. Only the GPUs of
    /// one real machine have one; those that a gate lists do not.
    pub ordinal: Option<usize>,
    /// The UUID only serves to match the variables that hide GPUs. It is never shown.
    pub uuid: Option<String>,
    /// The shared memory of one workgroup, if the driver reports it.
    pub shared_memory: Option<u32>,
    /// Says how the GPU is made to pose as another, if it is.
    pub gfx_override: Option<String>,
    /// What its Vulkan driver says of it, if that was asked.
    pub vulkan: Option<Box<VulkanDevice>>,
}

/// The GPUs and runtimes of a machine, which may be this one, a pasted one or an imagined one.
#[derive(Debug, Clone, Default)]
pub struct System {
    /// The GPUs of a real machine are in the order in which its runtime lists them.
    pub devices: Vec<Device>,
    /// At most one for each platform.
    pub runtimes: Vec<Runtime>,
    /// The runtimes' libraries on this machine, if the GPUs are its own.
    pub installed: Vec<InstalledRuntime>,
    /// What keeps programs from this machine's GPUs.
    pub obstacles: Vec<Obstacle>,
    /// The GPUs that the kernel's driver lists and the runtime leaves out.
    pub unlisted: Vec<Device>,
    /// What this machine's libraries did when they were started, if they were.
    pub probes: Vec<Probe>,
}

/// A runtime's library that a program on this machine could get.
#[derive(Debug, Clone)]
pub struct InstalledRuntime {
    pub api: &'static str,
    /// With all links resolved.
    pub path: PathBuf,
    pub soname: Option<String>,
    /// The library of the same soname that is found before it, if there is one.
    pub hidden_by: Option<PathBuf>,
    /// As the library gives it, if it was asked.
    pub version: Option<Version>,
}

/// Why no program can open the GPUs of one vendor.
#[derive(Debug, Clone)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub vendor: Vendor,
    pub message: String,
    /// A command that can be pasted, where there is one.
    pub fix: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ObstacleKind {
    NoDriver,
    NoRuntime,
    /// The driver runs, and its device files are not in this container.
    NoDeviceFile,
    NoAccess,
    /// A variable hides every GPU, or has a value with which the runtime finds none.
    Hidden,
    /// The library that a program gets is not the one of the kernel's driver.
    DriverMismatch,
}

impl Obstacle {
    pub fn new(kind: ObstacleKind, vendor: Vendor, message: String, fix: String) -> Self {
        Self {
            kind,
            vendor,
            message,
            fix,
        }
    }
}

impl Device {
    pub fn new(gpu: Gpu, source: impl Into<String>) -> Self {
        Self {
            gpu,
            real_chip: None,
            name: None,
            driver: None,
            source: source.into(),
            is_detected: false,
            ordinal: None,
            uuid: None,
            shared_memory: None,
            gfx_override: None,
            vulkan: None,
        }
    }

    /// The device that a Vulkan driver describes.
    pub fn of_vulkan(vulkan: VulkanDevice, source: &str) -> Self {
        let gpu = vulkan.gpu();
        Self {
            name: gpu.vendor().map(|_| vulkan.name.clone()),
            vulkan: Some(Box::new(vulkan)),
            ..Self::new(gpu, source)
        }
    }
}

impl System {
    /// Adds a device. One that Vulkan lists is joined to the same GPU from another source.
    pub fn add_device(&mut self, device: Device) {
        let mut is_known = false;
        if device.vulkan.is_some() {
            for known in &mut self.devices {
                if known.gpu.matches(&device.gpu) {
                    known.vulkan = known.vulkan.take().or(device.vulkan.clone());
                    is_known = true;
                }
            }
        }
        if !is_known {
            self.devices.push(device);
        }
    }

    /// Whether there is no sign of a GPU, not even of one that cannot be used.
    pub fn shows_no_gpu(&self) -> bool {
        self.devices.is_empty() && self.obstacles.is_empty()
    }

    pub fn has_obstacle(&self, vendor: Option<Vendor>) -> bool {
        self.obstacles.iter().any(|it| Some(it.vendor) == vendor)
    }

    /// The first device of each kind.
    pub fn distinct_devices(&self) -> Vec<&Device> {
        let mut seen = foldhash::HashSet::default();
        self.devices
            .iter()
            .filter(|device| seen.insert(&device.gpu))
            .collect()
    }

    pub fn runtime(&self, platform: Platform) -> Option<&Runtime> {
        self.runtimes
            .iter()
            .find(|runtime| runtime.platform == platform)
    }

    /// Adds `runtime` unless its platform's version is known already.
    pub fn offer(&mut self, runtime: Runtime) {
        if self.runtime(runtime.platform).is_none() {
            self.runtimes.push(runtime);
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.name {
            Some(name) => write!(out, "{} ({name})", self.gpu),
            None => self.gpu.fmt(out),
        }
    }
}
