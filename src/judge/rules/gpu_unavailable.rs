use super::{Context, Results, Rule, probes};
use crate::base::facts::dlls;
use crate::base::target::Vendor;
use crate::model::api;
use crate::model::{Case, Device, Effect, Finding, Level, Obstacle, ObstacleKind, System};

pub const RULE: Rule = Rule {
    id: "gpu-unavailable",
    level: Level::Error,
    cases: &[
        &NO_GPU,
        &NO_DRIVER,
        &NO_RUNTIME,
        &NO_DEVICE_FILE,
        &NO_ACCESS,
        &HIDDEN,
        &DRIVER_MISMATCH,
        &super::program_failed::START_FAILED,
        &probes::RUNTIME_FAILS,
        &probes::JIT_RESTRICTED,
    ],
    summary: "No GPU can be opened",
    levels: "Error in `doctor` and `run`. Other commands give a warning, and only if the machine \
        has a GPU and you named none. It is also only a warning if another vendor's graphics card works or, \
        for a library that `doctor` has tried, if programs get another copy that works. A variable that \
        forbids or forces a JIT is a warning.",
    cause: "No driver runs; the user is not in the group that owns the device files; a container \
        was started without them; a variable such as HIP_VISIBLE_DEVICES hides every GPU; \
        HSA_OVERRIDE_GFX_VERSION is malformed; programs find a libcuda that is not the driver's own; \
        or NVIDIA's driver was upgraded and the machine not restarted.",
    symptom: "\"no ROCm-capable device is detected\", \"no CUDA-capable device is detected\", or a \
        program that runs on the CPU.",
    fix: "The finding has the command that removes the obstacle.",
    command: "kcheck doctor",
    check,
};

const fn case(id: &'static str) -> Case {
    Case::new(id, Level::Error, Effect::Fails).never_in_baseline()
}

const NO_GPU: Case = case("no-gpu");
const NO_DRIVER: Case = case("no-driver");
const NO_RUNTIME: Case = case("no-runtime");
const NO_DEVICE_FILE: Case = case("no-device-file");
const NO_ACCESS: Case = case("no-access");
const HIDDEN: Case = case("hidden");
const DRIVER_MISMATCH: Case = case("driver-mismatch");

fn check(context: &Context, results: &mut Results) {
    check_obstacles(context, results);

    let system = context.system;
    if context.question.is_about_files() {
        return;
    }
    if system.shows_no_gpu() {
        let message = "this machine shows no GPU";
        let fix = "in a virtual machine or a container, pass a GPU through; to judge code for \
            another machine, use 'kcheck check --gpu'";
        let mut finding = Finding::new(&NO_GPU, message).fix(fix);
        finding
            .details
            .extend(system.probes.iter().filter_map(|probe| probe.fix.clone()));
        results.add(finding);
    }
    if context.question.is_about_machine() {
        probes::check_runtimes(context, results);
    }
    if context.inventory.programs.list.is_empty() {
        for device in context.devices.iter().filter(|device| device.is_detected) {
            results.extend(absent_runtime(system, device));
        }
    }
}

fn check_obstacles(context: &Context, results: &mut Results) {
    let system = context.system;
    let vendors_with_code = context.inventory.vendors();
    let has_working_gpu = context
        .devices
        .iter()
        .any(|device| !system.has_obstacle(device.gpu.vendor()));

    for obstacle in &system.obstacles {
        let is_needed = vendors_with_code.contains(&obstacle.vendor);
        if !is_needed && !vendors_with_code.is_empty() && has_working_gpu {
            continue;
        }
        let has_substitute = if context.question.is_about_machine() {
            probes::has_another_gpu(system, obstacle.vendor)
        } else {
            has_working_gpu
        };
        let level = if !context.question.is_about_files() && (is_needed || !has_substitute) {
            Level::Error
        } else {
            Level::Warning
        };
        let mut finding = finding(obstacle).with_level(level);
        finding
            .log
            .extend(probes::symptom_of_obstacle(system, obstacle.vendor));
        results.add(finding);
    }
}

fn finding(obstacle: &Obstacle) -> Finding {
    let case = match obstacle.kind {
        ObstacleKind::NoDriver => &NO_DRIVER,
        ObstacleKind::NoRuntime => &NO_RUNTIME,
        ObstacleKind::NoDeviceFile => &NO_DEVICE_FILE,
        ObstacleKind::NoAccess => &NO_ACCESS,
        ObstacleKind::Hidden => &HIDDEN,
        ObstacleKind::DriverMismatch => &DRIVER_MISMATCH,
    };
    Finding::new(case, &obstacle.message)
        .seen("as a program that finds no GPU")
        .fix(&obstacle.fix)
}

/// A wheel may bring its own runtime, so the lack of one on the machine is only a note.
fn absent_runtime(system: &System, device: &Device) -> Option<Finding> {
    let api = api::for_gpu(&device.gpu);
    let mut installed = system.installed.iter();
    let is_pythons = system.probes.iter().any(|probe| probe.name == api.name);
    let has_an_obstacle = api.vendor == Some(Vendor::Nvidia) && system.has_obstacle(api.vendor);
    if installed.any(|library| library.api == api.name)
        || is_pythons
        || has_an_obstacle
        || api.name == api::opencl::API.name
    {
        return None;
    }

    let message = format!(
        "{} is not installed, so only programs that bring their own can use {device}",
        dlls::local_name(api.library_names[0])
    );
    let finding = Finding::new(&NO_RUNTIME, message).with_level(Level::Note);
    Some(finding.on(device))
}
