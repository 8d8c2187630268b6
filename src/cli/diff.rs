//! `kcheck diff`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use miette::Result;

use super::Status;
use super::inputs::Scanning;
use super::launch::LaunchFlags;
use super::output::{Output, printable_error, tell};
use super::selection::Selection;
use crate::base::wording::{list_all, printable};
use crate::judge::matrix;
use crate::model::{Filter, Wanted};
use crate::queries::diff::{self, Build, Kind, Threshold, instructions};
use crate::report::{changes, json_v1, text};

/// Show what changed between two builds
///
/// Files are paired by name, and compared on the targets that both have.
/// Hashes and inline namespaces that compilers and libraries put into names are ignored.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck diff old/libdemo.so new/libdemo.so
  kcheck diff demo-1.0.whl demo-1.1.whl --fail-on target-lost,kernel-lost,runtime
  kcheck diff old.hsaco new.hsaco --name gemm --disassemble
  kcheck diff old.so new.so --fail-on regression --threshold 10% --format markdown")]
pub struct Arguments {
    /// The earlier file, folder or package
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// Exit with 1 on this kind of change. A number, such as spills, counts only if it got worse;
    /// regression means any change for the worse
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(gates()))]
    fail_on: Vec<String>,
    /// Let a number get worse by this much, as in 10%, registers=8 or code-size=4KiB
    #[arg(
        long,
        value_name = "[KIND=]AMOUNT",
        value_delimiter = ',',
        requires = "fail_on"
    )]
    threshold: Vec<Threshold>,
    /// List the instructions that changed in one kernel, with llvm-objdump or nvdisasm
    #[arg(long)]
    disassemble: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    output: Output<Format>,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

fn gates() -> impl Iterator<Item = &'static str> {
    let kinds = Kind::NAMES.map(|(_, name)| name);
    ["any", "regression"].into_iter().chain(kinds)
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        selection,
        output,
        scanning,
        ..
    } = &arguments;
    let wanted = Wanted {
        details: true,
        checks: true,
    };
    let (old, old_status) = scanning.scan_whole(std::slice::from_ref(&arguments.old), wanted);
    let (new, new_status) = scanning.scan_whole(std::slice::from_ref(&arguments.new), wanted);
    let status = old_status.max(new_status);
    let is_empty = [old.images.is_empty(), new.images.is_empty()];
    if is_empty == [true, true] || status == Status::Trouble && is_empty.contains(&true) {
        miette::bail!("there is no device code to compare");
    }

    let (old, new) = rayon::join(
        || matrix::most_demanding(old),
        || matrix::most_demanding(new),
    );
    let builds = [&old, &new].map(|(inventory, support)| {
        let by_target = Filter::new(inventory, &selection.target, &[]);
        Build::new(inventory, support, by_target, selection.within(inventory))
    });
    let comparison = diff::compare(&builds, arguments.launch.launch());
    if comparison
        .summaries
        .iter()
        .all(|summary| summary.targets.is_empty())
    {
        miette::bail!("{}", printable(&selection.why_empty(&new.0)));
    }
    let mut instructions = None;
    if arguments.disassemble {
        instructions = instructions::of(&comparison, [&old.0, &new.0]).map_err(printable_error)?;
    }
    let instructions = instructions.as_ref();
    output.write(|out, look| match output.format {
        Format::Text => text::changes(out, &comparison, instructions, look),
        Format::Json => json_v1::write(out, &json_v1::changes(&comparison, instructions)),
        Format::Markdown => changes::markdown(out, &comparison, instructions, look.shows_all),
    })?;

    let tripping = comparison
        .changes
        .iter()
        .filter(|change| change.trips(&arguments.fail_on, &arguments.threshold));
    let mut kinds: Vec<_> = tripping.map(|change| change.kind.name()).collect();
    kinds.dedup();
    if kinds.is_empty() {
        return Ok(status);
    }
    tell(&format!("failed on {}", list_all(kinds)));
    Ok(status.max(Status::Findings))
}
