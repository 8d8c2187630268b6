//! `kcheck explain`.

use std::path::Path;

use clap::Args;
use miette::{Result, miette};

use super::Status;
use super::inputs::read_text;
use super::output::{Format, Output};
use crate::base::wording::suggestion;
use crate::judge::config::rule_id;
use crate::judge::diagnosis::diagnose;
use crate::judge::rules::{self, Rule};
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
    let question = words.join(" ");
    let rules: Vec<&Rule> = match rule_id(&question, &rules::ids()) {
        Ok(id) => rules::by_id(id).into_iter().collect(),
        Err(_) if words.is_empty() => rules::ALL.iter().collect(),
        Err(_) if question == "-" || Path::new(&question).is_file() => {
            return explain_error(&read_text(question.as_ref())?, &output);
        }
        Err(_) => return explain_error(&question, &output),
    };

    output.write(|out, look| match output.format {
        Format::Json => json_v1::write(out, &json_v1::rules(&rules)),
        Format::Text if words.is_empty() => text::rule_list(out, &rules, look),
        Format::Text => text::rule_pages(out, &rules, look),
    })?;
    Ok(Status::Clean)
}

fn explain_error(log: &str, output: &Output) -> Result<Status> {
    let diagnosis = diagnose(log, None);
    let is_known = !diagnosis.causes.is_empty();
    output.write(|out, look| match output.format {
        Format::Json => json_v1::write(out, &json_v1::diagnosis(&diagnosis)),
        Format::Text if is_known => text::diagnosis(out, &diagnosis, look),
        Format::Text => Ok(()),
    })?;
    if is_known {
        Ok(Status::Clean)
    } else {
        Err(not_understood(log))
    }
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
