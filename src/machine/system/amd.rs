//! This machine's AMD GPUs and ROCm installation.

use std::fs;
use std::path::PathBuf;

use super::paste::{self, rocminfo};
use super::{hardware, libraries, tool, visibility, wsl};
use crate::base::facts::{Platform, rocm};
use crate::base::linker::{Binary, hip_versions};
use crate::base::os;
use crate::base::target::amd::Isa;
use crate::base::target::{Gpu, Vendor};
use crate::base::variables::Variables;
use crate::model::api::hip::overrides::VARIABLE as OVERRIDE;
use crate::model::{Device, Obstacle, ObstacleKind, Runtime, System};

const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology/nodes";
const CONTAINER_OPTIONS: &str = "--device /dev/kfd --device /dev/dri";

/// A GPU as the kernel's driver lists it.
struct Node {
    device: Device,
    render_node: Option<String>,
    bad_override: Option<Obstacle>,
}

pub fn detect(variables: &Variables) -> System {
    let nodes = nodes(variables);
    let mut system = System::default();
    if nodes.is_empty() && !wsl::is_here() {
        let fix = "sudo modprobe amdgpu; if the GPU is new, install a newer kernel or AMD's driver";
        if let Some(gpu) = hardware::pci_gpus(Vendor::Amd).first() {
            let obstacle = hardware::no_driver(Vendor::Amd, gpu, fix);
            system.obstacles.push(obstacle);
        }
        return system;
    }

    let mut of_kernel: Vec<Device> = nodes.iter().map(|node| node.device.clone()).collect();
    let hidden = visibility::HSA.apply(&mut of_kernel, variables);
    for (ordinal, device) in of_kernel.iter_mut().enumerate() {
        device.ordinal = Some(ordinal);
    }

    // rocminfo knows the features of each GPU, and shows that they can be opened.
    match from_rocminfo(variables) {
        Some(listed) => {
            system = listed;
            copy_overrides(&of_kernel, &mut system.devices);
            let listed = &system.devices;
            of_kernel.retain(|node| !listed.iter().any(|it| node.gpu.matches(&it.gpu)));
            system.unlisted = of_kernel;
        }
        None => {
            system.devices = of_kernel;
            system.obstacles.extend(access_obstacle(&nodes).or(hidden));
        }
    }

    system
        .obstacles
        .extend(nodes.iter().find_map(|node| node.bad_override.clone()));
    let hidden = visibility::HIP.apply(&mut system.devices, variables);
    system.obstacles.extend(hidden);

    if let Some(version) = variables.text(OVERRIDE)
        && Isa::from_override(version).is_some()
    {
        for device in &mut system.devices {
            if device.gfx_override.is_none() {
                device.gfx_override = Some(format!("{OVERRIDE}={version} is in force"));
            }
        }
    }
    if let Some(runtime) = installed_runtime(variables) {
        system.runtimes = vec![runtime];
    }
    system
}

/// Under an override rocminfo shows the posed chip, and only the kernel knows the real one.
fn copy_overrides(of_kernel: &[Device], devices: &mut [Device]) {
    if of_kernel.len() != devices.len() {
        return;
    }
    for (device, node) in devices.iter_mut().zip(of_kernel) {
        if node.real_chip.is_some() && node.gpu.matches(&device.gpu) {
            device.real_chip.clone_from(&node.real_chip);
            device.gfx_override.clone_from(&node.gfx_override);
        }
    }
}

fn access_obstacle(nodes: &[Node]) -> Option<Obstacle> {
    if nodes.is_empty() {
        return None;
    }
    let render_nodes: Vec<String> = nodes
        .iter()
        .filter_map(|node| node.render_node.clone())
        .collect();
    let obstacle =
        |files: &[String]| hardware::access_obstacle(Vendor::Amd, files, CONTAINER_OPTIONS);
    obstacle(&["/dev/kfd".into()]).or_else(|| obstacle(&render_nodes))
}

fn from_rocminfo(variables: &Variables) -> Option<System> {
    let roots = libraries::rocm_roots(variables).into_iter();
    let in_roots = roots.map(|root| root.join("bin/rocminfo"));
    let mut programs = std::iter::once(PathBuf::from("rocminfo")).chain(in_roots);
    let output = programs.find_map(|program| tool::ask(&program, &[], variables))?;
    let system = rocminfo::read(&paste::clean(&output), "rocminfo").ok()?;
    (!system.devices.is_empty()).then_some(system)
}

fn nodes(variables: &Variables) -> Vec<Node> {
    let names = hardware::names_in(&hardware::path(TOPOLOGY));
    let mut numbers: Vec<u32> = names.iter().filter_map(|name| name.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
        .into_iter()
        .filter_map(|number| node(number, variables))
        .collect()
}

/// The GPU with this number, or `None` if it is a CPU. The kernel knows nothing of overrides, so
/// they are applied here.
fn node(number: u32, variables: &Variables) -> Option<Node> {
    let path = hardware::path(&format!("{TOPOLOGY}/{number}/properties"));
    let properties = fs::read_to_string(path).ok()?;
    let property = |name| property_in(&properties, name);

    let version = u32::try_from(property("gfx_target_version ")?).ok()?;
    let real = Isa::from_kernel_version(version);
    let mut device = Device::new(Gpu::Amd(real.clone()), "KFD sysfs");
    device.shared_memory =
        property("lds_size_in_kb ").and_then(|size| u32::try_from(size.checked_mul(1024)?).ok());
    device.uuid = property("unique_id ").map(|id| format!("GPU-{id:016x}"));

    let names = [format!("{OVERRIDE}_{number}"), OVERRIDE.into()];
    let setting = names
        .iter()
        .find_map(|name| Some((name, variables.text(name)?)));
    let posed = setting.and_then(|(_, value)| Isa::from_override(value));
    let bad_override = setting.and_then(|(name, value)| override_obstacle(name, value));
    if let Some(posed) = posed.filter(|posed| *posed != real) {
        device.gfx_override = Some(rocminfo::describe_override(&device.gpu));
        device.real_chip = Some(Gpu::Amd(real));
        device.gpu = Gpu::Amd(posed);
    }

    let render_node = property("drm_render_minor ").map(|minor| format!("/dev/dri/renderD{minor}"));
    Some(Node {
        device,
        render_node,
        bad_override,
    })
}

/// The runtime takes exactly three decimal numbers, and with any other value finds no GPU.
fn override_obstacle(name: &str, value: &str) -> Option<Obstacle> {
    let mut fix = format!("unset {name}");
    let message = match Isa::from_override(value) {
        Some(posed) if posed.is_known() => return None,
        // A chip that is newer than kcheck may have such a number.
        Some(posed) if !posed.is_of_a_past_generation() => return None,
        Some(posed) => format!("{name}={value} stands for {posed}, and there is no such chip"),
        None => {
            let bare = value.trim_matches(['"', '\'', ' ', '\r']);
            let meant = Isa::from_override(bare)
                .or_else(|| Isa::from_override(&format!("{bare}.0")))
                .or_else(|| Isa::parse_gpu(bare).ok())
                .or_else(|| Isa::parse_gpu(&format!("gfx{}", bare.replace('.', ""))).ok());
            if let Some(version) = meant
                .filter(Isa::is_known)
                .and_then(|isa| isa.override_version())
            {
                fix = format!("export {name}={version}, or {fix}");
            }
            format!("{name} is '{value}', and the runtime takes only three decimal numbers")
        }
    };
    Some(Obstacle::new(
        ObstacleKind::Hidden,
        Vendor::Amd,
        message,
        fix,
    ))
}

/// The number that follows `name` on its line. Zero counts as none.
fn property_in(properties: &str, name: &str) -> Option<u64> {
    let mut values = properties
        .lines()
        .filter_map(|line| line.strip_prefix(name));
    let value = values.find_map(|value| value.trim().parse().ok())?;
    (value != 0).then_some(value)
}

pub fn installed_runtime(variables: &Variables) -> Option<Runtime> {
    let candidates = libraries::find(rocm::HIP_LIBRARIES, variables);
    let library = os::real_path(candidates.first()?).ok()?;
    let versions = hip_versions(&library, &Binary::open(&library)?, &Default::default())?;
    Some(Runtime::new(
        Platform::Rocm,
        versions,
        library.to_string_lossy(),
    ))
}
