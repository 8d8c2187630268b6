//! The command line: one file for each command.

mod check;
mod devices;
mod diff;
mod explain;
mod extract;
mod files;
#[cfg(test)]
mod generated;
mod gpus;
mod init;
mod inputs;
mod inspect;
mod launch;
mod load;
mod matrix;
mod output;
mod pipeline;
mod policy;
mod progress;
mod report;
mod scope;
mod selection;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use miette::{IntoDiagnostic, Result};

use crate::load::worker;
use crate::model::Inventory;

/// Demangling and nested containers recurse deeply. Only what is touched becomes memory.
const STACK_SIZE: usize = 32 << 20;

/// Will these GPU kernels load on that GPU, and if not, why?
///
/// kcheck reads AMD, NVIDIA and Intel GPU code in libraries, packages and caches, with no vendor toolkit and no GPU.
#[derive(Parser)]
#[command(
    name = "kcheck",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  kcheck inspect libdemo.so
  kcheck check demo.whl --gpu gfx90a,gfx1100,sm_90
  kcheck explain 'invalid device function'

Exit status: 0 if there is no error-level finding, 1 if there is one, 2 if the job could not be done."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Inspect(inspect::Arguments),
    Check(check::Arguments),
    Load(load::Arguments),
    Report(report::Arguments),
    Matrix(matrix::Arguments),
    Init(init::Arguments),
    Diff(diff::Arguments),
    Extract(extract::Arguments),
    Devices(devices::Arguments),
    Explain(explain::Arguments),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean = 0,
    Findings = 1,
    Trouble = 2,
}

impl Status {
    /// `Trouble` if an input could not be read.
    fn of_reading(inventory: &Inventory) -> Self {
        if inventory.unreadable().next().is_some() {
            Self::Trouble
        } else {
            Self::Clean
        }
    }
}

pub fn run() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|argument| argument == worker::WORKER_FLAG)
    {
        return if worker::serve().is_ok() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        };
    }
    let command = Cli::parse().command;
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_SIZE)
        .build()
        .into_diagnostic();
    let status = pool
        .and_then(|pool| pool.install(|| dispatch(command)))
        .unwrap_or_else(|error| {
            output::complain_of(&error);
            Status::Trouble
        });
    ExitCode::from(status as u8)
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Load(arguments) => load::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Matrix(arguments) => matrix::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Extract(arguments) => extract::run(arguments),
        Command::Devices(arguments) => devices::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
    }
}
