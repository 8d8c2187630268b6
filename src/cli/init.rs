//! `kcheck init`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use miette::{Result, bail, miette};

use super::Status;
use super::inputs::Scanning;
use super::output::{about, emit, tell};
use super::pipeline;
use crate::base::wording::count;
use crate::judge::config;
use crate::judge::config::template::Template;
use crate::judge::gate::{Outcome, Verdict};
use crate::judge::matrix::promise;
use crate::judge::rules;
use crate::model::Level;

/// Write a config that lists the GPUs and runtimes that these files support today
///
/// It never overwrites a file.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck init dist
  kcheck init dist --pyproject >> pyproject.toml")]
pub struct Arguments {
    /// Packages, files or folders, recognised by their content
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the config to FILE; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = config::FILE_NAME)]
    output: PathBuf,
    /// Print it as the table [tool.kcheck] of a pyproject.toml
    #[arg(long, conflicts_with = "output")]
    pyproject: bool,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let path = &arguments.output;
    let is_printed = arguments.pyproject || path == "-";
    if !is_printed {
        expect_no_config(path)?;
    }

    let (survey, matrix) = pipeline::survey(&arguments.paths, &arguments.scanning)?;
    if survey.verdicts.is_unfinished {
        bail!("no config was written, since an input was not read");
    }
    let mut template = promise::template(&survey.inventory, &matrix)
        .ok_or_else(|| miette!("no config was written, since no code is for a particular GPU"))?;

    // A trial of the new config shows whether it can deny warnings from the start.
    let config = config::parse(path, &template.to_string(), &rules::ids())?;
    let trial = pipeline::judge_again(survey, config);
    template.denies_warnings = trial.count(Level::Warning) == 0;
    template.is_for_pyproject = arguments.pyproject;

    if is_printed {
        // A blank line keeps the table apart from a file that it is appended to.
        let gap = if arguments.pyproject { "\n" } else { "" };
        emit(None, |out, _| write!(out, "{gap}{template}"))?;
    } else {
        write_new(path, &template)?;
        let gpus = count(trial.verdicts.gpus.len(), "GPU");
        tell(&format!("wrote {}, with {gpus}", path.display()));
    }
    tell_of_failure(&trial);
    Ok(Status::Clean)
}

fn expect_no_config(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(about(
            path,
            "it exists and is not overwritten; -o - prints the new config",
        ));
    }

    let folder = path.parent().unwrap_or(Path::new(""));
    if path.ends_with(config::FILE_NAME)
        && let Some(other) = config::find_in(folder)
    {
        let cause = format!("it would hide the config in {other}; --pyproject prints a new one");
        return Err(about(path, cause));
    }
    Ok(())
}

fn write_new(path: &Path, template: &Template) -> Result<()> {
    let mut file = File::create_new(path).map_err(|error| about(path, error))?;
    file.write_all(template.to_string().as_bytes())
        .map_err(|error| about(path, error))
}

fn tell_of_failure(trial: &Outcome) {
    match trial.verdicts.overall {
        Verdict::Fail => tell(&format!(
            "today's artifacts fail this gate with {}; 'kcheck check' shows why, and its \
            --write-baseline accepts them",
            count(trial.count(Level::Error), "error")
        )),
        Verdict::Unknown => tell(
            "today's artifacts fail this strict gate, since some code was not judged; \
            'kcheck check' shows which",
        ),
        Verdict::Pass | Verdict::Accepted => {}
    }
}
