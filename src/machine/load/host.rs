//! Opens host libraries after the GPU has started, and looks their symbols up by host address.

use std::ffi::OsString;

use foldhash::HashSet;

use super::Job;
use super::protocol::{Lookup, Request, SymbolKey, SymbolKind};
use super::session::{Failure, Session};
use super::trial::{Symbol, Trial};
use crate::model::{FileId, Host, LoadResults, VariableKind};

const UNSUITABLE_FILE: &str =
    "--host takes unpacked x86-64 libraries that link HIP or CUDA dynamically";

struct HostLibrary<'a> {
    host: &'a Host,
    path: OsString,
}

pub fn load(job: &Job, session: &mut Session) -> LoadResults {
    let inventory = job.inventory;
    let mut results = LoadResults::default();

    // All are opened before any is used, since a later one can break an earlier one.
    let mut opened = Vec::new();
    for file in inventory.files_with_code() {
        let mut images = inventory.file_images(file);
        if !images.any(|image| image.target.concerns(&job.device.gpu)) {
            continue;
        }
        match host_library(job, file) {
            Some(library) => opened.extend(open(job, session, library, &mut results)),
            None => results.record_skipped(1, "file", UNSUITABLE_FILE),
        }
    }

    for trial in opened {
        results.append(trial.resolve(session));
    }
    results
}

fn host_library<'a>(job: &Job<'a>, file: FileId) -> Option<HostLibrary<'a>> {
    let inventory = job.inventory;
    let node = inventory.files[file].node;
    let host = inventory.hosts.iter().find(|host| host.node == node)?;
    if !host.linkage.is_library || job.backend.api.platform.is_none() {
        return None;
    }

    // A bare name would be searched for.
    let path = std::path::absolute(&inventory.nodes[node].origin.as_ref()?.path).ok()?;
    Some(HostLibrary {
        host,
        path: path.into(),
    })
}

/// Returns the library's trial if it opens.
fn open<'a>(
    job: &'a Job,
    session: &mut Session,
    library: HostLibrary,
    results: &mut LoadResults,
) -> Option<Trial<'a>> {
    let host = library.host;
    if let Some(doubt) = &host.doubt {
        let reason = format!("some registrations may be unknown: {doubt}");
        results.record_skipped(1, "file", &reason);
    }
    let symbols = symbols(job, &library, results);
    job.progress.add_work(symbols.len() as u64);

    let mut trial = Trial::new(job, host.node, symbols);
    let request = Request::Open {
        path: library.path,
        is_python_module: host.linkage.is_python_module,
    };
    match session.establish(request) {
        Ok(_) => {
            trial.attempt.log = session.take_log();
            return Some(trial);
        }
        Err(Failure::Unsupported(reason)) => results.record_skipped(1, "file", &reason),
        Err(failure) => results.append(trial.not_loaded(session, &failure)),
    }
    None
}

/// The symbols that the library registers. Those that the GPU's image lacks come last, since each
/// of them may kill the worker.
fn symbols(job: &Job, library: &HostLibrary, results: &mut LoadResults) -> Vec<Symbol> {
    let inventory = job.inventory;
    let file = inventory.nodes[library.host.node].file;

    let mut present = HashSet::default();
    for &bundle in &inventory.files[file].bundles {
        if let Some(image) = job.image_of(bundle) {
            present.extend(image.symbol_names().map(|name| (bundle, name)));
        }
    }
    let mut registrations: Vec<_> = library.host.effective_registrations().collect();
    registrations.sort_by_key(|entry| !present.contains(&(entry.bundle, entry.name)));

    let mut symbols = Vec::new();
    for registration in registrations {
        let kind = match registration.variable {
            Some(VariableKind::Managed) => {
                let reason = "a managed variable has no lookup by host address";
                results.record_skipped(1, "variable", reason);
                continue;
            }
            Some(_) => SymbolKind::Variable,
            None => SymbolKind::Kernel,
        };
        let shared = registration.address.shared_symbol();
        let key = SymbolKey::Address {
            library: library.path.clone(),
            offset: registration.address.offset,
            symbol: shared.map(|symbol| inventory.names.mangled(symbol).into()),
        };
        symbols.push(Symbol {
            name: registration.name,
            lookup: Lookup { kind, key },
        });
    }
    symbols
}
