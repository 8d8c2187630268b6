//! What makes a gate fail, and how it says so.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use miette::Result;

use super::Status;
use super::inputs::read_text;
use super::output::{Output, emit, tell};
use crate::judge::config::{self, Config, Levels, WARNINGS};
use crate::judge::gate::{Outcome, Policy, Verdict};
use crate::judge::rules;
use crate::model::Level;
use crate::report::{github, json_v1, junit, markdown, sarif, text};

#[derive(Args)]
#[command(next_help_heading = "Config")]
pub struct ConfigChoice {
    /// Use FILE, not the nearest kcheck.toml or pyproject.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Use no config
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub struct LevelFlags {
    /// Treat a rule's findings, or all warnings, as errors
    #[arg(long, value_name = "RULE|warnings", value_delimiter = ',', value_parser = settable)]
    deny: Vec<&'static str>,
    /// Turn off a rule, or all warnings
    #[arg(long, value_name = "RULE|warnings", value_delimiter = ',', value_parser = settable)]
    allow: Vec<&'static str>,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub struct VerdictFlags {
    #[command(flatten)]
    levels: LevelFlags,
    /// Also fail if the verdict is unknown, because something was not read, judged or tried
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub struct PolicyFlags {
    #[command(flatten)]
    verdict: VerdictFlags,
    /// Fail if a kernel or variable has a name longer than this
    #[arg(long, value_name = "BYTES")]
    max_name_length: Option<u64>,
    #[command(flatten)]
    config: ConfigChoice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum GateFormat {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
    Markdown,
}

/// Reads the value of `--deny` or `--allow`.
fn settable(word: &str) -> Result<&'static str, String> {
    config::rule_id(word, &[rules::ids(), vec![WARNINGS]].concat())
}

impl ConfigChoice {
    pub fn read(&self) -> Result<Config> {
        let path = match &self.config {
            Some(path) => Some(path.clone()),
            None if self.no_config => None,
            None => config::find(),
        };
        match path {
            Some(path) => config::parse(&path, &read_text(&path)?, &rules::ids()),
            None => Ok(Config::default()),
        }
    }
}

impl LevelFlags {
    pub fn read(&self) -> Result<Levels> {
        let mut flags = Levels::new();
        for &rule in &self.deny {
            flags.insert(rule, Some(Level::Error));
        }
        for &rule in &self.allow {
            if self.deny.contains(&rule) {
                miette::bail!("{rule} is given to both --deny and --allow");
            }
            flags.insert(rule, None);
        }
        Ok(flags)
    }
}

impl VerdictFlags {
    pub fn over(&self, mut config: Config) -> Result<Policy> {
        config.is_strict |= self.strict;
        Ok(Policy {
            config,
            flags: self.levels.read()?,
            ..Policy::default()
        })
    }
}

impl PolicyFlags {
    pub fn read(&self) -> Result<Policy> {
        let mut config = self.config.read()?;
        config.budgets.name_length = self.max_name_length.or(config.budgets.name_length);
        self.verdict.over(config)
    }
}

/// Writes the result of a gate, and returns its exit status.
pub fn announce(outcome: &Outcome, policy: &Policy, output: &Output<GateFormat>) -> Result<Status> {
    output.write(|out, look| match output.format {
        GateFormat::Text => text::gate(out, outcome, look),
        GateFormat::Json => json_v1::write(out, &json_v1::analysis(outcome, None)),
        GateFormat::Sarif => sarif::gate(out, outcome),
        GateFormat::Junit => junit::gate(out, outcome),
        GateFormat::Github => github::gate(out, outcome, look.shows_all),
        GateFormat::Markdown => markdown::gate(out, outcome, look.shows_all),
    })?;

    // When a program gets the result in a file, a person still gets it on standard output.
    if output.format != GateFormat::Text
        && let Some(file) = &output.output
        && file.is_file()
        && !file.starts_with("/dev")
    {
        emit(None, |out, look| text::gate(out, outcome, look))?;
    }
    Ok(status_of(outcome, policy))
}

pub fn status_of(outcome: &Outcome, policy: &Policy) -> Status {
    let status = match outcome.verdicts.overall {
        Verdict::Fail => Status::Findings,
        _ if outcome.verdicts.is_unfinished => Status::Trouble,
        verdict if policy.config.is_strict && !verdict.is_good() => {
            tell("the verdict is unknown, which fails a strict gate");
            Status::Findings
        }
        _ => Status::Clean,
    };
    status.max(Status::of_reading(&outcome.inventory))
}
