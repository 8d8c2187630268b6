//! Libraries that a program links, and that the dynamic linker will not find.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Context, Results, Rule};
use crate::base::conventions;
use crate::base::facts::{dlls, runtime_files};
use crate::base::linker::{Flaw, FoundBy, RefusedFile};
use crate::base::path::SlashPath;
use crate::base::wording::search_first;
use crate::base::wording::{count, list};
use crate::model::{Case, Effect, Finding, Level, MissingLibrary, Program};

pub const RULE: Rule = Rule {
    id: "missing-library",
    level: Level::Error,
    cases: &[&NOT_FOUND, &LEFT_TO_PYTHON, &UNUSABLE, &OLD_VERSION],
    summary: "A program links a library that the dynamic linker will not find",
    levels: "Error. A warning for a Python module, since its package may load the library first. \
        When the GPUs are named and `--deps` is not given, the library is only shown as not \
        checked, since a gate often runs where no runtime is installed.",
    cause: "The library is not installed, is installed in another version, or is in a folder that \
        is neither in the program's RUNPATH, nor in LD_LIBRARY_PATH, nor known to ldconfig. \
        Or the first file of that name is empty, or lacks a version of a symbol.",
    symptom: "\"error while loading shared libraries\" at start-up, or \"cannot open shared \
        object file\" from an import. Or \"file too short\", or \"version `X' not found\".",
    fix: "Install the version that the program links, or add its folder to LD_LIBRARY_PATH.",
    command: "kcheck check PROGRAM",
    check,
};

const NOT_FOUND: Case = Case::new("not-found", Level::Error, Effect::Fails).never_in_baseline();
const LEFT_TO_PYTHON: Case = Case::new("left-to-python", Level::Warning, Effect::Fails);

const UNUSABLE: Case = Case::new("unusable", Level::Error, Effect::Fails).never_in_baseline();
const OLD_VERSION: Case = Case::new("old-version", Level::Error, Effect::Fails).never_in_baseline();

const MAX_NAMES: usize = 4;

fn check(context: &Context, results: &mut Results) {
    let programs = &context.inventory.programs;
    let mut absent = BTreeSet::new();
    for program in &programs.list {
        for library in &program.missing {
            // What a program finds by its own search path goes with it to any machine.
            let is_certain = |file: &&RefusedFile| {
                program.is_for_this_machine || matches!(file.found_by, FoundBy::RunPath)
            };
            if let Some(file) = library.refused.as_ref().filter(is_certain) {
                results.add(refusal(program, library, file));
            } else if !program.is_for_this_machine {
                absent.insert(&library.name);
            } else if context.question.is_about_files() && is_in_python_package(program) {
                results.add(finding(&LEFT_TO_PYTHON, program, library));
            } else {
                results.add(finding(&NOT_FOUND, program, library));
            }
        }
    }

    if !absent.is_empty() {
        let names = list(absent, MAX_NAMES);
        results.ask_user(None, format!("linked, but not found here: {names}"));
    }
    if !programs.unread_libraries.is_empty() {
        let reason = format!(
            "the inputs link {} with GPU code that only --deps reads: {}",
            count(programs.unread_libraries.len(), "library"),
            list(&programs.unread_libraries, MAX_NAMES)
        );
        results.ask_user(None, reason);
    }
}

fn refusal(program: &Program, library: &MissingLibrary, file: &RefusedFile) -> Finding {
    let (name, path) = (&library.name, SlashPath::new(&file.path));
    let finding = match &file.flaw {
        Flaw::Unusable(words) => {
            let message = format!("the dynamic linker will stop at {path}, which is no library");
            Finding::new(&UNUSABLE, message)
                .seen(format!("as \"{name}: {words}\""))
                .fix("fetch or build that file again, or delete it so that the search goes on")
        }
        Flaw::LacksFunctions(functions) => {
            let message = format!("{path} lacks {}", list(functions, MAX_NAMES));
            Finding::new(&OLD_VERSION, message)
                .seen("as an exit with 0xC0000139 at start-up, or as WinError 127 from an import")
                .fix(format!(
                    "put the {name} that it was built with beside the program"
                ))
        }
        Flaw::LacksVersions(versions) => {
            let lacking = list(versions, MAX_NAMES);
            Finding::new(
                &OLD_VERSION,
                format!("{path} lacks the symbols of {lacking}"),
            )
            .seen(format!("as \"version `{}' not found\"", versions[0]))
            .fix(format!("install a newer {name}, or build against this one"))
        }
    };
    let chain = program.chain(library.needed_by);
    finding.detail(format!("needed as {chain} > {name}"))
}

fn finding(case: &'static Case, program: &Program, library: &MissingLibrary) -> Finding {
    let name = &library.name;
    let chain = program.chain(library.needed_by);
    if dlls::is_dll(name) {
        return missing_dll(case, library).detail(format!("needed as {chain} > {name}"));
    }
    let finding = Finding::new(case, format!("the dynamic linker will not find {name}"))
        .detail(format!("needed as {chain} > {name}"))
        .seen(format!("as \"{name}: cannot open shared object file\""));

    match &library.near_miss {
        Some(path) if path.ends_with(name) => {
            let fix = search_first(path.parent().unwrap_or(path).display());
            finding.fix(fix)
        }
        Some(path) => {
            let path = path.display();
            let detail = format!("{path} is another version, which cannot stand in");
            let fix = format!(
                "install a build of the program for that version, or install {name} beside it"
            );
            finding.detail(detail).fix(fix)
        }
        None if runtime_files::is_nvidia_driver(name) => {
            finding.fix("install NVIDIA's driver; in a container, start it with --gpus all")
        }
        None => finding.fix("install it, or add its folder to LD_LIBRARY_PATH"),
    }
}

fn missing_dll(case: &'static Case, library: &MissingLibrary) -> Finding {
    let name = &library.name;
    let fix = match library.near_miss.as_deref().and_then(Path::parent) {
        Some(folder) => format!(
            "copy it from {}, or add that folder to PATH or, in Python, with os.add_dll_directory",
            folder.display()
        ),
        None if runtime_files::is_nvidia_driver(name) => "install NVIDIA's driver".into(),
        None => "install it beside the program, or add its folder to PATH".into(),
    };
    Finding::new(case, format!("Windows will not find {name}"))
        .seen("as an exit with 0xC0000135 at start-up, or as WinError 126 from an import")
        .fix(fix)
}

/// A package often opens libraries by their paths, before it imports the module that links them.
fn is_in_python_package(program: &Program) -> bool {
    conventions::is_python_library(&program.files[0].real_path.to_string_lossy())
}
