use clap::Args;
use miette::Result;

use super::Status;
use super::inputs::read_text;
use super::output::{Format, Output};
use crate::config::rule_id;
use crate::report::{json_v1, text};
use crate::rules::{self, Rule};
use crate::wording::suggestion;

/// Explain a rule, or name the rules behind a run-time error
#[derive(Args)]
#[command(after_help = "\
Examples:
  kcheck explain
  kcheck explain partial-coverage
  kcheck explain 'HIP error: invalid device function'
  ./program 2>&1 | kcheck explain -")]
pub struct Arguments {
    /// A rule, an error's text or code, or - for standard input [default: list the rules]
    #[arg(value_name = "RULE|TEXT", allow_negative_numbers = true)]
    words: Vec<String>,
    #[command(flatten)]
    output: Output,
}

type Show = fn(&mut dyn std::io::Write, &[&Rule], text::TextOptions) -> std::io::Result<()>;

pub fn run(Arguments { words, output }: Arguments) -> Result<Status> {
    let question = if words == ["-"] {
        read_text("-".as_ref())?
    } else {
        words.join(" ")
    };
    let (rules, show): (Vec<&Rule>, Show) = match rule_id(&question, &rules::ids()) {
        _ if words.is_empty() => (rules::ALL.iter().collect(), text::rule_list),
        Ok(id) => (
            rules::ALL.iter().filter(|rule| rule.id == id).collect(),
            text::rule_pages,
        ),
        Err(_) => (rules::rules_matching(&question), text::suspects),
    };
    if rules.is_empty() {
        let hint = Some(suggestion(
            question.get(..40).unwrap_or(&question),
            rules::ids(),
        ))
        .filter(|hint| !hint.is_empty());
        miette::bail!(
            "that is no rule, and no error that kcheck knows{}",
            hint.unwrap_or("; try 'kcheck check' and 'kcheck load' on the library".into())
        );
    }
    output.write(|out, look| match output.format {
        Format::Text => show(out, &rules, look),
        Format::Json => json_v1::write(out, &json_v1::rules(&rules)),
    })?;
    Ok(Status::Clean)
}
