//! `kcheck matrix`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use miette::Result;

use super::Status;
use super::inputs::Scanning;
use super::output::Output;
use super::pipeline;
use super::policy::ConfigChoice;

use crate::report::{self, json_v1};

/// Show which GPUs and runtimes each package supports
///
/// It counts compatible GPUs, generic targets and code that a driver compiles. Of the config, only
/// 'exclude' and the exceptions apply. This machine's GPUs play no part.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck matrix dist
  kcheck matrix dist --format markdown >> release-notes.md")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    output: Output<MatrixFormat>,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MatrixFormat {
    Text,
    Json,
    Markdown,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let (outcome, matrix) = pipeline::survey(
        &arguments.paths,
        &arguments.scanning,
        &arguments.config.read()?,
    )?;

    let output = &arguments.output;
    output.write(|out, look| match output.format {
        MatrixFormat::Text => report::matrix::text(out, &outcome, &matrix, look),
        MatrixFormat::Json => json_v1::write(out, &json_v1::matrix(&outcome, &matrix)),
        MatrixFormat::Markdown => report::matrix::markdown(out, &outcome, &matrix),
    })?;
    Ok(Status::of_reading(&outcome.inventory))
}
