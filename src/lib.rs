//! The `kcheck` command. Programs use its command line and its JSON; see `docs/architecture.md` for the code.

mod api;
mod bytes;
mod cli;
mod config;
mod container;
mod diff;
mod elf;
mod extract;
mod facts;
mod fingerprint;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, not(fuzzing)))]
mod fuzz;
mod gate;
mod host;
mod image;
mod linker;
mod load;
mod matrix;
mod model;
mod names;
mod observe;
mod occupancy;
mod pe;
mod provenance;
mod report;
mod rules;
mod scan;
mod show;
mod side;
mod size;
mod system;
mod target;
mod wording;

/// Runs kcheck on this process's arguments. `load` starts the same executable again, which must call this too.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
