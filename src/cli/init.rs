//! `kcheck init`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use miette::{Result, bail, miette};

use super::inputs::Scanning;
use super::output::{about, emit, tell};
use super::{Status, files, pipeline};
use crate::base::bytes::to_text;
use crate::base::wording::{count, list};
use crate::judge::config::writing::{self, Changes};
use crate::judge::config::{self, Config};
use crate::judge::gate::{Outcome, Verdict};
use crate::judge::matrix::recording;
use crate::judge::rules;
use crate::model::Level;

const MAX_GPUS: usize = 12;

/// Record what these files support today, so that 'check' holds later builds to it
///
/// Without --update, it never replaces a file.
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck init dist
  kcheck init dist --update
  kcheck init dist --pyproject >> pyproject.toml")]
pub struct Arguments {
    /// Files, folders or packages, recognised by their content; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the config to FILE; - is standard output [default: kcheck.toml]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Bring the record up to date, in the nearest config or that of -o, and keep all else in it
    #[arg(long, conflicts_with = "pyproject")]
    update: bool,
    /// Print it as the table [tool.kcheck] of a pyproject.toml
    #[arg(long, conflicts_with = "output")]
    pyproject: bool,
    #[command(flatten)]
    scanning: Scanning,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let path = &config_path(&arguments)?;
    let is_printed = arguments.pyproject || path == "-";
    let mut text = writing::empty_config(true, arguments.pyproject);
    if arguments.update {
        text = to_text(&fs::read(path).map_err(|error| about(path, error))?).into_owned();
    } else if !is_printed {
        expect_no_config(path)?;
    }
    let parse = |text: &str| -> Result<Config> { config::parse(path, text, &rules::ids()) };
    let earlier = parse(&text)?;

    let (survey, matrix) = pipeline::survey(&arguments.paths, &arguments.scanning, &earlier)?;
    if survey.verdicts.is_unfinished {
        bail!("no config was written, since an input was not read");
    }
    let mut changes = recording::changes(&survey, &matrix, &earlier);
    if changes.entries.is_empty() {
        bail!("no config was written, since no code is for a particular GPU");
    }
    // Otherwise 'check' would judge the files that the record was made without.
    for exclusion in &arguments.scanning.exclude {
        let is_written = changes.exclusions.contains(&exclusion.pattern);
        if !is_written && !earlier.exclusions.contains(exclusion) {
            changes.exclusions.push(exclusion.pattern.clone());
        }
    }

    // Only a trial of the new record shows the warnings and the verdict that 'check' will have.
    let draft = writing::apply(&text, &changes).map_err(|cause| about(path, cause))?;
    let trial = pipeline::judge_again(survey, parse(&draft)?);
    recording::add_warnings(&mut changes, &trial);
    if !arguments.update && trial.verdicts.overall == Verdict::Unknown {
        text = writing::empty_config(false, arguments.pyproject);
    }
    let text = writing::apply(&text, &changes).map_err(|cause| about(path, cause))?;

    if is_printed {
        // A blank line keeps the table apart from a file that it is appended to.
        let gap = if arguments.pyproject { "\n" } else { "" };
        emit(None, |out, _| write!(out, "{gap}{text}"))?;
    } else {
        files::write_config(path, &text)?;
        let gpus = count(trial.verdicts.gpus.len(), "GPU");
        tell(&format!("wrote {}, with {gpus}", path.display()));
    }
    tell_of_omissions(&changes);
    tell_of_failure(&trial);
    Ok(Status::Clean)
}

fn config_path(arguments: &Arguments) -> Result<PathBuf> {
    match &arguments.output {
        Some(path) => Ok(path.clone()),
        None if arguments.update => config::find().ok_or_else(|| {
            miette!("there is no config to update; leave out --update to write one")
        }),
        None => Ok(config::FILE_NAME.into()),
    }
}

fn expect_no_config(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(about(
            path,
            "it exists and is not overwritten; --update brings its record up to date",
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

fn tell_of_omissions(changes: &Changes) {
    if !changes.left_out.is_empty() {
        let gpus = list(&changes.left_out, MAX_GPUS);
        tell(&format!(
            "not recorded, since they have some code and would not pass today: {gpus}"
        ));
    }
    if !changes.exceptions.is_empty() {
        let exceptions = count(changes.exceptions.len(), "exception");
        tell(&format!(
            "today's files need {exceptions}; read the reasons at the end of the config"
        ));
    }
}

fn tell_of_failure(trial: &Outcome) {
    match trial.verdicts.overall {
        Verdict::Fail => tell(&format!(
            "today's files fail this gate with {}; 'kcheck check' shows why, and its \
            --write-baseline accepts them",
            count(trial.count(Level::Error), "error")
        )),
        Verdict::Unknown if trial.verdicts.gpus.is_empty() => tell(
            "shaders are tied to no GPU, so only their files are recorded; to judge them, give \
            'kcheck check' a device's vulkaninfo with --system",
        ),
        Verdict::Unknown => tell(
            "some of today's code cannot be judged, which a strict gate does not accept; \
            'kcheck check' shows which",
        ),
        Verdict::Pass | Verdict::Accepted => {}
    }
}
