use super::{Context, Results, Rule};
use crate::model::{Device, Finding, Level, Store, StoreKind};
use crate::target::{Target, amd};
use crate::text::{agree, count, list};

pub const RULE: Rule = Rule {
    id: "missing-side-file",
    level: Level::Error,
    summary: "A kpack archive or Tensile library for the GPU is absent",
    levels: "Error. With no GPU known, it fires if a library has no archive or a catalogue names an absent file.",
    cause: "The library keeps its device code in one file per GPU, often in a package of its own, and that one is \
        not installed.",
    symptom: "\"invalid device function\" at launch with kpack. rocBLAS aborts with \"Cannot read \
        TensileLibrary.dat\".",
    fix: "Install the device package for the GPU. When checking packages, give kcheck all of them together.",
    command: "kcheck check FOLDER",
    signs: &[
        "TensileLibrary",
        "kpack",
        "Could not initialize Tensile",
        "invalid device function",
        "hipErrorInvalidImage",
        "device kernel image is invalid",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let amd_gpus = context.devices.iter().filter_map(|&device| {
        if let Target::Amd(isa) = &device.target {
            Some((device, isa))
        } else {
            None
        }
    });
    let gpus: Vec<_> = amd_gpus.collect();
    if gpus.is_empty() && !inventory.stores.is_empty() {
        results.skip(None, "no AMD GPU is known; name one with --gpu");
    }
    for store in &inventory.stores {
        if gpus.is_empty()
            && store.kind == StoreKind::Kpack
            && store
                .files
                .iter()
                .all(|&file| inventory.files[file].bundles.is_empty())
        {
            let message = "the device code is in kpack archives, and none was found";
            results.add(
                finding(store, "no-store", message.into())
                    .detail(format!("looked for {}", store.pattern)),
            );
        }
        let uncovered = gpus
            .iter()
            .filter(|(device, isa)| !serves(context, store, device, isa));
        for (device, isa) in uncovered {
            let noun = if store.kind == StoreKind::Kpack {
                "kpack archive"
            } else {
                "Tensile library"
            };
            let present = store
                .files
                .iter()
                .flat_map(|&file| inventory.file_images(file))
                .map(|image| &image.target);
            let finding = finding(
                store,
                "no-store",
                format!("there is no {noun} for {device}"),
            )
            .on(device)
            .built_for(present);
            results.add(finding.detail(format!(
                "looked for {}",
                store.pattern.replace("@GFXARCH@", &isa.processor)
            )));
        }
        let known = gpus.iter().map(|&(device, _)| Some(device));
        for device in known.chain(gpus.is_empty().then_some(None)) {
            results.findings.extend(absent_files(store, device));
        }
    }
}

fn absent_files(store: &Store, device: Option<&Device>) -> Option<Finding> {
    let matters = |target: &Target| device.is_none_or(|device| target.suits(&device.target));
    let absent: Vec<_> = store
        .absent
        .iter()
        .filter(|(target, _)| target.as_ref().is_none_or(matters))
        .collect();
    absent.first()?;
    let message = format!(
        "{} that a Tensile catalogue names {} absent, empty or for another GPU",
        count(absent.len(), "file"),
        agree(absent.len(), "is", "are")
    );
    let finding = finding(store, "absent-file", message)
        .amounting_to(absent.len())
        .built_for(absent.iter().filter_map(|(target, _)| target.as_ref()))
        .detail(list(absent.iter().map(|(_, name)| name), 3));
    Some(Finding {
        gpu: device.map(|device| device.target.clone()),
        ..finding
    })
}

fn serves(context: &Context, store: &Store, device: &Device, isa: &amd::Isa) -> bool {
    let inventory = context.inventory;
    match &store.catalogued {
        Some(processors) => processors
            .iter()
            .any(|processor| amd::Isa::from_label(processor).processor_fit(isa).is_some()),
        None => store
            .files
            .iter()
            .flat_map(|&file| &inventory.files[file].bundles)
            .any(|&bundle| inventory.choose(bundle, &device.target).is_some()),
    }
}

fn finding(store: &Store, case: &'static str, message: String) -> Finding {
    let symptom = match store.kind {
        StoreKind::Kpack => "as \"invalid device function\" at launch",
        StoreKind::Tensile => {
            "as an abort or an error at the first matrix product, such as \"Cannot read TensileLibrary.dat\""
        }
    };
    Finding::new(Level::Error, case, message)
        .at([store.node])
        .seen(symptom)
        .fix("install the device package for the GPU, or give it to kcheck too")
}
