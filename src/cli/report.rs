//! `kcheck report`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use miette::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Status;
use super::files;
use super::gpus::Gpus;
use super::inputs::Scanning;
use super::load::Loading;
use super::output::{emit, tell};
use super::pipeline::{self, Request};
use super::scope::Dependencies;
use crate::judge::gate::{Outcome, Policy};
use crate::machine::observe;
use crate::machine::system::environment::Environment;
use crate::model::{Finding, ImageId, Level, NodeId, Question, Subject};
use crate::queries::extract;
use crate::report::redaction::{self, Redaction};
use crate::report::{bug_report, json_v1};

/// Write a Markdown attachment for a bug report
///
/// It fits a GitHub comment, and holds no user name, host name, home path or GPU UUID.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck report libdemo.so --load -o report.md
  kcheck report libclosed.so --hide-names --zip report.zip")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    /// [default: only the machine is described]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also load the code on this machine's GPUs, as the options under "Runtime" say
    #[arg(long, conflicts_with_all = ["system", "no_detect"])]
    load: bool,
    /// Replace symbol names with stable hashes, and leave out the runtime's logs
    #[arg(long)]
    hide_names: bool,
    /// The format of the result
    #[arg(long, value_enum, default_value = "markdown", ignore_case = true)]
    format: Format,
    /// Write the result to FILE; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a zip with the report and its JSON
    #[arg(long, value_name = "FILE")]
    zip: Option<PathBuf>,
    /// Put the code that failed into the zip
    #[arg(long, requires = "zip", conflicts_with = "hide_names")]
    with_images: bool,
    #[command(flatten)]
    dependencies: Dependencies,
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

pub fn run(arguments: Arguments) -> Result<Status> {
    files::expect_distinct(arguments.output.as_deref(), arguments.zip.as_deref())?;
    let policy = Policy::default();
    let gpus = &arguments.gpus;
    let machine = gpus.machine(&policy.config)?;
    // With no inputs, the report is about this machine, which is then judged as `doctor` would.
    let question = if arguments.paths.is_empty() && machine.is_local() {
        Question::Machine
    } else {
        Question::Files
    };
    let request = Request {
        question,
        paths: &arguments.paths,
        scanning: &arguments.scanning,
        details: None,
        scope: arguments.dependencies.scope(&machine),
        machine,
        loader: arguments
            .load
            .then(|| arguments.loading.begin(gpus.named(), false, false)),
    };
    let subject = pipeline::gather_for_report(request, &policy);

    let report = BugReport::new(subject, arguments.hide_names);
    emit(arguments.output.as_deref(), |out, _| {
        match arguments.format {
            Format::Markdown => out.write_all(report.markdown().as_bytes()),
            Format::Json => report.write_json(out),
        }
    })?;
    if let Some(path) = &arguments.zip {
        files::write(path, |file| report.write_zip(file, arguments.with_images))?;
        tell(&format!("wrote {}", path.display()));
    }
    Ok(Status::of_reading(&report.outcome.inventory))
}

/// An outcome as it may be shown to others.
pub struct BugReport {
    outcome: Outcome,
    environment: Environment,
    redaction: Arc<Redaction>,
}

impl BugReport {
    pub fn new(subject: Subject, hides_names: bool) -> Self {
        let variables = observe::variables_for(subject.question.execution());
        let mut environment = Environment::read(&variables);
        let (outcome, redaction) = redaction::judge(subject, &mut environment, hides_names);
        Self {
            outcome,
            redaction,
            environment,
        }
    }

    pub fn markdown(&self) -> String {
        bug_report::render(&self.outcome, &self.environment, &self.redaction)
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut document = serde_json::to_value(json_v1::analysis(&self.outcome, None))?;
        self.redaction.paths_in_json(&mut document);
        json_v1::write(out, &document)
    }

    pub fn write_zip(&self, file: &mut File, with_images: bool) -> io::Result<()> {
        let mut zip = ZipWriter::new(file);
        add_member(&mut zip, files::REPORT_MEMBER, self.markdown().as_bytes())?;
        zip.start_file("report.json", SimpleFileOptions::default())?;
        self.write_json(&mut zip)?;

        if with_images {
            let add_image = |name: String, bytes: &[u8]| {
                let name = format!("images/{name}");
                add_member(&mut zip, &name, bytes).map_err(|error| error.to_string())
            };
            let images = failing_images(&self.outcome);
            extract::each(&self.outcome.inventory, &images, add_image).map_err(io::Error::other)?;

            let calls = self
                .outcome
                .question
                .execution()
                .map_or(&[][..], |it| &it.failed_calls);
            let add_module = |name: String, bytes: &[u8]| {
                add_member(&mut zip, &format!("modules/{name}"), bytes)
                    .map_err(|error| error.to_string())
            };
            extract::each_module(&self.outcome.inventory, calls, add_module)
                .map_err(io::Error::other)?;
        }
        zip.finish()?;
        Ok(())
    }
}

fn add_member(zip: &mut ZipWriter<&mut File>, name: &str, bytes: &[u8]) -> io::Result<()> {
    zip.start_file(name, SimpleFileOptions::default())?;
    zip.write_all(bytes)
}

/// The images at or below the place of an error that the error's GPU, if it has one, would get.
fn failing_images(outcome: &Outcome) -> Vec<ImageId> {
    let mut errors = BTreeMap::<NodeId, Vec<&Finding>>::new();
    for finding in &outcome.findings {
        if finding.level == Level::Error {
            for &place in &finding.places {
                errors.entry(place).or_default().push(finding);
            }
        }
    }

    let inventory = &outcome.inventory;
    let mut failing = Vec::new();
    for (id, image) in inventory.images.iter() {
        let around = inventory.ancestors(image.node);
        let around = around.filter_map(|node| errors.get(&node)).flatten();
        let mut gpus = around.map(|error| error.gpu.as_ref());
        if image.size > 0 && gpus.any(|gpu| gpu.is_none_or(|gpu| image.target.suits(gpu))) {
            failing.push(id);
        }
    }
    failing
}
