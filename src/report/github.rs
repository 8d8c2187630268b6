//! Workflow commands, which GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::summary;
use super::text::finding_lines;
use crate::base::wording::printable;
use crate::judge::gate::Outcome;
use crate::model::{Filter, Inventory, Level, NodeId};

struct Annotation<'a> {
    level: Level,
    title: &'a str,
    place: Option<NodeId>,
    lines: Vec<String>,
}

/// Notes become annotations only if `shows_all`. The last line counts them.
pub fn gate(out: &mut dyn Write, outcome: &Outcome, shows_all: bool) -> io::Result<()> {
    let inventory = &outcome.inventory;
    for problem in inventory.unreadable() {
        let location = inventory.location(problem.node);
        let annotation = Annotation {
            level: Level::Error,
            title: "unreadable",
            place: Some(problem.node),
            lines: vec![format!("{location}: {}", problem.fault.cause())],
        };
        annotation.write(out, inventory)?;
    }

    for finding in outcome.summaries() {
        if finding.level > Level::Note || shows_all {
            let mut lines = finding_lines(inventory, finding);
            lines.insert(0, finding.message.clone());
            let annotation = Annotation {
                level: finding.level,
                title: finding.rule,
                place: finding.places.first().copied(),
                lines,
            };
            annotation.write(out, inventory)?;
        }
    }

    for skip in summary::skips(outcome, shows_all) {
        writeln!(out, "not checked: {}", printable(&skip))?;
    }
    let verdict = summary::verdict_word(outcome.verdicts.overall);
    let tally = summary::tally(outcome, &Filter::default());
    writeln!(out, "{verdict}: {tally}")
}

impl Annotation<'_> {
    fn write(&self, out: &mut dyn Write, inventory: &Inventory) -> io::Result<()> {
        let command = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        write!(out, "::{command} ")?;

        if let Some(place) = self.place {
            let file = escape(&inventory.outermost(place).label);
            let file = file.replace(':', "%3A").replace(',', "%2C");
            write!(out, "file={file},")?;
        }
        let lines: Vec<String> = self.lines.iter().map(|line| escape(line)).collect();
        writeln!(out, "title={}::{}", self.title, lines.join("%0A"))
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('%', "%25")
}
