//! Markdown. Whatever comes from an input stands in a code span or a code block.

use std::io::{self, Write};

use super::summary;
use super::table::{Column, Table};
use super::text::{TextOptions, findings_page};
use crate::gate::Outcome;
use crate::names::shorten::cut;
use crate::wording::{number, printable};

const WIDTH: usize = 110;
const LONGEST_CELL: usize = 200;
const MAX_ROWS: usize = 40;
const FINDING_LINES: usize = 400;

pub fn gate(out: &mut dyn Write, outcome: &Outcome, shows_all: bool) -> io::Result<()> {
    write!(
        out,
        "{}{}{}",
        verdict(outcome),
        load(outcome),
        findings(outcome, shows_all, FINDING_LINES)
    )
}

pub(super) fn verdict(outcome: &Outcome) -> String {
    format!(
        "## kcheck: {}\n\n{}.\n\n{}",
        summary::verdict_word(outcome.verdicts.overall),
        summary::tally(outcome),
        table(summary::verdicts(outcome))
    )
}

pub(super) fn load(outcome: &Outcome) -> String {
    let section = |load| {
        format!(
            "### Test-load\n\n{}{}",
            table(summary::loads(load)),
            block(&summary::load_notes(load))
        )
    };
    outcome.load.as_ref().map(section).unwrap_or_default()
}

pub(super) fn findings(outcome: &Outcome, shows_all: bool, room: usize) -> String {
    let inventory = &outcome.inventory;
    let lines = findings_page(
        outcome,
        TextOptions {
            width: Some(WIDTH),
            has_colour: false,
            shows_all,
        },
        room,
    )
    .into_lines();
    let unreadable = inventory
        .unreadable()
        .map(|problem| (problem.node, problem.fault.cause()))
        .map(|(node, cause)| format!("{}: {cause}", inventory.location(node)));
    let unchecked: Vec<String> = unreadable
        .take(MAX_ROWS / 4)
        .chain(summary::skips(outcome))
        .take(MAX_ROWS / 2)
        .collect();
    let section = |title, lines: &[String]| {
        if lines.is_empty() {
            String::new()
        } else {
            format!("### {title}\n\n{}", block(lines))
        }
    };
    section("Findings", &lines) + &section("Not checked", &unchecked)
}

pub(super) fn table(table: Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let cell = |(text, (_, column)): (&String, &(_, Column))| {
        if *column == Column::Number {
            text.clone()
        } else {
            code(text).replace('|', "\\|")
        }
    };
    let mut text = line(
        table
            .columns
            .iter()
            .map(|(title, _)| title.clone())
            .collect(),
    );
    text += &line(
        table
            .columns
            .iter()
            .map(|(_, column)| {
                if *column == Column::Number {
                    "--:"
                } else {
                    "---"
                }
                .into()
            })
            .collect(),
    );
    text.extend(
        table
            .rows
            .iter()
            .take(MAX_ROWS)
            .map(|row| line(row.iter().zip(&table.columns).map(cell).collect())),
    );
    match table.rows.len().saturating_sub(MAX_ROWS) {
        0 => text + "\n",
        rest => format!("{text}\nAnd {} more.\n\n", number(rest)),
    }
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(str::len)
            .max()
            .map_or(0, |longest| longest + 1)
            .max(least),
    )
}

fn code(text: &str) -> String {
    // In a table, a backslash before a bar would undo the bar's escape.
    let text = cut(&printable(text), LONGEST_CELL).replace("\\|", "\\ |");
    let (fence, space) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    if text.is_empty() {
        text
    } else {
        format!("{fence}{space}{text}{space}{fence}")
    }
}

pub(super) fn block(lines: &[String]) -> String {
    let text = lines
        .iter()
        .map(|line| cut(&printable(line), 2 * LONGEST_CELL))
        .collect::<Vec<_>>()
        .join("\n");
    let fence = fence(&text, 3);
    format!("{fence}text\n{}\n{fence}\n\n", text.trim_end())
}
