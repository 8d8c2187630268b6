//! What is wrong with NVIDIA's driver: its kernel module, its device files or its library.

use std::fs;
use std::path::{Path, PathBuf};

use super::gpus;
use crate::base::facts::cuda::{self, Branches};
use crate::base::facts::dlls;
use crate::base::linker::Binary;
use crate::base::target::{Gpu, Vendor, product};
use crate::base::variables::Variables;
use crate::base::wording::search_first;
use crate::machine::system::hardware::{self, PciGpu};
use crate::machine::system::{libraries, wsl};
use crate::model::{Obstacle, ObstacleKind};

const CONTAINER_OPTIONS: &str = "--gpus all";
const JETSON_CONTAINER_OPTIONS: &str = "--runtime nvidia";
/// A Jetson has one of these, by its release of JetPack.
const JETSON_DEVICES: [&str; 4] = [
    "/dev/nvhost-gpu",
    "/dev/nvgpu/igpu0/ctrl",
    "/dev/nvhost-ctrl-gpu",
    "/dev/nvidiactl",
];

pub fn kernel_module_version() -> Option<String> {
    let text = fs::read_to_string(hardware::path("/proc/driver/nvidia/version")).ok()?;
    let mut words = text.split_whitespace();
    words
        .find(|word| cuda::releases_of_driver(word).is_some())
        .map(String::from)
}

/// `None` if there is no sign of an NVIDIA GPU, or of a fault. That nvidia-smi works shows that the
/// module does, and says nothing of libcuda.
pub fn obstacle(module: Option<&str>, tool_works: bool, variables: &Variables) -> Option<Obstacle> {
    if gpus::tegra().is_some() {
        let files = JETSON_DEVICES.map(String::from);
        return hardware::access_obstacle(Vendor::Nvidia, &files, JETSON_CONTAINER_OPTIONS);
    }
    if tool_works {
        return wrong_library(module, tool_works, variables);
    }

    let Some(module) = module else {
        return no_module();
    };
    let control = ["/dev/nvidiactl".into()];
    unsuited_branch(module)
        .or_else(|| hardware::access_obstacle(Vendor::Nvidia, &control, CONTAINER_OPTIONS))
        .or_else(|| missing_library(variables))
        .or_else(|| wrong_library(Some(module), tool_works, variables))
}

fn branches_of(gpu: &PciGpu) -> Option<&'static Branches> {
    match product::by_pci_id(Vendor::Nvidia, gpu.device_id)? {
        Gpu::Nvidia(sm) => cuda::branches_of(sm),
        _ => None,
    }
}

fn no_module() -> Option<Obstacle> {
    let gpus = hardware::pci_gpus(Vendor::Nvidia);
    let gpu = gpus.first()?;
    let branches = branches_of(gpu).map_or(String::new(), |branches| format!(" {branches}"));
    let fix = format!(
        "sudo modprobe nvidia; if that fails, install NVIDIA's driver{branches} and reboot"
    );
    Some(hardware::no_driver(Vendor::Nvidia, gpu, &fix))
}

/// The obstacle, if this branch of the driver runs none of the GPUs on the bus.
fn unsuited_branch(module: &str) -> Option<Obstacle> {
    let running = cuda::releases_of_driver(module)?;
    let mut unsuited = None;
    for gpu in hardware::pci_gpus(Vendor::Nvidia) {
        let branches = branches_of(&gpu)?;
        if running.is_within(&branches.releases()) != Some(false) {
            return None;
        }
        unsuited = Some(branches);
    }

    let branches = unsuited?;
    Some(Obstacle::new(
        ObstacleKind::NoDriver,
        Vendor::Nvidia,
        format!(
            "NVIDIA's driver {module} does not run an sm_{}",
            branches.sm
        ),
        format!("install NVIDIA's driver {branches}, and reboot"),
    ))
}

pub fn missing_library(variables: &Variables) -> Option<Obstacle> {
    if !libraries::find(cuda::DRIVER_LIBRARIES, variables).is_empty() {
        return None;
    }

    let name = dlls::local_name(cuda::DRIVER_LIBRARIES[0]);
    let module = kernel_module_version().map_or(String::new(), |module| format!(" {module}"));
    let fix = if cfg!(windows) {
        "install NVIDIA's display driver again".into()
    } else if wsl::is_here() {
        put_first(Path::new(wsl::LIBRARIES))
    } else if gpus::tegra().is_some() {
        format!(
            "install JetPack's nvidia-l4t-cuda, or start the container with {JETSON_CONTAINER_OPTIONS}"
        )
    } else {
        format!(
            "install the driver's libraries, or start the container with {CONTAINER_OPTIONS} \
             -e NVIDIA_DRIVER_CAPABILITIES=compute,utility"
        )
    };
    let message = format!("NVIDIA's driver{module} runs, but its library {name} is not installed");
    Some(Obstacle::new(
        ObstacleKind::NoRuntime,
        Vendor::Nvidia,
        message,
        fix,
    ))
}

/// The obstacle, if the libcuda that a program gets is sure to fail.
fn wrong_library(
    module: Option<&str>,
    tool_works: bool,
    variables: &Variables,
) -> Option<Obstacle> {
    let found = libraries::find(cuda::DRIVER_LIBRARIES, variables);
    let (first, others) = found.split_first()?;
    let shown = first.canonicalize().ok()?.display().to_string();

    let folder = first.parent()?;
    let mut fix = if libraries::search_path(variables).contains(&folder.into()) {
        format!("take {} out of LD_LIBRARY_PATH", folder.display())
    } else {
        format!("remove {shown}, so that programs get the driver's own library")
    };
    let message = if libraries::is_damaged(first) {
        format!("{shown} is empty or damaged, and programs find it first")
    } else if libraries::is_stub(first) || is_copy_of_stub(first) {
        format!("{shown} is the toolkit's stub, and programs find it first")
    } else {
        let (module, version) = (module?, version_of(first)?);
        // The library for forward compatibility is meant to be newer than the module.
        let is_compat = shown.contains("/compat");
        let is_newer = numbers(&version) > numbers(module);
        if version == module || (is_newer && (is_compat || tool_works)) {
            return None;
        }
        if is_newer {
            fix = "sudo reboot, which loads the driver that an upgrade has installed".into();
        }
        format!("the kernel runs NVIDIA's driver {module}, and {shown} is of {version}")
    };

    let is_right = |path: &&PathBuf| module.is_some() && version_of(path).as_deref() == module;
    if let Some(right) = others.iter().find(is_right) {
        fix = put_first(right.parent()?);
    }
    Some(Obstacle::new(
        ObstacleKind::DriverMismatch,
        Vendor::Nvidia,
        message,
        fix,
    ))
}

/// The stub links no library at all, where a real driver needs at least libc.
fn is_copy_of_stub(library: &Path) -> bool {
    let links_nothing = Binary::open(library).is_some_and(|it| it.needed.is_empty());
    links_nothing && version_of(library).is_none()
}

/// The command that has programs look in `folder` before any other.
pub fn put_first(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    if cfg!(windows) {
        // No variable comes before System32.
        return format!("copy the DLLs of {} beside the program", folder.display());
    }
    search_first(folder.display())
}

/// The library's real name has the driver's version, as in `libcuda.so.550.144.03`.
pub fn version_of(library: &Path) -> Option<String> {
    let real = library.canonicalize().ok()?;
    let (_, version) = real.to_str()?.rsplit_once(".so.")?;
    cuda::releases_of_driver(version).map(|_| version.into())
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').flat_map(str::parse).collect()
}

/// What may be behind a libcuda that does not start, though nothing above shows a fault.
pub fn likely_fix(library: &Path) -> Option<String> {
    let exists = |path| hardware::path(path).exists();
    if wsl::is_here() && !library.starts_with("/usr/lib/wsl") {
        return Some(put_first(Path::new(wsl::LIBRARIES)));
    }
    if library.to_string_lossy().contains("/compat") {
        let folder = library.parent()?.display();
        return Some(format!(
            "take {folder} out of LD_LIBRARY_PATH and ld.so.conf.d; it serves only data centre GPUs, on some drivers"
        ));
    }
    if exists("/dev/nvidiactl") && !exists("/dev/nvidia-uvm") {
        return Some(
            "sudo nvidia-modprobe -u -c=0, on the host, which makes /dev/nvidia-uvm".into(),
        );
    }
    let switches = hardware::names_in(&hardware::path("/proc/driver/nvidia-nvswitch/devices"));
    (!switches.is_empty()).then(|| "sudo systemctl start nvidia-fabricmanager, on the host".into())
}
