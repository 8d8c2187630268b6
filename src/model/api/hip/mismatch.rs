//! Why HIP finds no code for a GPU, and the shortest way out.

use super::overrides::{self, VARIABLE};
use crate::base::target::amd::Isa;
use crate::base::target::{Gpu, Target};
use crate::model::api::{Advice, Mismatch};
use crate::model::{Lacking, Rebuild, Remedy, Setting};

pub fn explain(mismatch: &Mismatch) -> Advice {
    let device = mismatch.device;
    let mut rebuild = Rebuild::new(Lacking::File, &device.gpu);
    let mut images = mismatch.images.iter();
    if images.any(|image| image.contents.has_forced_features) {
        rebuild.option = Some("-mcode-object-version=4");
    }
    let Gpu::Amd(gpu) = &device.gpu else {
        return Advice {
            details: Vec::new(),
            fix: vec![Remedy::Rebuild(rebuild)],
        };
    };

    let mut built = Vec::new();
    for target in mismatch.targets {
        if let Target::Amd(isa) = target {
            built.push(isa);
        }
    }

    let mut details = Vec::from_iter(device.gfx_override.clone());
    if !gpu.is_known() {
        details.push(format!(
            "this kcheck does not know {}, nor whether a generic target covers it",
            gpu.processor
        ));
    }

    let advice = other_xnack(&built, gpu, &rebuild)
        .or_else(|| other_sramecc(&built, gpu, &rebuild))
        .or_else(|| hide_gpu(mismatch, gpu, &rebuild))
        .unwrap_or_else(|| pose_as_another(mismatch, &rebuild));
    details.extend(advice.details);
    Advice {
        details,
        fix: advice.fix,
    }
}

fn for_either_setting(rebuild: &Rebuild) -> Remedy {
    Remedy::Rebuild(Rebuild {
        lack: Lacking::Setting,
        ..rebuild.clone()
    })
}

fn on_or_off(setting: Option<bool>) -> &'static str {
    if setting == Some(true) { "on" } else { "off" }
}

/// Applies if some of the code would run with the other setting of xnack.
fn other_xnack(built: &[&Isa], gpu: &Isa, rebuild: &Rebuild) -> Option<Advice> {
    let mut with_any_xnack = gpu.clone();
    with_any_xnack.xnack = None;
    let code = built
        .iter()
        .find(|code| code.fit(&with_any_xnack).is_some())?;

    let switch = u8::from(code.xnack == Some(true));
    Some(Advice {
        details: vec![format!(
            "{code} needs xnack {}, and the GPU has it {}",
            on_or_off(code.xnack),
            on_or_off(gpu.xnack)
        )],
        fix: vec![
            for_either_setting(rebuild),
            Remedy::SetVariable(Setting {
                name: "HSA_XNACK",
                value: switch.to_string(),
            }),
        ],
    })
}

/// Applies if some of the code is for this processor. With xnack ruled out, that leaves sramecc.
fn other_sramecc(built: &[&Isa], gpu: &Isa, rebuild: &Rebuild) -> Option<Advice> {
    let code = built
        .iter()
        .find(|code| code.processor_fit(gpu).is_some())?;
    Some(Advice {
        details: vec![format!(
            "{code} needs sramecc {}, and the GPU has it {}",
            on_or_off(code.sramecc),
            on_or_off(gpu.sramecc)
        )],
        fix: vec![for_either_setting(rebuild)],
    })
}

/// Applies to a GPU in one machine with others that the code does run on.
fn hide_gpu(mismatch: &Mismatch, gpu: &Isa, rebuild: &Rebuild) -> Option<Advice> {
    let ordinals = mismatch.served.iter().filter_map(|other| other.ordinal);
    let others: Vec<String> = ordinals.map(|ordinal| ordinal.to_string()).collect();
    if others.is_empty() || mismatch.device.ordinal.is_none() {
        return None;
    }

    let is_integrated = gpu.facts().is_some_and(|processor| processor.is_integrated);
    let this_gpu = if is_integrated {
        "this integrated GPU"
    } else {
        "this GPU"
    };
    Some(Advice {
        details: vec![format!(
            "while {this_gpu} is visible, it can break the others too"
        )],
        fix: vec![
            Remedy::HideGpu(Setting {
                name: "HIP_VISIBLE_DEVICES",
                value: others.join(","),
            }),
            Remedy::Rebuild(rebuild.clone()),
        ],
    })
}

/// Advises a rebuild and, where one helps, a setting of the override.
fn pose_as_another(mismatch: &Mismatch, rebuild: &Rebuild) -> Advice {
    let device = mismatch.device;
    let chip = device.real_chip.as_ref().unwrap_or(&device.gpu);
    let built_for = mismatch.targets.iter().filter_map(Target::namesake);
    let setting = overrides::best_setting(chip, built_for);

    let has_own_code =
        device.real_chip.is_some() && mismatch.targets.iter().any(|target| target.suits(chip));
    let rebuild = Remedy::Rebuild(rebuild.clone());
    let fix = match setting {
        _ if has_own_code => {
            vec![format!("unset {VARIABLE}, since there is code for the real chip").into()]
        }
        Some(setting) => vec![rebuild, Remedy::Stopgap(setting)],
        None if device.gfx_override.is_some() => {
            vec![format!("unset or correct {VARIABLE}").into(), rebuild]
        }
        None => vec![rebuild],
    };
    Advice {
        details: Vec::new(),
        fix,
    }
}
