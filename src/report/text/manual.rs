//! What `explain` prints.

use std::io::{self, Write};

use super::page::{Page, TextOptions, style};
use crate::base::wording::printable;
use crate::judge::rules::{Log, Rule};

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

/// The rules that may explain the error in `log`, and the command that would tell.
pub fn suspects(
    out: &mut dyn Write,
    log: &Log,
    rules: &[&Rule],
    look: TextOptions,
) -> io::Result<()> {
    let mut page = page(look);
    page.prose("", "These can be behind that error, the likeliest first:");

    for rule in rules {
        page.gap();
        page.headed(style::BOLD, &format!("{}: ", rule.id), rule.summary);
        page.prose("  fix   ", rule.fix);
    }

    page.gap();
    page.prose("", "To find out which it is, run:");
    page.write(out)?;

    // A command is never wrapped, so that it can be pasted.
    writeln!(out, "  {}", printable(&log.command(rules[0])))
}
