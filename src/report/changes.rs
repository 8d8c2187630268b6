//! The differences between two builds, as words that every format shares.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::markdown::{self, Document};
use super::table::{Column, Table};
use crate::base::names::shorten::{cut, shorten_all};
use crate::base::wording::{count, list, list_all, number, printable, size};
use crate::queries::diff::{Change, Comparison, Summary, Values};

const MAX_TARGETS: usize = 12;
const MAX_VALUE_WIDTH: usize = 160;
const MAX_MARKDOWN_NAME_WIDTH: usize = 100;
/// A comment on a pull request has to stay short.
const MAX_MARKDOWN_ROWS_OF_A_KIND: usize = 15;

/// What a release note would say: each topic, and how it changed.
pub fn summary(comparison: &Comparison) -> Vec<(&'static str, String)> {
    let [old, new] = &comparison.summaries;
    let kernels = growth(old.totals.kernels as u64, new.totals.kernels as u64, number);
    let mut topics = vec![
        ("GPUs", targets(old, new)),
        ("oldest runtime", from_to(runtimes(old), runtimes(new))),
        ("size", sizes(old, new)),
        ("kernels", kernels),
    ];
    topics.retain(|(_, text)| !text.is_empty());
    topics
}

fn targets(old: &Summary, new: &Summary) -> String {
    let groups: [(&str, BTreeSet<_>); 3] = [
        ("lost", &old.targets - &new.targets),
        ("gained", &new.targets - &old.targets),
        ("kept", &old.targets & &new.targets),
    ];
    let mut parts = Vec::new();
    for (word, targets) in groups {
        if !targets.is_empty() {
            parts.push(format!("{word} {}", list(targets, MAX_TARGETS)));
        }
    }
    parts.join("; ")
}

fn runtimes(summary: &Summary) -> String {
    let mut parts = Vec::new();
    for (platform, needed) in &summary.runtimes {
        parts.push(match needed {
            Some(needed) => needed.to_string(),
            None => format!("any {platform}"),
        });
    }
    list_all(parts)
}

/// The size on disk and, if it is another, that of the unpacked device code.
fn sizes(old: &Summary, new: &Summary) -> String {
    let stored = growth(old.stored, new.stored, size);
    if old.stored == old.totals.bytes && new.stored == new.totals.bytes {
        return stored;
    }
    let unpacked = growth(old.totals.bytes, new.totals.bytes, size);
    format!("{stored} as shipped; device code {unpacked}")
}

fn from_to(old: String, new: String) -> String {
    match (old.as_str(), new.as_str()) {
        _ if old == new => old,
        ("", _) => format!("none → {new}"),
        (_, "") => format!("{old} → none"),
        _ => format!("{old} → {new}"),
    }
}

/// As in `2.0 MiB → 3.0 MiB (+50%)`.
fn growth(old: u64, new: u64, describe: fn(u64) -> String) -> String {
    let text = from_to(describe(old), describe(new));
    let percent = 100.0 * (new as f64 / old as f64 - 1.0);
    if old == 0 || new == 0 || percent.abs() < 1.0 {
        return text;
    }
    format!("{text} ({percent:+.0}%)")
}

/// The last line: how many changes there are.
pub fn tally(comparison: &Comparison) -> String {
    let changes = &comparison.changes;
    if changes.is_empty() {
        let kernels = count(comparison.summaries[1].totals.kernels, "kernel");
        return format!("no changes in {kernels}");
    }
    let regressions = changes.iter().filter(|change| change.is_regression).count();
    format!(
        "{}, {} for the worse",
        count(changes.len(), "change"),
        number(regressions)
    )
}

/// What was not compared, if anything.
pub fn caveat(comparison: &Comparison) -> Option<String> {
    let kernels: usize = comparison.uncompared.values().sum();
    if kernels == 0 {
        return None;
    }
    let kernels = count(kernels, "kernel");
    let targets = list(comparison.uncompared.keys(), 3);
    Some(format!("the instructions of {kernels} on {targets}"))
}

/// The changes, in one group for each kind.
pub fn by_kind<'a>(comparison: &'a Comparison) -> Vec<&'a [Change<'a>]> {
    let changes = &comparison.changes;
    changes.chunk_by(|a, b| a.kind == b.kind).collect()
}

/// The names of the changed symbols, shortened so that they can be told apart.
pub fn names(changes: &[&Change], width: usize) -> Vec<String> {
    let name = |change: &&Change| match change.symbol {
        Some((names, name)) => printable(&names.demangled(name)).into(),
        None => String::new(),
    };
    shorten_all(&Vec::from_iter(changes.iter().map(name)), width)
}

/// As in `24 → 32`. It is empty for what was gained or lost.
pub fn values(change: &Change) -> String {
    match &change.values {
        Some(Values::Numbers(old, new)) => format!("{} → {}", number(old), number(new)),
        Some(Values::Texts(old, new)) => {
            format!(
                "{} → {}",
                cut(old, MAX_VALUE_WIDTH),
                cut(new, MAX_VALUE_WIDTH)
            )
        }
        None => String::new(),
    }
}

pub fn markdown(out: &mut dyn Write, comparison: &Comparison, shows_all: bool) -> io::Result<()> {
    write!(out, "## kcheck diff: {}\n\n", tally(comparison))?;
    let mut document = Document::default();
    let topics = summary(comparison).into_iter();
    let rows = topics.map(|(topic, text)| vec![topic.into(), text]);
    document.table(Table::new([("what", Column::Text), ("change", Column::Text)]).with_rows(rows));

    let most = if shows_all {
        markdown::MAX_ROWS
    } else {
        MAX_MARKDOWN_ROWS_OF_A_KIND
    };
    for group in by_kind(comparison) {
        let shown = Vec::from_iter(group.iter().take(most));
        document.heading(group[0].kind.name());
        document.table(table(&shown));
        if group.len() > shown.len() {
            document.sentence(&format!("And {} more", number(group.len() - shown.len())));
        }
    }

    if let Some(caveat) = caveat(comparison) {
        document.heading("Not compared");
        document.block(&[caveat]);
    }
    out.write_all(document.into_text().as_bytes())
}

fn table(changes: &[&Change]) -> Table {
    let titles = ["name", "change", "targets", "file"];
    let mut table = Table::new(titles.map(|title| (title, Column::Text)));
    for (change, name) in changes.iter().zip(names(changes, MAX_MARKDOWN_NAME_WIDTH)) {
        let targets = list(&change.targets, 4);
        let file = change.file.clone().unwrap_or_default();
        table.rows.push(vec![name, values(change), targets, file]);
    }
    table.compact()
}
