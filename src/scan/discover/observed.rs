//! The programs that a command was seen to run, and those that it could not start.

use std::path::{Path, PathBuf};

use super::loaded_file::{loaded_file, shortened};
use super::near_miss::near_miss;
use super::programs::{has_device_section, linked_program};
use crate::base::linker::{Binary, FileSystem, Flaw, FoundBy, RefusedFile, Search};
use crate::model::{
    Execution, LoadedFile, MissingLibrary, Observation, ObservedFile, Program, Programs,
};

/// A library up to this size takes only a few milliseconds to read.
const MAX_QUICK_SIZE: u64 = 8 << 20;

pub fn observed(observation: &Observation, search: &Search) -> Programs {
    let mut programs = Programs::default();
    for process in &observation.processes {
        programs.list.push(Program {
            root: process.files[0].path.clone(),
            files: process
                .files
                .iter()
                .map(|file| describe(file, observation))
                .collect(),
            is_for_this_machine: true,
            ..Program::default()
        });
    }

    for dll in &observation.missing_dlls {
        if !programs.lacks(&dll.name) {
            let mut program = lacking(&dll.name, &dll.requester);
            program.missing[0].refused =
                dll.lacking_copy.clone().map(|(path, names)| RefusedFile {
                    path,
                    found_by: FoundBy::Path,
                    flaw: Flaw::LacksFunctions(names),
                });
            programs.list.push(program);
        }
    }

    // A program that lacks a library never starts, and a static one leaves no trace. On Windows
    // even such a program is seen.
    let execution = &observation.execution;
    let executable = observation.executable.as_ref().filter(|_| !cfg!(windows));
    if let Some(mut program) = executable.and_then(|it| linked_program(it, search)) {
        keep_what_stopped_it(&mut program, execution, &programs);
        if !program.missing.is_empty() || programs.list.is_empty() {
            programs.list.push(program);
        }
    }

    if !execution.has_failed_for_lack_of("") {
        return programs;
    }
    for request in &observation.unmet_requests {
        let program = match &request.file {
            Some(file) => linked_program(file, search),
            None if execution.has_failed_for_lack_of(&request.library) => {
                Some(lacking(&request.library, &request.requester))
            }
            None => None,
        };
        if let Some(mut program) = program {
            program.missing.retain(|library| {
                execution.has_failed_for_lack_of(&library.name) && !programs.lacks(&library.name)
            });
            programs
                .list
                .extend((!program.missing.is_empty()).then_some(program));
        }
    }
    programs
}

/// A program that has started has found its libraries, if only because an emulator looks for them
/// elsewhere. So one for another processor lacks only those that its error names.
fn keep_what_stopped_it(program: &mut Program, execution: &Execution, seen: &Programs) {
    let path = &program.files[0].real_path;
    let was_seen = seen.list.iter().any(|it| it.files[0].real_path == *path);
    if was_seen || !execution.has_failed() {
        program.missing.clear();
    } else if Binary::open(path).is_some_and(|binary| !binary.is_native()) {
        let is_named = |library: &MissingLibrary| execution.error_output.contains(&library.name);
        program.missing.retain(is_named);
    }
}

/// The files and folders with the code that a program used, apart from its libraries.
pub fn module_paths(execution: &Execution) -> Vec<PathBuf> {
    let paths = execution.modules.iter().map(|module| &module.path);
    let present = paths.filter(|path| path.is_file() || path.is_dir());
    present
        .map(|path| shortened(&FileSystem::default(), path))
        .collect()
}

fn describe(file: &ObservedFile, observation: &Observation) -> LoadedFile {
    let binary = Binary::open(&file.path);
    LoadedFile {
        loaded_by: file.loaded_by,
        is_opened_at_run_time: file.is_opened_at_run_time,
        has_vanished: binary.is_none() && file.loaded_by.is_some(),
        is_left_unread: !is_worth_reading(file, observation),
        ..loaded_file(&file.path, &binary.unwrap_or_default())
    }
}

/// PyTorch's libraries take seconds to read, which is worth it only if one may be at fault.
fn is_worth_reading(file: &ObservedFile, observation: &Observation) -> bool {
    let calls = observation.execution.failed_calls.iter();
    let mut failed = calls.flat_map(|call| &call.code);
    let is_small = || {
        file.path
            .metadata()
            .is_ok_and(|it| it.len() <= MAX_QUICK_SIZE)
    };
    observation.needs_all_libraries
        || failed.any(|code| code.path == file.path)
        || is_small() && has_device_section(&file.path)
}

/// The file that tried to open a library that is not there.
fn lacking(library: &str, requester: &Path) -> Program {
    let binary = Binary::open(requester).unwrap_or_default();
    let mut program = Program {
        root: requester.into(),
        files: vec![loaded_file(requester, &binary)],
        is_for_this_machine: true,
        ..Program::default()
    };
    program.missing.push(MissingLibrary {
        name: library.into(),
        needed_by: 0,
        near_miss: near_miss(library, &program),
        refused: None,
    });
    program
}
