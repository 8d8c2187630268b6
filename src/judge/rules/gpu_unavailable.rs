use super::{Context, Results, Rule};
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
    ],
    summary: "No GPU can be opened",
    levels: "Error in `doctor` and `run`. Other commands give a warning, and only if the machine \
        has a GPU and you named none. It is also only a warning if another vendor's GPU works.",
    cause: "No driver runs; the user is not in the group that owns the device files; a container \
        was started without them; a variable such as HIP_VISIBLE_DEVICES hides every GPU; or \
        NVIDIA's driver was upgraded and the machine not restarted.",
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
    if system.devices.is_empty() && system.obstacles.is_empty() {
        let message = "this machine shows no AMD, NVIDIA or Intel GPU";
        let fix = "in a virtual machine or a container, pass a GPU through; to judge code for \
            another machine, use 'kcheck check --gpu'";
        results.add(Finding::new(&NO_GPU, message).fix(fix));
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
        .any(|device| !is_blocked(system, device));

    for obstacle in &system.obstacles {
        let is_needed = vendors_with_code.contains(&obstacle.vendor);
        if !is_needed && !vendors_with_code.is_empty() && has_working_gpu {
            continue;
        }
        let level = if !context.question.is_about_files() && (is_needed || !has_working_gpu) {
            Level::Error
        } else {
            Level::Warning
        };
        results.add(finding(obstacle).with_level(level));
    }
}

fn is_blocked(system: &System, device: &Device) -> bool {
    let mut obstacles = system.obstacles.iter();
    obstacles.any(|obstacle| Some(obstacle.vendor) == device.gpu.vendor())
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
    if installed.any(|library| library.api == api.name) {
        return None;
    }

    let message = format!(
        "{} is not installed, so only programs that bring their own can use {device}",
        api.library_names[0]
    );
    let finding = Finding::new(&NO_RUNTIME, message).with_level(Level::Note);
    Some(finding.on(device))
}
