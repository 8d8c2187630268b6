//! Markdown. Whatever comes from an input stands in a code span or a code block.

use std::io::{self, Write};

use super::summary;
use super::table::{Column, Table};
use super::text::{FindingList, TextOptions};
use crate::base::names::shorten::cut;
use crate::base::wording::{number, printable};
use crate::judge::gate::Outcome;
use crate::model::Filter;

/// About what a code block on GitHub shows without scrolling.
const BLOCK_WIDTH: usize = 110;
const MAX_PATH_CELL_WIDTH: usize = 200;
const MAX_TEXT_CELL_WIDTH: usize = 800;
const MAX_LINE_WIDTH: usize = 400;
pub(super) const MAX_ROWS: usize = 200;
const MAX_FINDING_LINES: usize = 400;
const MAX_UNREADABLE: usize = 10;
const MAX_SKIP_REASONS: usize = 10;

pub fn gate(out: &mut dyn Write, outcome: &Outcome, shows_all: bool) -> io::Result<()> {
    let mut document = Document::default();
    document.verdict(outcome, summary::verdict_word(outcome.verdicts.overall));
    document.load(outcome);
    document.findings(&FindingList {
        outcome,
        look: block_options(shows_all),
        room: MAX_FINDING_LINES,
        shows_notes: false,
    });
    document.not_checked(outcome, shows_all);
    out.write_all(document.into_text().as_bytes())
}

/// How text is laid out for a code block.
pub(super) fn block_options(shows_all: bool) -> TextOptions {
    TextOptions {
        width: Some(BLOCK_WIDTH),
        has_colour: false,
        shows_all,
    }
}

/// Markdown in the making.
#[derive(Default)]
pub(super) struct Document {
    text: String,
}

impl Document {
    pub fn into_text(self) -> String {
        self.text
    }

    pub fn heading(&mut self, title: &'static str) {
        self.text += &format!("### {title}\n\n");
    }

    /// `sentence` is not escaped, so it must hold nothing from an input.
    pub fn sentence(&mut self, sentence: &str) {
        self.text += &format!("{sentence}.\n\n");
    }

    pub fn table(&mut self, rows: Table) {
        self.text += &table(rows);
    }

    pub fn block(&mut self, lines: &[String]) {
        self.text += &block(lines);
    }

    pub fn verdict(&mut self, outcome: &Outcome, headline: &str) {
        self.text += &format!("## kcheck: {headline}\n\n");
        self.sentence(&summary::tally(outcome, &Filter::default()));
        self.table(summary::verdicts(outcome));
        self.table(summary::package_verdicts(outcome));
    }

    pub fn load(&mut self, outcome: &Outcome) {
        if let Some(load) = &outcome.load {
            self.heading("Test-load");
            self.table(summary::loads(load));
            self.block(&summary::load_notes(load));
        }
    }

    pub fn findings(&mut self, findings: &FindingList) {
        let lines = findings.draw().into_lines();
        if !lines.is_empty() {
            self.heading("Findings");
            self.text += &block(&lines);
        }
    }

    pub fn not_checked(&mut self, outcome: &Outcome, shows_all: bool) {
        let inventory = &outcome.inventory;
        let mut lines = Vec::new();
        for problem in inventory.unreadable().take(MAX_UNREADABLE) {
            let location = inventory.location(problem.node);
            lines.push(format!("{location}: {}", problem.fault.cause()));
        }
        let skips = summary::skips(outcome, shows_all);
        lines.extend(skips.into_iter().take(MAX_SKIP_REASONS));

        if !lines.is_empty() {
            self.heading("Not checked");
            self.block(&lines);
        }
    }
}

fn table(table: Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }

    let mut titles = Vec::new();
    let mut alignments = Vec::new();
    for (title, column) in &table.columns {
        titles.push(title.clone());
        alignments.push(match column {
            Column::Number => "--:".into(),
            Column::Text | Column::Path => "---".into(),
        });
    }
    let mut text = table_line(&titles) + &table_line(&alignments);

    for row in table.rows.iter().take(MAX_ROWS) {
        let mut cells = Vec::new();
        for (cell, (_, column)) in row.iter().zip(&table.columns) {
            cells.push(match column {
                Column::Number => cell.clone(),
                Column::Text => code(&cut(cell, MAX_TEXT_CELL_WIDTH)),
                Column::Path => code(&cut(cell, MAX_PATH_CELL_WIDTH)),
            });
        }
        text += &table_line(&cells);
    }

    match table.rows.len().saturating_sub(MAX_ROWS) {
        0 => text + "\n",
        rest => format!("{text}\nAnd {} more.\n\n", number(rest)),
    }
}

fn table_line(cells: &[String]) -> String {
    format!("| {} |\n", cells.join(" | "))
}

/// A code span for a cell of a table.
pub(super) fn code(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    // A backslash before a bar would undo the bar's escape.
    let text = printable(text).replace("\\|", "\\ |").replace('|', "\\|");
    let fence = fence(&text, 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{fence}{space}{text}{space}{fence}")
}

fn block(lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines {
        text += &cut(&printable(line), MAX_LINE_WIDTH);
        text.push('\n');
    }
    let fence = fence(&text, 3);
    format!("{fence}text\n{}\n{fence}\n\n", text.trim_end())
}

/// More backticks than `text` has in a row, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max();
    "`".repeat(least.max(longest_run.unwrap_or(0) + 1))
}
