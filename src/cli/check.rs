use std::path::PathBuf;

use clap::Args;
use miette::Result;

use super::Status;
use super::gpus::Gpus;
use super::inputs::{Scanning, read_text};
use super::output::{Output, about, emit, tell};
use super::policy::{GateFormat, Policy, announce};
use crate::gate::{self, baseline::Baseline};
use crate::model::Needs;
use crate::text::count;

/// Judge GPU code for a set of GPUs, and fail if it will not load
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck check libdemo.so --gpu gfx90a:xnack-,gfx1100 --runtime rocm-6.2
  rocminfo | kcheck check libdemo.so --rocminfo -
  kcheck check dist --deny warnings --format sarif -o kcheck.sarif")]
pub struct Arguments {
    /// Files or folders, recognised by their content
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave out the findings that FILE records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Record the present errors and warnings in FILE, and so accept them
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    gpus: Gpus,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    output: Output<GateFormat>,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(
    Arguments {
        paths,
        baseline,
        write_baseline,
        gpus,
        policy,
        output,
        scanning,
    }: Arguments,
) -> Result<Status> {
    let (config, levels) = policy.read()?;
    let named = gpus.named(&config)?;
    let read =
        |path: &PathBuf| Baseline::parse(&read_text(path)?).map_err(|cause| about(path, cause));
    let mut baseline = baseline
        .as_ref()
        .or(config.baseline.as_ref())
        .filter(|_| write_baseline.is_none())
        .map(read)
        .transpose()?;

    let (inventory, status) = scanning.scan(
        &paths,
        Needs {
            details: config.budgets.spills.is_some(),
            checks: true,
        },
        &[],
    );
    let system = gpus.or_local(named, &inventory.vendors());
    let mut outcome = gate::judge(inventory, system, None, &config, &levels);
    if let Some(path) = write_baseline {
        if status == Status::Trouble {
            return Err(about(
                &path,
                "not written, since an input could not be read",
            ));
        }
        let new = baseline.insert(Baseline::of(&outcome.inventory, &outcome.findings));
        emit(Some(&path), |out, _| {
            out.write_all(new.to_text().as_bytes())
        })?;
        tell(&format!(
            "wrote {} to {}",
            count(new.entry_count(), "finding"),
            path.display()
        ));
    }
    baseline.inspect(|baseline| outcome.subtract(baseline));
    Ok(announce(&outcome, &output)?.max(status))
}
