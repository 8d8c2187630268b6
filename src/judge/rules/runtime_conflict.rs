//! Processes that hold two copies of one vendor's runtime.

use std::cmp::Ordering;

use super::{Context, Results, Rule};
use crate::base::facts::{Platform, runtime_files};
use crate::model::{Case, Effect, Finding, InstalledRuntime, Level, Program};

pub const RULE: Rule = Rule {
    id: "runtime-conflict",
    level: Level::Warning,
    cases: &[&TWO_RUNTIMES, &SIDE_BY_SIDE, &HIDDEN_DLL],
    summary: "One process would hold two runtimes of one vendor",
    levels: "Warning. A note for CUDA, whose runtimes keep their symbols apart and share one \
        driver. On Windows, `doctor` also tells of a copy of HIP that hides one of another \
        release: a warning if the hidden one is newer, and else a note.",
    cause: "Two libraries were built for different releases, or a wheel brings its own runtime \
        while another library links the system's. Each runtime knows only the kernels that were \
        registered with it.",
    symptom: "An abort or a crash at start-up, or \"invalid device function\" from a library that \
        works on its own.",
    fix: "Install builds of all the libraries for one release of the runtime.",
    command: "kcheck run -- COMMAND",
    check,
};

const TWO_RUNTIMES: Case = Case::new("two-runtimes", Level::Warning, Effect::Fails);
const SIDE_BY_SIDE: Case = Case::new("side-by-side", Level::Note, Effect::Loads);
const HIDDEN_DLL: Case = Case::new("hidden-dll", Level::Warning, Effect::Fails).never_in_baseline();

fn check(context: &Context, results: &mut Results) {
    let installed = &context.system.installed;
    for hidden in installed {
        let winner = installed
            .iter()
            .find(|it| hidden.hidden_by.as_ref() == Some(&it.path));
        results.extend(winner.and_then(|winner| hidden_dll(winner, hidden)));
    }

    for program in &context.inventory.programs.list {
        for platform in Platform::ALL {
            let copies = copies_in(program, platform);
            if copies.len() > 1 {
                results.add(finding(platform, copies));
            }
        }
    }
}

/// The display driver puts a copy of HIP into System32, which comes before an SDK's on `PATH`.
fn hidden_dll(winner: &InstalledRuntime, hidden: &InstalledRuntime) -> Option<Finding> {
    let (got, wanted) = (winner.version?, hidden.version?);
    let level = match got.cmp(&wanted) {
        Ordering::Less => Level::Warning,
        Ordering::Equal => return None,
        Ordering::Greater => Level::Note,
    };

    let message = format!("programs get HIP {got}, whose DLL hides that of HIP {wanted}");
    let fix = format!(
        "copy {} and the amd_comgr DLL beside it into the program's folder, which Windows \
        searches first; or install a display driver of that release",
        hidden.path.display()
    );
    let finding = Finding::new(&HIDDEN_DLL, message).with_level(level);
    let detail = format!("{} is found first", winner.path.display());
    let seen =
        "as an access violation at a launch, or WinError 127, in code for the hidden release";
    Some(finding.detail(detail).seen(seen).fix(fix))
}

/// A line for each copy of the runtime. One that is not installed here counts too.
fn copies_in(program: &Program, platform: Platform) -> Vec<String> {
    let is_runtime = |name: &str| runtime_files::runtime_in(name) == Some(platform);

    let mut copies = Vec::new();
    for (index, file) in program.files.iter().enumerate() {
        if is_runtime(&file.name()) {
            let chain = program.chain(index);
            copies.push(format!("{chain}, from {}", file.path.display()));
        }
    }
    for library in &program.missing {
        if is_runtime(&library.name) {
            let chain = program.chain(library.needed_by);
            copies.push(format!("{chain} > {}", library.name));
        }
    }
    copies
}

fn finding(platform: Platform, copies: Vec<String>) -> Finding {
    let message = format!("one process holds {} {platform} runtimes", copies.len());
    let mut finding = if runtime_files::can_share_a_process(platform) {
        Finding::new(&SIDE_BY_SIDE, message)
    } else {
        Finding::new(&TWO_RUNTIMES, message)
            .seen("as an abort at start-up, or as kernels that the other runtime does not know")
            .fix(format!(
                "install builds of these libraries for one release of {platform}"
            ))
    };
    finding.details = copies;
    finding
}
