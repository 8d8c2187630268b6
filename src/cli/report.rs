use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use miette::Result;
use zip::write::SimpleFileOptions;

use super::Status;
use super::gpus::Gpus;
use super::inputs::Scanning;
use super::load::Loading;
use super::output::{REPORT_MEMBER, about, create, emit, tell};
use super::pipeline::{self, Request};
use crate::extract;
use crate::gate::{self, Outcome, Policy};
use crate::model::{ImageId, Level};
use crate::report::{bug_report, json_v1, privacy};
use crate::system::environment::Environment;

/// Write a Markdown attachment for a bug report
///
/// It fits a GitHub comment, and holds no user name, host name, home path or GPU UUID.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck report libdemo.so --load -o report.md
  kcheck report libclosed.so --hide-names --zip report.zip")]
pub struct Arguments {
    /// Files or folders, recognised by their content
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also load the code on this machine's GPUs
    #[arg(long, conflicts_with_all = ["system", "no_detect"])]
    load: bool,
    /// Replace symbol names with stable hashes, and leave out the runtime's logs
    #[arg(long)]
    hide_names: bool,
    /// The form of the report
    #[arg(long, value_enum, default_value = "markdown", ignore_case = true)]
    format: Format,
    /// Write the report to FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a zip with the report and its JSON
    #[arg(long, value_name = "FILE")]
    zip: Option<PathBuf>,
    /// Put the images that have errors into the zip
    #[arg(long, requires = "zip", conflicts_with = "hide_names")]
    with_images: bool,
    #[command(flatten)]
    gpus: Gpus,
    #[command(flatten)]
    loading: Loading,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Markdown,
    Json,
}

pub fn run(
    Arguments {
        paths,
        load,
        hide_names,
        format,
        output,
        zip,
        with_images,
        gpus,
        loading,
        scanning,
    }: Arguments,
) -> Result<Status> {
    let policy = Policy::default();
    let request = Request {
        paths: &paths,
        scanning: &scanning,
        details: None,
        machine: gpus.machine(&policy.config)?,
        loader: load.then(|| loading.begin(gpus.gpu.clone(), false, false)),
    };
    let mut subject = pipeline::gather_for_report(request, &policy);
    let status = Status::of_reading(&subject.inventory);

    let mut environment = Environment::read();
    privacy::anonymise(
        &mut subject.inventory,
        &mut subject.system,
        &mut subject.load,
        &mut environment,
    );
    let mut outcome = gate::judge(subject, &policy);
    if hide_names {
        privacy::hide_names(&mut outcome);
    }
    let markdown = bug_report::render(&outcome, &environment);
    emit(output.as_deref(), |out, _| match format {
        Format::Markdown => out.write_all(markdown.as_bytes()),
        Format::Json => json_v1::write(out, &json_v1::analysis(&outcome, None)),
    })?;
    if let Some(path) = zip {
        write_zip(create(&path)?, &outcome, &markdown, with_images)
            .map_err(|cause| about(&path, cause))?;
        tell(&format!("wrote {}", path.display()));
    }
    Ok(status)
}

fn write_zip(
    file: File,
    outcome: &Outcome,
    markdown: &str,
    with_images: bool,
) -> Result<(), Box<dyn std::error::Error>> {
    let (mut zip, options) = (zip::ZipWriter::new(file), SimpleFileOptions::default());
    zip.start_file(REPORT_MEMBER, options)?;
    zip.write_all(markdown.as_bytes())?;
    zip.start_file("report.json", options)?;
    json_v1::write(&mut zip, &json_v1::analysis(outcome, None))?;
    if with_images {
        extract::each(
            &outcome.inventory,
            &failing_images(outcome),
            |name, bytes| {
                zip.start_file(format!("images/{name}"), options)
                    .map_err(|error| error.to_string())?;
                zip.write_all(bytes).map_err(|error| error.to_string())
            },
        )?;
    }
    Ok(zip.finish().map(drop)?)
}

/// Those at or below the place of an error that the error's GPU, if it has one, would get.
fn failing_images(outcome: &Outcome) -> Vec<ImageId> {
    let inventory = &outcome.inventory;
    let mut failing = BTreeSet::new();
    for finding in outcome
        .findings
        .iter()
        .filter(|finding| finding.level == Level::Error)
    {
        let places = BTreeSet::from_iter(&finding.places);
        for (id, image) in inventory.images.iter() {
            let is_at_fault = inventory
                .ancestors(image.node)
                .any(|node| places.contains(&node));
            let is_for_gpu = finding
                .gpu
                .as_ref()
                .is_none_or(|gpu| image.target.suits(gpu));
            if is_at_fault && is_for_gpu && image.size > 0 {
                failing.insert(id);
            }
        }
    }
    failing.into_iter().collect()
}
