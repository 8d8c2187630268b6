use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::PossibleValuesParser;
use miette::Result;

use super::Status;
use super::inputs::Scanning;
use super::output::{Output, tell};
use super::pipeline::{self, Machine, Request};
use super::policy::{GateFormat, PolicyFlags, announce};
use super::scope::Dependencies;
use crate::base::target::{Gpu, GpuList};
use crate::machine::load;
use crate::model::Question;

/// Load GPU code through the real runtime, and resolve every kernel and variable
///
/// The runtime runs in a child process, so its crashes and hangs become findings. No kernel is launched.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck load libdemo.so
  kcheck load module.spv --backend opencl
  kcheck load --host libfirst.so libsecond.so")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Start the GPU, then open the libraries in order and resolve what they register. This RUNS their constructors
    #[arg(long)]
    host: bool,
    /// Only local GPUs of this kind [default: one of each kind]
    #[arg(long, value_name = "GPU")]
    gpu: Vec<GpuList>,
    /// Also hand the runtime what kcheck expects it to refuse: other GPUs' code and unlinked code
    #[arg(long, conflicts_with = "host")]
    force: bool,
    #[command(flatten)]
    dependencies: Dependencies,
    #[command(flatten)]
    loading: Loading,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    output: Output<GateFormat>,
    #[command(flatten)]
    scanning: Scanning,
}

#[derive(Args)]
#[command(next_help_heading = "Runtime")]
pub struct Loading {
    /// The runtime to load with [default: by the image]
    #[arg(long, value_name = "NAME")]
    #[arg(value_parser = PossibleValuesParser::new(load::BACKENDS.iter().map(|backend| backend.api.name)))]
    backend: Option<String>,
    /// The runtime's library [default: from LD_LIBRARY_PATH, ROCM_PATH or the usual places]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Only the GPU that the runtime gives this number
    #[arg(long, value_name = "N")]
    device: Option<usize>,
    /// How long one step may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text
        .trim_end_matches('s')
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a positive number of seconds".into())
}

impl Loading {
    pub fn begin(self, gpus: Vec<Gpu>, through_host: bool, force: bool) -> load::Loader {
        let Self {
            backend,
            library,
            device,
            timeout,
        } = self;
        // A bare name would be searched for, even if that file is right here.
        let library = library.map(|path| {
            if path.is_file() {
                std::path::absolute(&path).unwrap_or(path)
            } else {
                path
            }
        });
        load::Loader::new(load::Options {
            backend,
            library,
            gpus,
            device,
            timeout,
            through_host,
            force,
        })
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let policy = arguments.policy.read()?;
    if arguments.host {
        tell("--host runs the constructors of these libraries, in a child process");
    }

    let gpus = arguments.gpu.into_iter().flat_map(|list| list.gpus);
    let request = Request {
        question: Question::Files,
        paths: &arguments.paths,
        scanning: &arguments.scanning,
        details: None,
        machine: Machine::default(),
        scope: arguments.dependencies.local_scope(),
        loader: Some(
            arguments
                .loading
                .begin(gpus.collect(), arguments.host, arguments.force),
        ),
    };
    let outcome = pipeline::analyse(request, &policy)?;

    let status = announce(outcome, &policy, &arguments.output)?;
    if status == Status::Trouble
        && outcome
            .load
            .as_ref()
            .is_some_and(|load| load.attempts.is_empty())
    {
        tell("nothing was loaded");
    }
    Ok(status)
}
