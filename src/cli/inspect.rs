//! `kcheck inspect`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use miette::Result;

use super::Status;
use super::gpus::Gpus;
use super::inputs::Scanning;
use super::launch::LaunchFlags;
use super::output::{Format, Output, tell};
use super::pipeline::{self, Request};
use super::scope::Scope;
use super::selection::Selection;
use crate::judge::gate::{Outcome, Policy};
use crate::model::{Filter, Question};
use crate::report::listing::{Listing, Order};
use crate::report::{json_v1, text};

/// The rows of a list on a terminal, unless `--limit` or `--all` says otherwise.
const TERMINAL_ROWS: usize = 40;

/// Show the targets, kernels and variables in GPU code, and what is wrong with it
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck inspect libdemo.so
  kcheck inspect libdemo.so --kernels --target gfx90a --sort spills
  kcheck inspect demo.whl --tree")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// List kernels: arguments, registers, spills, shared memory, scratch, code size and occupancy
    #[arg(long)]
    kernels: bool,
    /// List device variables
    #[arg(long)]
    variables: bool,
    /// Show how the containers nest
    #[arg(long)]
    tree: bool,
    /// Order the lists; the largest numbers and the lowest occupancy come first
    #[arg(long, value_enum, value_name = "KEY")]
    sort: Option<SortKey>,
    /// List names as they are stored
    #[arg(long)]
    mangled: bool,
    /// The most rows in a list; 0 is all [default: 40 on a terminal, otherwise all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    launch: LaunchFlags,
    #[command(flatten)]
    gpus: Gpus,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, ValueEnum)]
enum SortKey {
    Name,
    #[value(alias = "code-size", alias = "code")]
    Size,
    #[value(alias = "regs")]
    Registers,
    Spills,
    #[value(alias = "sspills")]
    ScalarSpills,
    #[value(alias = "shared-memory", alias = "shared")]
    Lds,
    Scratch,
    #[value(alias = "occ")]
    Occupancy,
}

impl From<SortKey> for Order {
    fn from(key: SortKey) -> Self {
        match key {
            SortKey::Name => Self::Name,
            SortKey::Size => Self::Size,
            SortKey::Registers => Self::Registers,
            SortKey::Spills => Self::Spills,
            SortKey::ScalarSpills => Self::ScalarSpills,
            SortKey::Lds => Self::SharedMemory,
            SortKey::Scratch => Self::Scratch,
            SortKey::Occupancy => Self::Occupancy,
        }
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments {
        paths,
        selection,
        gpus,
        output,
        scanning,
        ..
    } = &arguments;
    let mut listing = listing(&arguments);
    let policy = Policy::default();
    let request = Request {
        question: Question::Files,
        paths,
        scanning,
        details: listing.kernels.then_some(&selection.target),
        machine: gpus.machine(&policy.config)?,
        scope: Scope::default(),
        loader: None,
    };
    let outcome = pipeline::analyse(request, &policy)?;
    let status = Status::of_reading(&outcome.inventory);

    let inventory = &outcome.inventory;
    listing.filter = selection.within(inventory);
    if !inventory.images.is_empty() && listing.filter.images(inventory).next().is_none() {
        tell(&selection.why_empty(inventory));
    }

    if output.format == Format::Text {
        let Outcome {
            inventory, causes, ..
        } = &mut *outcome;
        causes.retain_mut(|cause| listing.filter.narrow_note(inventory, &mut cause.summary));
    }
    output.write(|out, look| match output.format {
        Format::Text => text::inspect(out, outcome, &listing, look),
        Format::Json => json_v1::write(out, &json_v1::analysis(outcome, Some(&listing))),
    })?;
    Ok(status)
}

/// Its filter is left open, since that can be made only after the scan.
fn listing(arguments: &Arguments) -> Listing {
    let mut kernels = arguments.kernels;
    let mut variables = arguments.variables;
    if !kernels && !variables && !arguments.tree {
        // Asking for names, an order or a launch is asking for a list.
        let has_names = !arguments.selection.name.is_empty();
        kernels = has_names || arguments.sort.is_some() || arguments.launch.is_given();
        variables = has_names;
    }

    let output = &arguments.output;
    let is_for_a_person = output.is_terminal() && output.format == Format::Text && !output.all;
    let limit = match arguments.limit {
        Some(0) => None,
        None if is_for_a_person => Some(TERMINAL_ROWS),
        limit => limit,
    };

    Listing {
        filter: Filter::default(),
        kernels,
        variables,
        tree: arguments.tree,
        order: arguments.sort.map_or(Order::Input, Order::from),
        launch: arguments.launch.launch(),
        is_mangled: arguments.mangled,
        limit,
    }
}
