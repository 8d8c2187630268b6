//! The DLLs for lack of which a program has failed.
//!
//! Windows's error names at most the file that was asked for, and never the import that it lacks.
//! Healthy programs probe for DLLs too, so one counts only if the failure points at it.

use std::fs::File;
use std::path::Path;

use foldhash::HashSet;

use super::process::{MappedFile, Process};
use crate::base::bytes::mapping::Mapping;
use crate::base::facts::dlls;
use crate::base::linker::Search;
use crate::base::pe::Pe;
use crate::base::variables::Variables;
use crate::machine::observe::file_name;
use crate::model::{Execution, MissingDll, log_lines};

/// With these a process ends whose own imports, or delayed ones, cannot be met.
const LOADER_ERRORS: [u32; 2] = [0xC000_0135, 0xC000_0139];
const DELAYED_NOT_FOUND: u32 = 0xC06D_007E;
/// A Python package may add a page of advice to the error.
const ERROR_LINES: usize = 30;

pub fn to_blame(process: &Process, execution: &Execution) -> Vec<MissingDll> {
    if !execution.has_failed() || execution.was_stopped() {
        return Vec::new();
    }
    let lines = log_lines(&execution.error_output).rev().take(ERROR_LINES);
    let error = Vec::from_iter(lines).join("\n").to_lowercase();
    let code = process.trace.exit_code.filter(|&code| {
        let is_handed_on = execution
            .ending
            .signal()
            .is_some_and(|it| it.number == code as i32);
        is_handed_on || error.contains(&code.to_string()) || error.contains(&format!("{code:x}"))
    });
    let has_not_started = code.is_some_and(|code| LOADER_ERRORS.contains(&code));

    let mut missing = Vec::new();
    let named = named_files(process, &error);
    for (file, is_named) in process.files.iter().zip(named) {
        let absent = absent_imports(process, file);
        let is_told = |name: &&str| has_not_started || is_named || mentions(&error, name);
        missing.extend(
            absent
                .into_iter()
                .filter(is_told)
                .map(|name| absent_dll(name, file)),
        );
        if has_not_started || is_named {
            missing.extend(unmet_functions(process, file));
        }
    }

    let requests = process
        .trace
        .requests
        .iter()
        .map(|it| file_name(it.as_ref()));
    let unmet = Vec::from_iter(requests.filter(|name| is_absent(process, name)));
    for name in &unmet {
        let is_fatal = code == Some(DELAYED_NOT_FOUND) && unmet.last() == Some(name);
        if is_fatal || mentions(&error, name) {
            missing.push(absent_dll(name, &process.files[0]));
        }
    }
    missing
}

/// For each file, whether the error names it or a DLL that brought it in.
fn named_files(process: &Process, error: &str) -> Vec<bool> {
    let mut named = Vec::new();
    for file in process.observed().files {
        // Python says "while importing _C" of `_C.cp312-win_amd64.pyd`.
        let name = file_name(&file.path);
        let module = format!("importing {}", name.split('.').next().unwrap_or_default());
        let is_named = mentions(error, &name) || mentions(error, &module);
        named.push(
            file.loaded_by
                .is_some_and(|importer| is_named || named[importer]),
        );
    }
    named
}

/// Whether `error`, which is in lower case, has `name` and not merely a longer name.
fn mentions(error: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    error
        .match_indices(&name.to_lowercase())
        .any(|(start, found)| {
            !error[..start].ends_with(is_in_name)
                && !error[start + found.len()..].starts_with(is_in_name)
        })
}

fn is_absent(process: &Process, name: &str) -> bool {
    process.mapped(name).is_none() && !dlls::comes_with_windows(name)
}

fn absent_dll(name: &str, requester: &MappedFile) -> MissingDll {
    let ending = if name.contains('.') { "" } else { ".dll" };
    MissingDll {
        name: format!("{name}{ending}"),
        requester: requester.path.into(),
        lacking_copy: None,
    }
}

/// The loader may give up at the first import that it misses, and leave others that it could find.
fn absent_imports<'a>(process: &Process, file: &'a MappedFile) -> Vec<&'a str> {
    let needed = &file.binary.needed;
    let at_start = &needed[..needed.len() - file.binary.delayed];
    let mut absent = Vec::from_iter(at_start.iter().map(String::as_str));
    absent.retain(|name| is_absent(process, name));

    let search = Search::new(&Variables::of_this_process());
    let is_nowhere = |name: &&str| search.dll_copies(name, file.path.parent()).is_empty();
    match Vec::from_iter(absent.iter().copied().filter(is_nowhere)) {
        nowhere if !nowhere.is_empty() => nowhere,
        // Some copy lies where this program does not look, as on `PATH` for Python.
        _ => absent.into_iter().take(1).collect(),
    }
}

/// The DLLs of which the process got a copy without a function that `file` imports.
fn unmet_functions(process: &Process, file: &MappedFile) -> Vec<MissingDll> {
    let map = |path: &Path| File::open(path).and_then(Mapping::new).ok();
    let Some(bytes) = map(file.path) else {
        return Vec::new();
    };
    let Ok(importer) = Pe::parse(&bytes) else {
        return Vec::new();
    };

    let mut imports = importer.imports();
    imports.retain(|it| !it.is_delayed && !dlls::comes_with_windows(it.library));
    let unmet = imports.iter().filter_map(|import| {
        let path = process.mapped(import.library)?;
        let bytes = map(path)?;
        let exported = HashSet::from_iter(Pe::parse(&bytes).ok()?.exported_names());

        let names = importer.imported_functions(import).map(|(_, name)| name);
        let lacking = names.filter(|name| !name.is_empty() && !exported.contains(name));
        let functions = Vec::from_iter(lacking.map(String::from));
        (!functions.is_empty()).then(|| MissingDll {
            lacking_copy: Some((path.into(), functions)),
            ..absent_dll(import.library, file)
        })
    });
    unmet.collect()
}
