//! The `kcheck` command. Programs use its command line and its JSON; see `docs/architecture.md` for the code.

mod base;
mod cli;
mod formats;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, not(fuzzing)))]
mod fuzz;
mod judge;
mod machine;
mod model;
mod queries;
mod report;
mod scan;

/// Runs kcheck on this process's arguments. `load` starts the same executable again, which must call this too.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
