use super::{Context, Results, Rule};
use crate::base::target::{Gpu, Target};
use crate::model::api::hip::overrides::{self, Flaw, VARIABLE};
use crate::model::{Case, Device, Effect, Finding, Level};

pub const RULE: Rule = Rule {
    id: "bad-override",
    level: Level::Error,
    cases: &[&OTHER_FAMILY, &LESSER_CHIP],
    summary: "HSA_OVERRIDE_GFX_VERSION makes a GPU pose as one whose code it cannot run",
    levels: "Error if the GPU poses as a chip of another family. A warning if it poses as a chip \
        of its own family that has more registers or instructions, since only the kernels that use \
        those fail.",
    cause: "The variable makes the runtime load another chip's code, and nothing then checks that \
        the real chip can run it. The value was often copied from a guide for another GPU.",
    symptom: "The code loads, and then gives a memory access fault, an illegal instruction, wrong \
        results or a hang of the whole machine.",
    fix: "Unset the variable, or set it to the chip that the finding names.",
    command: "kcheck doctor",
    check,
};

const OTHER_FAMILY: Case =
    Case::new("other-family", Level::Error, Effect::Fails).never_in_baseline();
const LESSER_CHIP: Case = Case::new("lesser-chip", Level::Warning, Effect::Fails);

fn check(context: &Context, results: &mut Results) {
    // One value of the variable can make several chips pose as the same one.
    let mut seen = Vec::new();
    for device in &context.system.devices {
        if let Some(real) = &device.real_chip
            && let Some(flaw) = overrides::flaw(real, &device.gpu)
            && !seen.contains(&real)
        {
            seen.push(real);
            results.add(finding(context, device, real, flaw));
        }
    }
}

fn finding(context: &Context, device: &Device, real: &Gpu, flaw: Flaw) -> Finding {
    let (case, why) = match flaw {
        Flaw::OtherFamily => (&OTHER_FAMILY, "whose code it cannot run"),
        Flaw::FewerInstructions => (&LESSER_CHIP, "which has instructions that it lacks"),
        Flaw::FewerRegisters => (&LESSER_CHIP, "which has more registers"),
    };
    let message = format!(
        "{VARIABLE} makes a {real} pose as {}, {why}",
        device.gpu.processor()
    );

    let images = context.inventory.images.values();
    let targets: Vec<&Target> = images.map(|image| &image.target).collect();
    let has_own_code = targets.iter().any(|target| target.suits(real));
    let built_for = targets.iter().filter_map(|target| target.namesake());
    let fix = match overrides::best_setting(real, built_for) {
        Some(setting) if !has_own_code => format!("export {VARIABLE}={}", setting.value),
        _ => format!("unset {VARIABLE}"),
    };
    Finding::new(case, message)
        .on(device)
        .seen(
            "as a memory access fault, an illegal instruction or a hang, after the code has loaded",
        )
        .fix(fix)
}
