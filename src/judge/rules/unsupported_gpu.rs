use super::{Context, Results, Rule};
use crate::base::target::{Gpu, known};
use crate::model::api::{self, hip::overrides};
use crate::model::{Case, Device, Effect, Finding, Level, Runtime};

pub const RULE: Rule = Rule {
    id: "unsupported-gpu",
    level: Level::Error,
    cases: &[&UNKNOWN_TO_RUNTIME],
    summary: "The runtime does not know the GPU",
    levels: "Error. In `doctor`, a warning if the runtime lists another GPU of the machine.",
    cause: "The GPU is newer than this release of ROCm, so the runtime does not list it, even if \
        the program has code for it. `docs/runtimes.md` has the first release for each GPU.",
    symptom: "\"no ROCm-capable device is detected\", or a program that sees no GPU and runs on \
        the CPU.",
    fix: "Upgrade ROCm, or install a build of the program that brings a newer one.",
    command: "kcheck doctor",
    check,
};

const UNKNOWN_TO_RUNTIME: Case = Case::new("unknown-to-runtime", Level::Error, Effect::Fails);

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let vendors_with_code = inventory.vendors();
    for device in &context.devices {
        // With no inputs, it is the machine that is judged.
        let vendor = device.gpu.vendor();
        let has_code = vendor.is_some_and(|vendor| vendors_with_code.contains(&vendor));
        if (has_code || inventory.nodes.is_empty())
            && let Some(runtime) = context.runtime_for(&device.gpu)
            && is_unknown(&device.gpu, runtime)
        {
            results.add(finding(device, runtime));
        }
    }

    // No program sees these, so they matter only where the machine itself is judged.
    if inventory.nodes.is_empty() && inventory.programs.execution.is_none() {
        for device in &context.system.unlisted {
            if let Some(runtime) = context.runtime_for(&device.gpu)
                && is_unknown(&device.gpu, runtime)
            {
                let mut finding = finding(device, runtime).with_level(Level::Warning);
                finding.gpu = None;
                results.add(finding.seen("as a GPU that no program lists"));
            }
        }
    }
}

fn is_unknown(gpu: &Gpu, runtime: &Runtime) -> bool {
    let known_by = (api::for_gpu(gpu).releases_that_know)(gpu);
    runtime.versions.is_within(&known_by) == Some(false)
}

fn finding(device: &Device, runtime: &Runtime) -> Finding {
    let known_by = (api::for_gpu(&device.gpu).releases_that_know)(&device.gpu);
    let mut fix = format!("use {}", runtime.platform.describe(known_by));

    let others = known::all().into_iter().map(|known| known.gpu);
    let candidates = others.filter(|gpu| !is_unknown(gpu, runtime));
    if let Some(setting) = overrides::best_setting(&device.gpu, candidates) {
        fix += &format!("; until then {setting} may work");
    }

    let message = format!("{runtime} does not know {device}");
    Finding::new(&UNKNOWN_TO_RUNTIME, message)
        .on(device)
        .seen("as \"no ROCm-capable device is detected\"")
        .fix(fix)
}
