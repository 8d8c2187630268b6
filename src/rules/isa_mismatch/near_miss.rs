//! Why code that looks right for a GPU is not, and the shortest way out.

use crate::model::{Device, Finding, Image};
use crate::target::nvidia::{Form, Scope};
use crate::target::{Target, amd, nvidia};

/// `served` holds the known GPUs that the code does run on.
pub fn explain(
    finding: Finding,
    images: &[&Image],
    device: &Device,
    served: &[&Device],
) -> Finding {
    let rebuild = format!("build with {}", device.target.build_option());
    if images
        .iter()
        .any(|image| !image.is_spare && image.target.suits(&device.target))
    {
        return finding
            .detail("the code for this GPU is not linked yet, and no runtime loads it so")
            .fix("link the device code first");
    }
    match &device.target {
        Target::Amd(gpu) => {
            let is_old = images
                .iter()
                .any(|image| image.contents.has_forced_features);
            on_amd(
                finding,
                gpu,
                device,
                served,
                rebuild
                    + if is_old {
                        " -mcode-object-version=4"
                    } else {
                        ""
                    },
            )
        }
        Target::Nvidia(gpu) => on_nvidia(finding, gpu).fix(rebuild),
        _ if images.iter().any(|image| image.is_spare) => finding
            .detail("the driver does not look for SPIR-V inside another GPU's member")
            .fix(format!("{rebuild}, or build from SPIR-V with -spirv_input")),
        _ => finding.fix(format!("{rebuild}, or embed SPIR-V")),
    }
}

fn on_amd(
    mut finding: Finding,
    gpu: &amd::Isa,
    device: &Device,
    served: &[&Device],
    rebuild: String,
) -> Finding {
    let amd_isa = |target: &Target| {
        if let Target::Amd(isa) = target {
            Some(isa.clone())
        } else {
            None
        }
    };
    let built: Vec<amd::Isa> = finding.targets.iter().filter_map(amd_isa).collect();
    finding.details.extend(device.disguise.clone());
    if !gpu.is_known() {
        finding = finding.detail(format!(
            "this kcheck does not know {}, nor whether a generic target covers it",
            gpu.processor
        ));
    }
    let state = |is_on: Option<bool>| if is_on == Some(true) { "on" } else { "off" };
    if let Some(code) = built.iter().find(|code| {
        code.fit(&amd::Isa {
            xnack: None,
            ..gpu.clone()
        })
        .is_some()
    }) {
        let switch = u8::from(code.xnack == Some(true));
        let finding = finding.detail(format!(
            "{code} needs xnack {}, and the GPU has it {}",
            state(code.xnack),
            state(gpu.xnack)
        ));
        return finding.fix(format!(
            "{rebuild}, which suits either setting, or run with HSA_XNACK={switch}"
        ));
    }
    if let Some(code) = built.iter().find(|code| code.processor_fit(gpu).is_some()) {
        let finding = finding.detail(format!(
            "{code} needs sramecc {}, and the GPU has it {}",
            state(code.sramecc),
            state(gpu.sramecc)
        ));
        return finding.fix(format!("{rebuild}, which suits either setting"));
    }
    let others: Vec<String> = served
        .iter()
        .filter_map(|other| Some(other.ordinal?.to_string()))
        .collect();
    if !others.is_empty() && device.ordinal.is_some() {
        let kind = if gpu.is_integrated() {
            "this integrated GPU"
        } else {
            "this GPU"
        };
        let finding = finding.detail(format!(
            "while {kind} is visible, it can break the others too"
        ));
        return finding.fix(format!(
            "hide it with HIP_VISIBLE_DEVICES={}, or {rebuild}",
            others.join(",")
        ));
    }
    match built.iter().find(|code| code.may_run_on(gpu)) {
        _ if device.disguise.is_some() => finding.fix(format!(
            "unset or correct HSA_OVERRIDE_GFX_VERSION, or {rebuild}"
        )),
        Some(code) => finding.fix(format!(
            "{rebuild}; until then HSA_OVERRIDE_GFX_VERSION={} may work, by posing as {}",
            code.override_version(),
            code.processor
        )),
        None => finding.fix(rebuild),
    }
}

fn on_nvidia(finding: Finding, gpu: &nvidia::Isa) -> Finding {
    let nvidia_isa = |target: &Target| {
        if let Target::Nvidia(isa) = target {
            Some(*isa)
        } else {
            None
        }
    };
    let older: Vec<_> = finding
        .targets
        .iter()
        .filter_map(nvidia_isa)
        .filter(|code| code.sm <= gpu.sm)
        .collect();
    let portable = |code: &&nvidia::Isa| {
        nvidia::Isa {
            scope: Scope::Portable,
            ..**code
        }
        .fit(gpu)
        .is_some()
    };
    match older.iter().rev().find(portable) {
        Some(code) if code.scope == Scope::Exact => {
            finding.detail(format!("the a of {code} ties it to that one GPU"))
        }
        Some(code) => finding.detail(format!("the f of {code} ties it to that GPU's family")),
        None if older.is_empty() => finding.detail("all of the code is for newer GPUs"),
        None if older.iter().all(|code| code.form != Form::Ptx) => {
            finding.detail("there is no PTX that the driver could compile for it")
        }
        None => finding,
    }
}
