//! `kcheck doctor`.

use clap::Args;
use miette::Result;

use super::Status;
use super::inputs::Scanning;
use super::output::{Format, Output};
use super::pipeline::{self, Machine, Request};
use super::policy::{VerdictFlags, status_of};
use super::scope::Scope;
use crate::judge::config::Config;
use crate::machine::load::probe;
use crate::model::Question;
use crate::report::{json_v1, text};

/// Judge this machine: start its runtimes, and load a kernel on each GPU
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck doctor
  docker run --rm --gpus all IMAGE kcheck doctor --strict")]
pub struct Arguments {
    #[command(flatten)]
    verdict: VerdictFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let policy = arguments.verdict.over(Config::default())?;
    let request = Request {
        question: Question::Machine,
        paths: &[],
        scanning: &Scanning::default(),
        details: None,
        machine: Machine {
            may_detect: true,
            local: Some(probe::examine()),
            ..Machine::default()
        },
        scope: Scope::default(),
        loader: None,
    };
    let outcome = pipeline::analyse(request, &policy)?;

    let output = &arguments.output;
    output.write(|out, look| match output.format {
        Format::Text => text::doctor(out, outcome, look),
        Format::Json => json_v1::write(out, &json_v1::analysis(outcome, None)),
    })?;
    Ok(status_of(outcome, &policy))
}
