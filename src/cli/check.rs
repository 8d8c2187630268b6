//! `kcheck check`.

use std::path::{Path, PathBuf};

use clap::Args;
use miette::Result;

use super::Status;
use super::files;
use super::gpus::Gpus;
use super::inputs::{Scanning, read_text};
use super::output::{Output, about, emit, tell};
use super::pipeline::{self, Request};
use super::policy::{GateFormat, PolicyFlags, announce};
use super::scope::{Dependencies, Scope};
use crate::base::wording::count;
use crate::judge::gate::baseline::Baseline;
use crate::judge::gate::{BaselineUse, Outcome};
use crate::model::Question;

/// Judge GPU code for a set of GPUs, and fail if it will not load
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck check libdemo.so --gpu gfx90a:xnack-,gfx1100 --runtime rocm-6.2
  rocminfo | kcheck check libdemo.so --system -
  kcheck check dist --deny warnings --format sarif -o kcheck.sarif")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave out the findings that FILE records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the present errors and warnings in FILE, and so accept them
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    /// Unpack only the code that the GPUs would get
    #[arg(long, conflicts_with = "write_baseline")]
    quick: bool,
    #[command(flatten)]
    dependencies: Dependencies,
    #[command(flatten)]
    gpus: Gpus,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    output: Output<GateFormat>,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    files::expect_distinct(
        arguments.write_baseline.as_deref(),
        arguments.output.output.as_deref(),
    )?;
    let mut policy = arguments.policy.read()?;
    let machine = arguments.gpus.machine(&policy.config)?;
    policy.open_choices = machine.open_choices.clone();

    let configured_baseline = policy.config.baseline.as_ref();
    if arguments.write_baseline.is_some() {
        policy.baseline = BaselineUse::Record;
    } else if let Some(path) = arguments.baseline.as_ref().or(configured_baseline) {
        policy.baseline = BaselineUse::Apply(read_baseline(path)?);
    }

    let request = Request {
        question: Question::Files,
        paths: &arguments.paths,
        scanning: &arguments.scanning,
        details: None,
        scope: Scope {
            is_quick: arguments.quick,
            ..arguments.dependencies.scope(&machine)
        },
        machine,
        loader: None,
    };
    let outcome = pipeline::analyse(request, &policy)?;
    if let Some(path) = &arguments.write_baseline {
        write_baseline(path, outcome)?;
    }
    announce(outcome, &policy, &arguments.output)
}

fn read_baseline(path: &Path) -> Result<Baseline> {
    if path != "-" && matches!(path.try_exists(), Ok(false)) {
        let advice = format!(
            "this baseline does not exist yet; to write it, run the same check with \
            --write-baseline {}",
            path.display()
        );
        return Err(about(path, advice));
    }
    Baseline::parse(&read_text(path)?).map_err(|cause| about(path, cause))
}

fn write_baseline(path: &Path, outcome: &Outcome) -> Result<()> {
    if outcome.verdicts.is_unfinished {
        return Err(about(path, "not written, since an input could not be read"));
    }

    if let Some(baseline) = &outcome.new_baseline {
        let text = baseline.to_text();
        emit(Some(path), |out, _| out.write_all(text.as_bytes()))?;
        let findings = count(baseline.entry_count(), "finding");
        tell(&format!("wrote {findings} to {}", path.display()));
    }
    Ok(())
}
