//! What `explain` prints.

use std::io::{self, Write};

use super::page::{Page, TextOptions, style};
use crate::base::wording::list;
use crate::judge::diagnosis::{Cause, Diagnosis};
use crate::judge::rules::{self, Rule};

/// Wider paragraphs are tiring to read.
const MAX_WIDTH: usize = 100;

/// A page whose paragraphs are wrapped even in a pipe.
fn page(look: TextOptions) -> Page {
    Page::new(TextOptions {
        width: Some(look.width.unwrap_or(MAX_WIDTH).min(MAX_WIDTH)),
        ..look
    })
}

pub fn rule_list(out: &mut dyn Write, rules: &[&Rule], look: TextOptions) -> io::Result<()> {
    let mut page = page(look);
    let longest_id = rules.iter().map(|rule| rule.id.len()).max();
    let width = longest_id.unwrap_or(0) + 2;
    for rule in rules {
        page.prose(&format!("{:width$}", rule.id), rule.summary);
    }
    page.write(out)
}

pub fn rule_pages(out: &mut dyn Write, rules: &[&Rule], look: TextOptions) -> io::Result<()> {
    let mut page = page(look);
    for rule in rules {
        page.headed(style::BOLD, &format!("{}: ", rule.id), rule.summary);
        for (title, text) in rule.sections() {
            page.gap();
            page.line(style::BOLD, title);
            page.paragraph(&text);
        }
    }
    page.write(out)
}

/// What is behind the errors in a log, and what to do next.
pub fn diagnosis(out: &mut dyn Write, diagnosis: &Diagnosis, look: TextOptions) -> io::Result<()> {
    const MAX_GPUS: usize = 4;

    let mut page = page(look);
    if let Some(line) = diagnosis.lines.first() {
        page.prose("error   ", line);
    }
    if let Some(printer) = diagnosis.printer {
        page.prose("from    ", &printer.name);
    }
    if !diagnosis.facts.gpus.is_empty() {
        page.prose("GPU     ", &list(&diagnosis.facts.gpus, MAX_GPUS));
    }
    if !diagnosis.is_certain {
        page.gap();
        page.prose("", "These can be behind it, the likeliest first:");
    }

    for cause in diagnosis.likeliest() {
        page.gap();
        draw_cause(&mut page, cause);
    }

    if let Some(command) = diagnosis.next_step() {
        let purpose = match diagnosis.likeliest() {
            [_] => "For the details, run:",
            _ => "To find out which it is, run:",
        };
        page.gap();
        page.prose("", purpose);
        page.command("  ", &command);
    }
    page.write(out)
}

fn draw_cause(page: &mut Page, cause: &Cause) {
    let rule = rules::by_id(cause.id());
    let heading = format!("{}: ", cause.id());
    if let Some(rule) = rule {
        page.headed(style::BOLD, &heading, rule.summary);
    } else if let Some(topic) = cause.topic {
        let text = format!("{}, which is no fault in how the code loads", topic.summary);
        page.headed(style::BOLD, &heading, &text);
    }

    if !cause.why.is_empty() {
        page.prose("  why   ", &cause.why.join(" "));
    }
    match rule {
        _ if !cause.fix.is_empty() => page.prose("  fix   ", &cause.fix.join(" ")),
        _ if cause.command.is_some() => page.prose("  fix   ", "Run:"),
        Some(rule) => page.prose("  fix   ", rule.fix),
        None => {}
    }
    if let Some(command) = &cause.command {
        page.command("        ", command);
    }
}
