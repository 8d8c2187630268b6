//! `kcheck run`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use miette::Result;

use super::inputs::Scanning;
use super::output::{Format, Output, about, emit};
use super::pipeline::{self, Machine, Request};
use super::report::BugReport;
use super::scope::Scope;
use super::{Status, files};
use crate::judge::gate::Policy;
use crate::machine::observe;
use crate::model::Question;
use crate::report::{json_v1, text};
use crate::scan::Links;

/// Run a program, and judge the GPU code that it and its children really load
///
/// The program keeps its terminal, its input and its signals. kcheck reports when it has ended.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck run -- ./app --size 64
  kcheck run --report report.md -- python train.py")]
pub struct Arguments {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Also write a bug report to FILE; - prints it in place of the result
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        command,
        report,
        output,
        scanning,
    } = &arguments;
    files::expect_distinct(report.as_deref(), output.output.as_deref())?;
    for word in command {
        files::protect(word.as_ref());
    }

    // A document on standard output must not be mixed with what the program prints.
    let prints_report = report.as_ref().is_some_and(|path| path == "-");
    let prints_json = output.format == Format::Json && output.goes_to_stdout();
    let prints_document = prints_report || prints_json;

    // Asking a driver about its GPUs takes a while, so that is done while the program runs.
    let detection = std::thread::spawn(Machine::local);
    let observation = observe::run(command, prints_document)
        .map_err(|error| about(command[0].as_ref(), error))?;

    let request = Request {
        question: Question::Program(observation.execution.clone()),
        paths: &[],
        scanning,
        details: None,
        machine: detection.join().expect("detection does not panic"),
        scope: Scope {
            links: Links::Observed(observation),
            is_quick: true,
        },
        loader: None,
    };
    let outcome = pipeline::analyse(request, &Policy::default())?;

    let mut shown = Ok(());
    if !prints_report || output.output.is_some() {
        shown = output.write(|out, look| match output.format {
            Format::Text => text::gate(out, outcome, look),
            Format::Json => json_v1::write(out, &json_v1::analysis(outcome, None)),
        });
    }
    if let Some(path) = report {
        let markdown = BugReport::new(outcome.take_subject(), false).markdown();
        emit(Some(path), |out, _| out.write_all(markdown.as_bytes()))?;
    }
    shown?;
    Ok(Status::of_verdict(outcome.verdicts.overall))
}
