//! `kcheck doctor`.

use clap::Args;
use miette::Result;

use super::Status;
use super::inputs::Scanning;
use super::output::{Format, Output};
use super::pipeline::{self, Machine, Request};
use super::scope::Scope;
use crate::judge::gate::Policy;
use crate::machine::load::probe;
use crate::model::Question;
use crate::report::{json_v1, text};

/// Judge this machine: start its runtimes, and load a kernel on each GPU
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck doctor
  docker run --rm IMAGE kcheck doctor")]
pub struct Arguments {
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments) -> Result<Status> {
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
    let outcome = pipeline::analyse(request, &Policy::default())?;

    let output = &arguments.output;
    output.write(|out, look| match output.format {
        Format::Text => text::doctor(out, outcome, look),
        Format::Json => json_v1::write(out, &json_v1::analysis(outcome, None)),
    })?;
    Ok(Status::of_verdict(outcome.verdicts.overall))
}
