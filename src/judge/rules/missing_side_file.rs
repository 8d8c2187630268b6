use std::collections::BTreeSet;

use super::{Context, Results, Rule};
use crate::base::wording::{agree, count, list};
use crate::model::{
    Amount, Case, Device, Effect, ExternalCode, ExternalKind, FileId, Finding, GPU_PLACEHOLDER,
    Level, NeededFile, Remedy,
};

pub const RULE: Rule = Rule {
    id: "missing-side-file",
    level: Level::Error,
    cases: &[&NO_STORE, &ABSENT_FILE, &HIDDEN_ARCHIVE, &NO_ATTENTION],
    summary: "A kpack archive or Tensile library for the GPU is absent",
    levels: "Error. With no GPU known, it fires if a library has no archive or a catalogue names \
        an absent file. A warning if AOTriton's folder has nothing for the GPU, since PyTorch then \
        uses slower kernels, unless AOTriton was built for that GPU.",
    cause: "The library keeps its device code in one file per GPU, often in a package of its own, \
        and that one is not installed. For rocBLAS, hipBLASLt and hipSPARSELt, kcheck looks in the \
        folder that the library would open, even if only the library is named.",
    symptom: "\"invalid device function\" at launch with kpack. rocBLAS aborts with \"Cannot read \
        TensileLibrary.dat\".",
    fix: "Install a build of the library that has the GPU or, with kpack, the GPU's own package. When \
        checking packages, give kcheck all of them together.",
    command: "kcheck check FOLDER",
    check,
};

const NO_STORE: Case = Case::new("no-store", Level::Error, Effect::Fails)
    .with_headline("the library's files for {gpus} are absent");
const ABSENT_FILE: Case = Case::new("absent-file", Level::Error, Effect::Fails)
    .with_headline("files that the library needs on {gpus} are absent, empty or for another GPU");
const HIDDEN_ARCHIVE: Case = Case::new("hidden-archive", Level::Error, Effect::Fails)
    .with_headline("on {gpus} the runtime opens a kpack archive that lacks the library's code");
const NO_ATTENTION: Case = Case::new("no-aotriton-store", Level::Warning, Effect::NotChecked)
    .with_headline("AOTriton has no attention kernels for {gpus}");

fn check(context: &Context, results: &mut Results) {
    for code in &context.inventory.external_code {
        let mut devices = Vec::from_iter(context.devices_for(code.node));
        devices.retain(|device| device.gpu.vendor() == Some(code.vendor()));

        if devices.is_empty() {
            let reason = format!("no {} GPU is known; name one with --gpu", code.vendor());
            results.ask_user(None, reason);
            results.extend(no_archive_at_all(context, code));
            results.extend(absent_files(code, None));
        }
        for device in devices {
            if !serves(context, code, device) {
                results.add(nothing_for_gpu(context, code, device));
            } else if code.kind == ExternalKind::Kpack {
                results.extend(hidden_archive(code, device));
            }
            results.extend(absent_files(code, Some(device)));
        }
    }
}

fn no_archive_at_all(context: &Context, code: &ExternalCode) -> Option<Finding> {
    let mut files = code.files.iter();
    let has_code = files.any(|&file| !context.inventory.files[file].bundles.is_empty());
    let lacks_catalogues = code.catalogued.as_ref().is_some_and(Vec::is_empty);
    let message = match code.kind {
        ExternalKind::Kpack if !has_code => "the device code is in kpack archives",
        ExternalKind::Tensile if lacks_catalogues => "the library needs a Tensile catalogue",
        _ => return None,
    };

    let finding = finding(code, &NO_STORE, format!("{message}, and none was found"));
    Some(finding.detail(format!("looked for {}", code.pattern)))
}

fn serves(context: &Context, code: &ExternalCode, device: &Device) -> bool {
    if let Some(catalogued) = &code.catalogued {
        return catalogued.iter().any(|target| target.suits(&device.gpu));
    }

    let bundles_of = |file: FileId| &context.inventory.files[file].bundles;
    let mut files = code.files.iter();
    files.any(|&file| context.has_code_for(bundles_of(file), &device.gpu))
}

fn nothing_for_gpu(context: &Context, code: &ExternalCode, device: &Device) -> Finding {
    let noun = match code.kind {
        ExternalKind::Kpack => "kpack archive",
        ExternalKind::Tensile => "Tensile library",
        ExternalKind::AoTriton => "store of AOTriton's attention kernels",
    };
    let case = match code.kind {
        ExternalKind::AoTriton => &NO_ATTENTION,
        _ => &NO_STORE,
    };
    let files = code.files.iter();
    let images = files.flat_map(|&file| context.inventory.file_images(file));
    let processor = device.gpu.processor();
    let wanted = code.pattern.replace(GPU_PLACEHOLDER, &processor);

    let mut finding = finding(code, case, format!("there is no {noun} for {device}"))
        .on(device)
        .built_for(images.map(|image| &image.target))
        .detail(format!("looked for {wanted}"));
    // Files for other GPUs show that the installation is whole, and was built without this one.
    if code.catalogued.as_ref().is_some_and(|it| !it.is_empty()) {
        finding.fix = vec![Remedy::Install {
            projects: Vec::new(),
            gpus: Vec::new(),
        }];
    }
    finding
}

/// A setting that the GPU's name leaves open counts in its favour.
fn hidden_archive(code: &ExternalCode, device: &Device) -> Option<Finding> {
    let mut opened = None;
    for gpu in device.gpu.possibilities() {
        let device = Device::new(gpu, "");
        let mut archives = code.needed.iter();
        opened = Some(archives.rfind(|file| is_absent(file, Some(&device)))?);
    }

    let name = &opened?.name;
    let message = format!("on {device} the runtime opens {name}, which lacks the library's code");
    let mut finding = finding(code, &HIDDEN_ARCHIVE, message)
        .detail("it takes the archive whose name fits the GPU most closely, and looks no further");
    finding.fix = vec!["build all libraries that share the archives for the same targets".into()];
    Some(finding.on(device))
}

fn absent_files(code: &ExternalCode, device: Option<&Device>) -> Option<Finding> {
    let mut absent: Vec<&NeededFile> = code.needed.iter().collect();
    absent.retain(|file| is_absent(file, device));
    if absent.is_empty() || code.kind != ExternalKind::Tensile {
        return None;
    }

    let names: BTreeSet<&String> = absent.iter().map(|file| &file.name).collect();
    let message = format!(
        "{} that Tensile needs {} absent, empty or for another GPU",
        count(names.len(), "file"),
        agree(names.len(), "is", "are")
    );
    let mut finding = finding(code, &ABSENT_FILE, message)
        .amounting_to(Amount::Count(names.len() as u64))
        .built_for(absent.iter().filter_map(|file| file.target.as_ref()))
        .detail(list(names, 3));
    finding.gpu = device.map(|device| device.gpu.clone());
    Some(finding)
}

fn is_absent(file: &NeededFile, device: Option<&Device>) -> bool {
    let Some(Device { gpu, .. }) = device else {
        return file.present_for.is_empty();
    };
    let is_needed = file.target.as_ref().is_none_or(|target| target.suits(gpu));
    is_needed && !file.present_for.iter().any(|target| target.suits(gpu))
}

fn finding(code: &ExternalCode, case: &'static Case, message: impl Into<String>) -> Finding {
    let symptom = match code.kind {
        ExternalKind::Kpack => "as \"invalid device function\" at launch",
        ExternalKind::AoTriton => {
            "as slower attention that takes more memory or, if AOTriton was built for the GPU, as \
                \"invalid argument\" from scaled_dot_product_attention"
        }
        ExternalKind::Tensile if *case == NO_STORE => {
            "as an abort at the first matrix product: \"Cannot read TensileLibrary.dat\""
        }
        ExternalKind::Tensile => {
            "as a segmentation fault or an internal error in the matrix products that use them"
        }
    };
    // Only kpack is known to come with a package for each GPU.
    let fix = match code.kind {
        ExternalKind::Kpack => "install the library's device package for this GPU",
        ExternalKind::Tensile => "install the library's Tensile folder again",
        ExternalKind::AoTriton => "install AOTriton's kernels for this GPU, if there are any",
    };
    let fix = format!("{fix}; if it is a separate package, check both together");
    Finding::new(case, message)
        .at([code.node])
        .seen(symptom)
        .fix(fix)
}
