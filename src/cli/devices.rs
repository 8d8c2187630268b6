//! `kcheck devices`.

use clap::Args;
use miette::Result;

use super::Status;
use super::gpus::Gpus;
use super::output::{Format, Output};
use super::policy::ConfigChoice;
use crate::base::target::Vendor;
use crate::base::variables::Variables;
use crate::report::{json_v1, text};

/// Show the GPUs and runtime that a check would assume, and where that knowledge came from
///
/// It leaves out those that a package claims, or that the config lists or records for one.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck devices
  kcheck devices --system pasted.txt")]
pub struct Arguments {
    #[command(flatten)]
    gpus: Gpus,
    #[command(flatten)]
    config: ConfigChoice,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let config = arguments.config.read()?;
    let system = arguments
        .gpus
        .machine(&config)?
        .resolve(&Vendor::ALL, &Variables::of_this_process());

    let output = &arguments.output;
    output.write(|out, look| match output.format {
        Format::Text => text::devices(out, &system, look),
        Format::Json => json_v1::write(out, &json_v1::devices(&system)),
    })?;
    Ok(Status::Clean)
}
