//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::summary;
use super::text::finding_lines;
use crate::gate::Outcome;
use crate::model::{Level, NodeId};
use crate::wording::printable;

pub fn gate(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let inventory = &outcome.inventory;
    let mut annotate = |level: Level, title: &str, place: Option<&NodeId>, lines: Vec<String>| {
        let command = if level == Level::Note {
            "notice"
        } else {
            level.name()
        };
        let file = place.map(|&place| {
            format!(
                "file={},",
                escape(&inventory.lineage(place)[0].label)
                    .replace(':', "%3A")
                    .replace(',', "%2C")
            )
        });
        let message: Vec<String> = lines.iter().map(|line| escape(line)).collect();
        writeln!(
            out,
            "::{command} {}title={title}::{}",
            file.unwrap_or_default(),
            message.join("%0A")
        )
    };
    for problem in inventory.unreadable() {
        let (node, cause) = (problem.node, problem.fault.cause());
        annotate(
            Level::Error,
            "unreadable",
            Some(&node),
            vec![format!("{}: {cause}", inventory.location(node))],
        )?;
    }
    for finding in outcome.summaries() {
        annotate(
            finding.level,
            finding.rule,
            finding.places.first(),
            [
                vec![finding.message.clone()],
                finding_lines(inventory, finding),
            ]
            .concat(),
        )?;
    }
    summary::skips(outcome)
        .iter()
        .try_for_each(|skip| writeln!(out, "not checked: {}", escape(skip)))?;
    writeln!(
        out,
        "{}: {}",
        summary::verdict_word(outcome.verdicts.overall),
        summary::tally(outcome)
    )
}

/// The runner also obeys the older `##[command]` anywhere in a line.
fn escape(text: &str) -> String {
    printable(text).replace('%', "%25").replace("##[", "## [")
}
