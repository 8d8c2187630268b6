//! `kcheck run`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;
use miette::Result;

use super::inputs::Scanning;
use super::output::{Format, Output, about, emit, emit_to_stderr, tell};
use super::pipeline::{self, Machine, Request};
use super::policy::LevelFlags;
use super::report::BugReport;
use super::scope::Scope;
use super::{Status, files};
use crate::base::target::Gpu;
use crate::judge::gate::{Outcome, Policy};
use crate::judge::rules::program_failed;
use crate::machine::observe::{self, Event, Session};
use crate::model::{Device, Finding, Level, Observation, Question, System};
use crate::report::{json_v1, text};
use crate::scan::{self, Links};

/// Judging takes time from the program, so one that fails again and again is left to the end.
const MAX_EARLY_ANSWERS: usize = 16;
/// The variables in which MPI, Slurm and torchrun give a process's rank, and the number of ranks.
const RANK_VARIABLES: [(&str, &str); 5] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("PALS_RANKID", "PALS_LOCAL_SIZE"),
    ("RANK", "WORLD_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

/// Run a program, and name the call into a GPU runtime that failed, and why
///
/// It records what the program and its children load, compile and launch. The program keeps its
/// files, its terminal and its signals, and kcheck writes its text to standard error.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck run -- ./app --size 64
  kcheck run --report report.md -- python train.py")]
pub struct Arguments {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Also write a bug report to FILE; - prints it in place of the result
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Also write a zip with the report and its JSON
    #[arg(long, value_name = "FILE")]
    zip: Option<PathBuf>,
    /// Put the code that failed into the zip
    #[arg(long, requires = "zip")]
    with_images: bool,
    #[command(flatten, next_help_heading = "Rules")]
    levels: LevelFlags,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let policy = Policy {
        flags: arguments.levels.read()?,
        ..Policy::default()
    };
    arguments.prepare_outputs()?;

    let program = Path::new(&arguments.command[0]);
    let about_program = |error| about(program, error);
    let mut session =
        Session::start(&arguments.command, arguments.prints_document()).map_err(about_program)?;
    #[cfg(unix)]
    crate::base::os::let_go_of_pipes(arguments.may_write_to_stdout());

    let mut told = BTreeSet::new();
    let mut answers = 0;
    while session.wait().map_err(about_program)? == Event::Trouble {
        answers += 1;
        if answers <= MAX_EARLY_ANSWERS
            && let Ok(outcome) = judge(session.observation(), &arguments.scanning, &policy)
        {
            tell_new_failures(outcome, &mut told);
        }
    }

    let observation = session.observation();
    let was_killed = observation.execution.ending.signal().is_some();
    let outcome = judge(observation, &arguments.scanning, &policy)?;
    let status = Status::of_verdict(outcome.verdicts.overall);
    arguments.write(outcome)?;
    session.finish();

    let least = if was_killed {
        Status::Findings
    } else {
        Status::Clean
    };
    Ok(status.max(least))
}

impl Arguments {
    /// A run may take hours, so a path that cannot be written is refused before it starts.
    fn prepare_outputs(&mut self) -> Result<()> {
        for word in &self.command {
            files::protect(word.as_ref());
        }
        let outputs = [&mut self.report, &mut self.zip, &mut self.output.output];
        let mut earlier: Vec<&Path> = Vec::new();
        for path in outputs.into_iter().flatten().filter(|path| *path != "-") {
            if let Some(rank) = rank().filter(|_| !files::is_stream(path)) {
                *path = with_rank(path, rank);
            }
            for other in &earlier {
                files::expect_distinct(Some(other), Some(path))?;
            }
            files::expect_writable(path)?;
            earlier.push(path);
        }
        Ok(())
    }

    fn prints_report(&self) -> bool {
        self.report
            .as_ref()
            .is_some_and(|path| path == "-" || path == "/dev/stdout")
    }

    #[cfg(unix)]
    fn may_write_to_stdout(&self) -> bool {
        let mut paths = [&self.report, &self.zip, &self.output.output]
            .into_iter()
            .flatten();
        self.prints_document()
            || paths.any(|path| path == "-" || crate::base::os::is_descriptor(path))
    }

    /// A document on standard output must not be mixed with what the program prints.
    fn prints_document(&self) -> bool {
        self.prints_report() || self.output.format == Format::Json && self.output.goes_to_stdout()
    }

    /// The result comes first, so that it is not lost if a report cannot be written.
    fn write(&self, outcome: &mut Outcome) -> Result<()> {
        let output = &self.output;
        match (output.format, &output.output) {
            (_, None) if self.prints_report() => {}
            (Format::Text, None) => {
                emit_to_stderr(output.all, |out, look| text::program(out, outcome, look))
            }
            (Format::Text, Some(_)) => {
                output.write(|out, look| text::program(out, outcome, look))?
            }
            (Format::Json, _) => {
                output.write(|out, _| json_v1::write(out, &json_v1::analysis(outcome, None)))?;
            }
        }

        if self.report.is_none() && self.zip.is_none() {
            return Ok(());
        }
        let report = BugReport::new(outcome.take_subject(), false);
        if let Some(path) = &self.report {
            emit(Some(path), |out, _| {
                out.write_all(report.markdown().as_bytes())
            })?;
        }
        if let Some(path) = &self.zip {
            files::write(path, |file| report.write_zip(file, self.with_images))?;
            tell(&format!("wrote {}", path.display()));
        }
        Ok(())
    }
}

/// This process's rank, if it is one of several.
fn rank() -> Option<u32> {
    let number = |name| std::env::var(name).ok()?.parse::<u32>().ok();
    let mut known = RANK_VARIABLES
        .iter()
        .filter_map(|(rank, size)| Some((number(rank)?, number(size)?)));
    known
        .find(|&(rank, size)| size > 1 || rank > 0)
        .map(|(rank, _)| rank)
}

/// `report.md` becomes `report.rank3.md`.
fn with_rank(path: &Path, rank: u32) -> PathBuf {
    let mut ending = OsString::from(format!("rank{rank}"));
    if let Some(own) = path.extension() {
        ending.push(".");
        ending.push(own);
    }
    path.with_extension(ending)
}

fn judge(
    mut observation: Observation,
    scanning: &Scanning,
    policy: &Policy,
) -> Result<&'static mut Outcome> {
    let execution = observation.execution.clone();
    observation.needs_all_libraries = program_failed::has_unplaced_failure(&execution);
    let has_failed_calls = !execution.failed_calls.is_empty();
    let machine = machine(&mut observation);
    let paths = scan::module_paths(&execution);
    let request = Request {
        question: Question::Program(Box::new(execution)),
        paths: &paths,
        scanning,
        details: has_failed_calls.then_some(&[]),
        machine,
        scope: Scope {
            links: Links::Observed(Box::new(observation)),
            is_quick: true,
        },
        loader: None,
    };
    pipeline::analyse(request, policy)
}

/// The GPUs as the program saw them.
fn machine(observation: &mut Observation) -> Machine {
    let execution = &observation.execution;
    let mut machine = Machine {
        may_detect: observation.system.is_none(),
        named: observation.system.take().unwrap_or_default(),
        ..Machine::default()
    };
    let has_no_gpu = machine
        .devices(&observe::variables_for(Some(execution)))
        .is_empty();

    // A driver that works may be for a device that nothing else lists, such as a CPU.
    let has_worked = execution.failed_calls.is_empty() && execution.loaded_modules > 0;
    if has_worked && has_no_gpu {
        let gpu = Gpu::Other(format!("the {} device", execution.apis[0]).into());
        machine.named = System {
            devices: vec![Device::new(gpu, "the program's calls")],
            ..System::default()
        };
    }
    machine
}

/// `told` has what was told before.
fn tell_new_failures(outcome: &Outcome, told: &mut BTreeSet<String>) {
    let Some(execution) = outcome.question.execution() else {
        return;
    };
    let is_new = |finding: &&Finding| {
        let call = finding
            .call
            .map(|index| execution.failed_calls[index].to_string());
        finding.level > Level::Note && call.is_some_and(|call| told.insert(call + &finding.message))
    };
    let findings = Vec::from_iter(outcome.summaries().filter(is_new));
    if !findings.is_empty() {
        emit_to_stderr(false, |out, look| {
            text::failed_calls(out, outcome, &findings, look)
        });
    }
}
