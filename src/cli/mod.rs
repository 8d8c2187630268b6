//! The command line: one file for each command.

mod check;
mod devices;
mod diff;
mod doctor;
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
mod run;
mod scope;
mod selection;
mod show;
mod size;
mod status;
mod threads;
#[cfg(windows)]
mod wildcards;

use std::path::Path;
use std::process::ExitCode;

use clap::error::ContextKind;
use clap::{Parser, Subcommand};
use miette::{IntoDiagnostic, Result};

use self::status::Status;
use crate::base::linker::Binary;
use crate::base::wording::shell_word;
use crate::machine::load::worker;

/// Will these GPU kernels load on that GPU, and if not, why?
///
/// kcheck reads the AMD, NVIDIA, Intel and Vulkan code in programs, libraries, packages and caches.
/// It needs no vendor toolkit, and no GPU unless it is to load the code.
#[derive(Parser)]
#[command(
    name = "kcheck",
    version,
    max_term_width = 100,
    mut_subcommands = status::describe,
    after_help = "\
Examples:
  kcheck run -- python train.py
  kcheck inspect libdemo.so
  kcheck check demo.whl --gpu gfx90a,gfx1100,sm_90
  kcheck explain 'invalid device function'

Exit status, which each command's --help gives in full:
  0  The job was done
  1  An error was found by run, doctor, check or load, or a change by diff --fail-on
  2  The job could not be done"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Doctor(doctor::Arguments),
    Inspect(inspect::Arguments),
    Check(check::Arguments),
    Load(load::Arguments),
    Report(report::Arguments),
    Matrix(matrix::Arguments),
    Init(init::Arguments),
    Show(show::Arguments),
    Size(size::Arguments),
    Diff(diff::Arguments),
    Extract(extract::Arguments),
    Devices(devices::Arguments),
    Explain(explain::Arguments),
}

pub fn run() -> ExitCode {
    let first_argument = std::env::args_os().nth(1).unwrap_or_default();
    if first_argument == worker::WORKER_FLAG {
        return match worker::serve() {
            Ok(_) => ExitCode::SUCCESS,
            Err(_) => ExitCode::FAILURE,
        };
    }

    let arguments = Vec::from_iter(std::env::args_os());
    #[cfg(windows)]
    let arguments = wildcards::expand(<Cli as clap::CommandFactory>::command(), arguments);

    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(error) => match advice_for_path(&error) {
            Some(advice) => {
                output::tell(&advice);
                return ExitCode::from(Status::Trouble as u8);
            }
            None => error.exit(),
        },
    };

    let status = run_in_pool(command).unwrap_or_else(|error| {
        output::complain_of(&error);
        Status::Trouble
    });
    ExitCode::from(status as u8)
}

/// What to say to someone who has given a file and no command.
fn advice_for_path(error: &clap::Error) -> Option<String> {
    let word = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let path = Path::new(&word);
    let is_executable = Binary::open(path).is_some_and(|binary| binary.is_executable);
    let typed = shell_word(&word);

    if is_executable || path.extension() == Some("sh".as_ref()) {
        Some(format!(
            "{word} is a program: 'kcheck run -- {typed}' runs it and judges what it loads, and \
            'kcheck check {typed}' judges it without running it"
        ))
    } else if word.starts_with("python") || word.ends_with(".py") {
        Some("to judge what a Python program loads, try 'kcheck run -- python SCRIPT'".into())
    } else if path.exists() {
        Some(format!(
            "a command comes first: 'kcheck check {typed}' judges it, and 'kcheck inspect {typed}' \
            shows what is in it"
        ))
    } else {
        None
    }
}

fn run_in_pool(command: Command) -> Result<Status> {
    let pool = threads::pool().into_diagnostic()?;
    pool.install(|| dispatch(command))
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Run(arguments) => run::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Load(arguments) => load::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Matrix(arguments) => matrix::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Show(arguments) => show::run(arguments),
        Command::Size(arguments) => size::run(arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Extract(arguments) => extract::run(arguments),
        Command::Devices(arguments) => devices::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
    }
}
