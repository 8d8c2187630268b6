use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use miette::Result;

use super::Status;
use super::inputs::Scanning;
use super::output::{Format, Output, tell};
use crate::diff::{self, Kind};
use crate::model::Needs;
use crate::report::{json_v1, text};
use crate::wording::list;

/// Show what changed between two builds
///
/// Files are paired by name, and compared on the targets that both have.
/// Hashes that compilers put into names are no change.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck diff old/libdemo.so new/libdemo.so
  kcheck diff demo-1.0.whl demo-1.1.whl --fail-on target-lost,kernel-lost,runtime")]
pub struct Arguments {
    /// The earlier file or folder
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// Exit with 1 on such a change. A measure counts if it grew; a regression is any loss or growth
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(gates()))]
    fail_on: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scanning: Scanning,
}

fn gates() -> impl Iterator<Item = &'static str> {
    ["any", "regression"]
        .into_iter()
        .chain(Kind::NAMES.map(|kind| kind.1))
}

pub fn run(
    Arguments {
        old,
        new,
        fail_on,
        output,
        scanning,
    }: Arguments,
) -> Result<Status> {
    let [(old, old_status), (new, new_status)] = [old, new].map(|path| {
        scanning.scan_whole(
            &[path],
            Needs {
                details: true,
                checks: false,
            },
        )
    });
    let status = old_status.max(new_status);
    if old.images.is_empty() && new.images.is_empty()
        || status == Status::Trouble && (old.images.is_empty() || new.images.is_empty())
    {
        miette::bail!("there is no device code to compare");
    }
    let changes = diff::compare(&old, &new);
    output.write(|out, look| match output.format {
        Format::Text => text::changes(out, [&old, &new], &changes, look),
        Format::Json => json_v1::write(out, &json_v1::changes([&old, &new], &changes)),
    })?;
    let mut tripped: Vec<_> = changes
        .iter()
        .filter(|change| change.trips(&fail_on))
        .map(|change| change.kind.name())
        .collect();
    tripped.dedup();
    if tripped.is_empty() {
        return Ok(status);
    }
    tell(&format!("failed on {}", list(tripped, Kind::NAMES.len())));
    Ok(status.max(Status::Findings))
}
