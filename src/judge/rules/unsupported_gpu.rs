use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::base::target::{Gpu, known};
use crate::model::api::{self, hip::overrides};
use crate::model::{Case, Device, Effect, Finding, Level, Remedy, Runtime};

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
    if context.question.is_about_machine() {
        check_machine(context, results);
    }

    // The fault is the runtime's, so one finding serves all the packages that meet it.
    let mut told = HashSet::default();
    for (place, vendor) in context.inventory.vendors_by_package() {
        for device in context.devices_for(place) {
            if device.gpu.vendor() == Some(vendor)
                && let Some(runtime) = context.runtime_of_gpu(place, &device.gpu)
                && is_unknown(&device.gpu, &runtime)
                && told.insert(&device.gpu)
            {
                results.add(finding(device, &runtime));
            }
        }
    }
}

fn check_machine(context: &Context, results: &mut Results) {
    let judge = |device: &Device| {
        let runtime = context
            .system
            .runtime(api::for_gpu(&device.gpu).platform?)?;
        is_unknown(&device.gpu, runtime).then(|| finding(device, runtime))
    };
    results.extend(context.devices.iter().copied().filter_map(judge));

    // No program sees these, so they matter only where the machine itself is judged.
    for mut finding in context.system.unlisted.iter().filter_map(judge) {
        finding.gpu = None;
        results.add(
            finding
                .with_level(Level::Warning)
                .seen("as a GPU that no program lists"),
        );
    }
}

pub(super) fn is_unknown(gpu: &Gpu, runtime: &Runtime) -> bool {
    let known_by = (api::for_gpu(gpu).releases_that_know)(gpu);
    runtime.versions.is_within(&known_by) == Some(false)
}

fn finding(device: &Device, runtime: &Runtime) -> Finding {
    let known_by = (api::for_gpu(&device.gpu).releases_that_know)(&device.gpu);

    let others = known::all().into_iter().map(|known| known.gpu);
    let candidates = others.filter(|gpu| !is_unknown(gpu, runtime));
    let stopgap = overrides::best_setting(&device.gpu, candidates);

    let message = format!("{runtime} does not know {device}");
    let mut finding = Finding::new(&UNKNOWN_TO_RUNTIME, message)
        .on(device)
        .seen("as \"no ROCm-capable device is detected\"")
        .fix(Remedy::upgrade(runtime.platform, Some(known_by)));
    finding.fix.extend(stopgap.map(Remedy::Stopgap));
    finding
}
