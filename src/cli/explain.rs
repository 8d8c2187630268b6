//! `kcheck explain`.

use std::path::Path;

use clap::Args;
use miette::{Result, miette};

use super::Status;
use super::inputs::read_text;
use super::output::{Format, Output};
use crate::base::wording::suggestion;
use crate::judge::config::rule_id;
use crate::judge::rules::{self, Log, Rule};
use crate::report::{json_v1, text};

/// Explain a rule, or name the causes behind a run-time error or a whole log
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck explain
  kcheck explain partial-coverage
  kcheck explain 'HIP error: invalid device function'
  kcheck explain train.log
  ./program 2>&1 | kcheck explain -")]
pub struct Arguments {
    /// A rule, an error's text or code, a log file, or - for standard input [default: list the rules]
    #[arg(value_name = "RULE|TEXT|FILE", allow_negative_numbers = true)]
    words: Vec<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { words, output } = arguments;
    let mut question = words.join(" ");
    let named = rule_id(&question, &rules::ids()).ok();
    if named.is_none() && (question == "-" || Path::new(&question).is_file()) {
        question = read_text(question.as_ref())?;
    }

    let log = Log::read(&question);
    let rules: Vec<&Rule> = match named {
        Some(id) => rules::ALL.iter().filter(|rule| rule.id == id).collect(),
        None if words.is_empty() => rules::ALL.iter().collect(),
        None => log.suspects(),
    };
    if rules.is_empty() {
        return Err(not_understood(&question));
    }

    output.write(|out, look| match output.format {
        Format::Json => json_v1::write(out, &json_v1::rules(&rules)),
        Format::Text if words.is_empty() => text::rule_list(out, &rules, look),
        Format::Text if named.is_some() => text::rule_pages(out, &rules, look),
        Format::Text => text::suspects(out, &log, &rules, look),
    })?;
    Ok(Status::Clean)
}

fn not_understood(question: &str) -> miette::Report {
    /// The question may be a whole log, of which only this much is compared with the rules' ids.
    const MAX_ID_LENGTH: usize = 40;

    let start = question.get(..MAX_ID_LENGTH).unwrap_or(question);
    let mut hint = suggestion(start, rules::ids());
    if hint.is_empty() {
        hint = "; 'kcheck run -- COMMAND' looks at the program itself".into();
    }
    miette!("the text names no rule and has no error that kcheck knows{hint}")
}
