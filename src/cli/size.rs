//! `kcheck size`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use miette::{Result, bail};

use super::Status;
use super::inputs::Scanning;
use super::output::{Format, Output, printable_error, tell};
use crate::base::target::{Gpu, GpuList};
use crate::base::wording::parse_size;
use crate::model::Wanted;
use crate::model::api;
use crate::queries::size::{Breakdown, Goal, Grouping};
use crate::report::{json_v1, text};

/// Show what fills a library or a package, and what would make it smaller
///
/// The rows add up to the size of the files that hold device code.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck size demo.whl
  kcheck size libdemo.so --by family
  kcheck size demo.whl --keep sm_80,sm_90 --limit 100MiB")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What each row stands for
    #[arg(long, value_enum, default_value = "target", value_name = "KEY")]
    by: By,
    /// Estimate a build for only these GPUs, named as for 'check --gpu'
    #[arg(long, value_name = "GPU")]
    keep: Vec<GpuList>,
    /// Say which steps bring the files within this size, such as 100MB, or PyPI's 100MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    limit: Option<u64>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    /// The code for one target
    Target,
    /// One library or code object
    File,
    /// The ELF sections of one name, such as debug information
    Section,
    /// The machine code of all instances of one template
    Family,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let scanning = &arguments.scanning;
    let (inventory, status) = scanning.scan_whole(&arguments.paths, Wanted::default());
    if inventory.images.is_empty() {
        bail!("the inputs hold no GPU code");
    }

    let lists = arguments.keep.iter();
    let kept: Vec<Gpu> = lists.flat_map(|list| list.gpus.clone()).collect();
    for gpu in &kept {
        let mut bundles = inventory.bundles.iter();
        if bundles
            .all(|(bundle, _)| api::candidate_images(&inventory, bundle, gpu, None).is_empty())
        {
            tell(&format!(
                "there is no code for {gpu}, so the estimate counts none"
            ));
        }
    }

    let grouping = match arguments.by {
        By::Target => Grouping::Target,
        By::File => Grouping::File,
        By::Section => Grouping::Section,
        By::Family => Grouping::Family,
    };
    let goal = Goal {
        kept: &kept,
        limit: arguments.limit,
    };
    let breakdown = Breakdown::of(&inventory, grouping, goal).map_err(printable_error)?;

    let output = &arguments.output;
    output.write(|out, look| match output.format {
        Format::Text => text::sizes(out, &breakdown, look),
        Format::Json => json_v1::write(out, &json_v1::sizes(&breakdown)),
    })?;
    Ok(status)
}
