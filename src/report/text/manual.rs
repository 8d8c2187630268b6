//! What `explain` prints.

use std::io::{self, Write};

use super::page::{Page, TextOptions, style};
use crate::rules::Rule;

/// Paragraphs are wrapped even in a pipe, and never wider than is pleasant to read.
fn page(look: TextOptions) -> Page {
    Page::new(TextOptions {
        width: Some(look.width.unwrap_or(usize::MAX).min(100)),
        ..look
    })
}

pub fn rule_list(out: &mut dyn Write, rules: &[&Rule], look: TextOptions) -> io::Result<()> {
    let mut page = page(look);
    let width = rules
        .iter()
        .map(|rule| rule.id.len() + 2)
        .max()
        .unwrap_or(0);
    rules
        .iter()
        .for_each(|rule| page.prose(&format!("{:width$}", rule.id), rule.summary));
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

pub fn suspects(out: &mut dyn Write, rules: &[&Rule], look: TextOptions) -> io::Result<()> {
    let mut page = page(look);
    page.prose(
        "",
        "These rules can be behind that error, the likeliest first:",
    );
    for rule in rules {
        page.gap();
        page.headed(style::BOLD, &format!("{}: ", rule.id), rule.summary);
        page.prose("  run   ", rule.command);
    }
    page.gap();
    page.prose("", "'kcheck explain RULE' gives the cause and the fix.");
    page.write(out)
}
