//! Reads paths into an inventory: recursion, limits and threads. It knows no single format.

mod assemble;
mod descend;
mod inputs;
mod limits;
mod reopen;
mod unpack;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rayon::prelude::*;

use self::descend::{Found, Scanner};
pub use self::inputs::open_file;
use self::inputs::{Input, Inputs};
pub use self::limits::Limits;
pub use self::reopen::{Reopener, Route};
use crate::bytes::pool::Pool;
use crate::model::{Inventory, Needs};
use crate::names::Interner;

#[derive(Default)]
pub struct Options {
    pub needs: Needs,
    /// Details are read only for these targets, if there are any.
    pub detailed_targets: Vec<String>,
    pub limits: Limits,
}

/// Told how much work there is, and how much of it is done.
pub trait Progress: Sync {
    fn add_work(&self, _amount: u64) {}
    fn advance(&self, _amount: u64) {}
}

impl Progress for () {}

pub fn scan(paths: &[PathBuf], options: &Options, progress: &dyn Progress) -> Inventory {
    let (names, pool) = (Interner::new(), Pool::default());
    let scanner = Scanner {
        options,
        names: &names,
        pool: &pool,
        progress,
    };
    let read = |inputs: Vec<Input>| -> Vec<Found> {
        progress.add_work(inputs.iter().map(|input| input.size).sum());
        inputs
            .into_par_iter()
            .with_max_len(1)
            .filter_map(|input| scanner.read_input(input))
            .collect()
    };
    let mut inputs = Inputs::default();
    let mut found = read(inputs.expand(paths));

    let mut leads = BTreeMap::<PathBuf, Vec<String>>::new();
    for lead in found.iter().flat_map(Found::leads) {
        leads.entry(lead.path).or_default().extend(lead.key_prefix);
    }
    found.extend(read(
        leads
            .into_iter()
            .filter_map(|(path, key_prefixes)| inputs.follow(path, key_prefixes))
            .collect(),
    ));
    assemble::assemble(found, names.finish())
}

/// Scans bytes that are in memory, as if they were a file of that name.
#[cfg(any(test, fuzzing))]
pub fn scan_bytes(name: &str, data: &[u8], options: &Options) -> Inventory {
    let (names, pool) = (Interner::new(), Pool::default());
    let found = Scanner {
        options,
        names: &names,
        pool: &pool,
        progress: &(),
    }
    .read_bytes(name.into(), data, None, &[]);
    assemble::assemble(found.into_iter().collect(), names.finish())
}
