use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::base::bytes::FaultKind;
use crate::base::conventions;
use crate::model::{Case, Effect, FileId, Finding, Inventory, Level, NodeId, Package, PackageKind};

pub const RULE: Rule = Rule {
    id: "no-device-code",
    level: Level::Error,
    cases: &[&NONE, &EMPTY_BUILD, &EMPTY_PATH],
    summary: "The inputs hold no device code at all",
    levels: "Error, so that a gate never passes on nothing. Also an error for a wheel or package \
        that has no device code when another build of the same project has some. A warning for any \
        other path that was given and holds none.",
    cause: "A CPU-only build, a wrong path or a debug-only file. A library that links hipRTC or \
        NVRTC compiles its kernels at run time, and gets the verdict `unknown` instead.",
    symptom: "The program runs on the CPU, or says that it was built without GPU support.",
    fix: "Give kcheck the file that holds the kernels, or the whole package or folder.",
    command: "kcheck check FOLDER",
    check,
};

const NONE: Case = Case::new("none", Level::Error, Effect::Loads).never_in_baseline();
const EMPTY_BUILD: Case = Case::new("empty-build", Level::Error, Effect::Loads).never_in_baseline();
const EMPTY_PATH: Case = Case::new("empty-path", Level::Warning, Effect::Loads);

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    if !context.question.is_about_files() || inventory.packages.is_empty() {
        return;
    }

    let files = files_with_signs_of_code(inventory);
    if files.is_empty() {
        results.add(nothing_at_all(inventory));
        return;
    }

    let has_code = |package: &&Package| package.files.iter().any(|file| files.contains(file));
    let (with_code, without_code): (Vec<&Package>, Vec<&Package>) =
        inventory.packages.values().partition(has_code);
    let mut projects_with_code = HashSet::default();
    for package in with_code {
        projects_with_code.extend(package.release.as_ref().map(|release| &release.project));
    }

    let mut packages = inventory.packages.values();
    let has_wheels = packages.any(|package| conventions::is_wheel(&package.name));
    for package in without_code {
        // A build tool leaves the source distribution beside the wheels.
        if has_wheels && conventions::is_source_distribution(&package.name) {
            continue;
        }

        let release = package.release.as_ref();
        if release.is_some_and(|release| projects_with_code.contains(&release.project)) {
            results.extend(empty_build(package));
        } else if is_empty_path(inventory, package) {
            results.add(empty_path(package));
        }
    }
}

/// The files with code, and those whose code is damaged, unread or absent.
fn files_with_signs_of_code(inventory: &Inventory) -> HashSet<FileId> {
    let mut nodes = Vec::new();
    for image in inventory.images.values() {
        if !image.is_empty() || !image.contents.exports.is_empty() {
            nodes.push(image.node);
        }
    }
    for problem in &inventory.problems {
        if problem.fault.kind != FaultKind::Lost {
            nodes.push(problem.node);
        }
    }
    for code in &inventory.external_code {
        nodes.push(code.node);
    }
    for library in &inventory.compiling_libraries {
        nodes.push(library.node);
    }
    for entry in &inventory.cache_entries {
        if entry.missing.is_some() {
            nodes.push(entry.node);
        }
    }

    let file_of = |node: NodeId| inventory.nodes[node].file;
    nodes.into_iter().map(file_of).collect()
}

fn nothing_at_all(inventory: &Inventory) -> Finding {
    let message = if inventory.images.is_empty() {
        "the inputs hold no device code"
    } else {
        "the inputs hold only empty images"
    };
    let mut loaded = inventory.programs.files();
    let fix = if loaded.any(|file| file.name().starts_with("libsycl.")) {
        "link with the SYCL compiler and -fsycl, without which the kernels are left out"
    } else {
        "give the file that holds the kernels, or the whole package or folder"
    };
    Finding::new(&NONE, message).fix(fix)
}

fn empty_build(package: &Package) -> Option<Finding> {
    if package.kind != PackageKind::Archive || conventions::is_wheel_for_macos(&package.name) {
        return None;
    }

    let message = "this build holds no device code, though another build of the project does";
    let finding = Finding::new(&EMPTY_BUILD, message)
        .at([package.node])
        .detail("the two cannot be installed together")
        .seen("as a program that runs on the CPU, or says that it was built without GPU support")
        .fix(
            "build it again with the GPU toolkit at hand, or leave it out if it is meant for CPUs",
        );
    Some(finding)
}

/// Whether the package is a path that was given, in which nothing at all was recognised.
fn is_empty_path(inventory: &Inventory, package: &Package) -> bool {
    let node = &inventory.nodes[package.node];
    let origin = node.origin.as_ref();
    let was_given = origin.is_some_and(|origin| origin.path == origin.root);
    let is_lost = inventory.lost().any(|problem| problem.node == package.node);
    was_given && node.format.is_empty() && !is_lost
}

fn empty_path(package: &Package) -> Finding {
    Finding::new(&EMPTY_PATH, "a path that was given holds no device code")
        .at([package.node])
        .fix("check the path and the build that fills it, or leave it out")
}
