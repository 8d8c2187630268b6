//! Turns paths into an inventory, in three steps.
//!
//! 1. `discover` finds the files: those that were given, and those that they depend on.
//! 2. `read` goes down through each file's containers to its images, on all cores.
//! 3. `link` joins what was read: hosts to bundles, libraries to side files, files to groups.

mod calls;
mod discover;
mod link;
mod paths;
mod read;
mod reopen;
mod standard_input;

use std::path::PathBuf;

use rayon::prelude::*;

pub use self::calls::join_calls;
use self::discover::{Discovery, Input, find_programs};
pub use self::discover::{Exclusion, Exclusions, Links, module_paths};
pub use self::paths::open_file;
pub use self::read::Limits;
use self::read::{Found, Reader};
pub use self::reopen::{Reopener, Route};
use crate::base::bytes::pool::Pool;
use crate::base::names::Interner;
use crate::base::target::Gpu;
use crate::base::variables::Variables;
use crate::model::{Inventory, Wanted};

#[derive(Default)]
pub struct Options {
    pub wanted: Wanted,
    /// Details are read only for these targets, if there are any.
    pub detailed_targets: Vec<String>,
    pub limits: Limits,
    pub exclusions: Exclusions,
    pub links: Links,
    /// The variables that tell where libraries and their side files are.
    pub variables: Variables,
    /// If there are any, only the images that these GPUs would get are read.
    pub only_for: Vec<Gpu>,
}

/// Is told how much work there is, and how much of it is done.
pub trait Progress: Sync {
    fn add_work(&self, _amount: u64) {}
    fn advance(&self, _amount: u64) {}
    /// A step of this name begins, and is one that may take long.
    fn begin(&self, _step: &str) {}
    fn end(&self, _step: &str) {}
}

impl Progress for () {}

pub fn scan(paths: &[PathBuf], options: &Options, progress: &dyn Progress) -> Inventory {
    let names = Interner::new();
    let pool = Pool::default();
    let reader = Reader {
        options,
        names: &names,
        pool: &pool,
        progress,
    };

    let read_all = |inputs: Vec<Input>| -> Vec<Found> {
        progress.add_work(inputs.iter().map(|input| input.size).sum());
        let inputs = inputs.into_par_iter().with_max_len(1);
        // Most files give nothing, and so should not take the room of what others give.
        let read = inputs.map(|input| reader.read_input(input).map(Box::new));
        let read = read.collect::<Vec<_>>();
        let mut found = Vec::with_capacity(read.iter().flatten().count());
        found.extend(read.into_iter().flatten().map(|each| *each));
        found
    };

    let mut discovery = Discovery::default();
    let mut found = read_all(discovery.expand(paths, &options.exclusions));
    let programs = find_programs(&mut found, &discovery, &options.links, &options.variables);
    found.extend(read_all(discovery.libraries_of(&programs)));

    let mut followed = 0;
    while followed < found.len() {
        let dependencies = discovery.dependencies_of(&found[followed..], &options.variables);
        followed = found.len();
        found.extend(read_all(dependencies));
    }

    // Linking takes memory too, so the buffers go first.
    drop(pool);
    Inventory {
        programs,
        ..link::link(
            found,
            discovery.expected,
            names.finish(),
            &options.variables,
        )
    }
}
