//! Opens host libraries after the GPU has started, and looks their symbols up by host address.

use std::ffi::OsString;

use foldhash::HashSet;

use super::Job;
use super::protocol::{Key, Lookup, Request};
use crate::model::{BundleId, FileId, Host, Registration, VariableKind};
use crate::names::NameId;

pub fn load(job: &mut Job) {
    let inventory = job.inventory;
    let platform = crate::api::for_gpu(&job.device.gpu).platform;
    let is_for_gpu = |file: &FileId| {
        inventory
            .file_images(*file)
            .any(|image| image.target.concerns(&job.device.gpu))
    };
    let mut opened = Vec::new();
    for file in inventory
        .files_with_code()
        .filter(is_for_gpu)
        .collect::<Vec<_>>()
    {
        let node = inventory.files[file].node;
        let host = inventory
            .hosts
            .iter()
            .find(|host| host.node == node && host.linkage.is_library && platform.is_some());
        let (Some(host), Some(origin)) = (host, &inventory.nodes[node].origin) else {
            job.results.record_skipped(
                1,
                "file",
                "--host takes unpacked x86-64 libraries that link HIP or CUDA dynamically",
            );
            continue;
        };
        if let Some(gap) = &host.gap {
            job.results.record_skipped(
                1,
                "file",
                &format!("some registrations may be unknown: {gap}"),
            );
        }
        // A bare name would be searched for.
        let path: OsString = std::path::absolute(&origin.path).unwrap_or_default().into();
        let symbols = symbols(job, host, &path);
        job.progress.add_work(symbols.len() as u64);
        let mut attempt = job.attempt(node);
        match job.session.establish(Request::Open(path)) {
            Ok(_) => {
                attempt.log = job.session.take_log();
                opened.push((attempt, symbols));
            }
            Err(cause) => job.refuse(attempt, cause, &symbols),
        }
    }
    opened
        .into_iter()
        .for_each(|(attempt, symbols)| job.resolve(attempt, &symbols));
}

/// Those that the GPU's image lacks come last, since each of them may kill the worker.
fn symbols(job: &mut Job, host: &Host, library: &OsString) -> Vec<(NameId, Lookup)> {
    let inventory = job.inventory;
    let bundles = &inventory.files[inventory.nodes[host.node].file].bundles;
    let images = bundles
        .iter()
        .filter_map(|&bundle| Some((bundle, inventory.choose(bundle, &job.device.gpu)?.image)));
    let present: HashSet<_> = images
        .flat_map(|(bundle, image)| image.symbol_names().map(move |name| (bundle, name)))
        .collect();

    let mut registrations: Vec<_> = host.effective_registrations().collect();
    let managed = registrations
        .extract_if(.., |entry| entry.variable == Some(VariableKind::Managed))
        .count();
    job.results.record_skipped(
        managed,
        "variable",
        "a managed variable has no lookup by host address",
    );
    registrations
        .sort_by_key(|registration| !present.contains(&(registration.bundle, registration.name)));
    let lookup = |registration: &Registration<BundleId>| {
        let address = registration.address;
        let symbol = address
            .shared_symbol()
            .map(|symbol| inventory.names.mangled(symbol).into());
        let key = Key::Address {
            library: library.clone(),
            offset: address.offset,
            symbol,
        };
        (
            registration.name,
            Lookup {
                is_variable: registration.variable.is_some(),
                key,
            },
        )
    };
    registrations.into_iter().map(lookup).collect()
}
