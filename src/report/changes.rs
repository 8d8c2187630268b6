//! The differences between two builds, as words that every format shares.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use foldhash::HashSet;

use super::markdown::{self, Document};
use super::table::{Column, Table};
use crate::base::names::outline::without_scopes;
use crate::base::names::shorten::{cut, shorten_all};
use crate::base::target::Target;
use crate::base::wording::{count, list, list_all, number, printable, size};
use crate::queries::diff::instructions::Instructions;
use crate::queries::diff::{Change, Comparison, Entry, Kind, Standing, Summary, Values, Variant};

const MAX_TARGETS: usize = 12;
const MAX_FILES: usize = 3;
const MAX_VALUE_WIDTH: usize = 100;
const MAX_TEMPLATE_ARGUMENTS_WIDTH: usize = 32;
const MAX_MARKDOWN_NAME_WIDTH: usize = 100;
/// A comment on a pull request has to stay short.
const MAX_MARKDOWN_ROWS_OF_A_STANDING: usize = 15;

/// What a release note would say: each topic, and how it changed.
pub fn summary(comparison: &Comparison) -> Vec<(&'static str, String)> {
    let [old, new] = &comparison.summaries;
    let kernels = growth(old.totals.kernels as u64, new.totals.kernels as u64, number);
    let mut topics = vec![
        ("GPUs", targets(old, new)),
        ("  lost", targets_by_file(comparison, Kind::TargetLost)),
        ("  gained", targets_by_file(comparison, Kind::TargetGained)),
        ("oldest runtime", from_to(runtimes(old), runtimes(new))),
        ("  on kept GPUs", runtime_changes(comparison)),
        ("size", sizes(old, new)),
        ("kernels", kernels),
        ("changes", kinds(comparison)),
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

/// Where the builds have several files, the targets that each has lost or gained.
fn targets_by_file(comparison: &Comparison, kind: Kind) -> String {
    let mut by_file = BTreeMap::<&str, Vec<_>>::new();
    for change in comparison
        .changes
        .iter()
        .filter(|change| change.kind == kind)
    {
        if let Some(file) = &change.file {
            by_file
                .entry(&file.short)
                .or_default()
                .extend(&change.targets);
        }
    }
    let mut by_targets = BTreeMap::<Vec<&Target>, Vec<&str>>::new();
    for (file, targets) in by_file {
        by_targets.entry(targets).or_default().push(file);
    }

    let describe = |(targets, files)| format!("{} in {}", list(targets, 4), list(files, MAX_FILES));
    let mut parts = Vec::from_iter(by_targets.into_iter().map(describe));
    if parts.len() > MAX_FILES {
        parts.truncate(MAX_FILES);
        parts.push("--format json has the others".into());
    }
    parts.join("; ")
}

/// How the oldest runtime has changed on the GPUs that both builds support.
fn runtime_changes(comparison: &Comparison) -> String {
    let changes = comparison.changes.iter();
    let changed = changes.filter(|change| change.kind == Kind::Runtime);
    Vec::from_iter(changed.map(values)).join("; ")
}

/// How many kernels and variables have each kind of change, under the names that `--fail-on` takes.
fn kinds(comparison: &Comparison) -> String {
    let mut symbols = BTreeMap::<Kind, HashSet<_>>::new();
    for change in comparison.told_changes() {
        if let Some((_, name)) = change.symbol {
            symbols
                .entry(change.kind)
                .or_default()
                .insert((&change.file, name));
        }
    }
    let counts = symbols.iter();
    list_all(counts.map(|(kind, symbols)| format!("{} ({})", kind.name(), number(symbols.len()))))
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

/// The entries, in one group for each standing.
pub fn by_standing<'e, 'a>(entries: &'e [Entry<'a>]) -> Vec<&'e [Entry<'a>]> {
    entries.chunk_by(|a, b| a.standing == b.standing).collect()
}

/// As in `spills 0 → 10, registers 4 → 24`. It leaves out what the entry's standing has said.
pub fn describe(standing: Standing, variant: &Variant) -> String {
    let mut parts = Vec::new();
    for change in &variant.changes {
        let own = match change.kind {
            Kind::KernelLost | Kind::VariableLost => Some(Standing::Lost),
            Kind::KernelGained | Kind::VariableGained => Some(Standing::Gained),
            _ => None,
        };
        parts.push(match own {
            Some(own) if own == standing || change.values.is_some() => values(change),
            Some(own) => own.name().into(),
            None if change.kind == Kind::Code && parts.is_empty() => "other instructions".into(),
            None if change.kind == Kind::Code => continue,
            None => format!(
                "{} {}",
                change.kind.name().replace('-', " "),
                values(change)
            ),
        });
    }
    parts.join(", ")
}

/// The names of the entries, shortened so that they can be told apart.
pub fn names(entries: &[&Entry], width: usize) -> Vec<String> {
    let name = |entry: &&Entry| match entry.changes[0].symbol {
        Some((names, name)) => printable(&names.demangled(name)).into(),
        None => String::new(),
    };
    shorten_all(&Vec::from_iter(entries.iter().map(name)), width)
}

/// As in `24 → 32`. It is empty for what was gained or lost.
fn values(change: &Change) -> String {
    match &change.values {
        Some(Values::Numbers(old, new)) => format!("{} → {}", number(old), number(new)),
        Some(Values::Texts(old, new)) if change.kind == Kind::TemplateArguments => {
            let short = |text| {
                cut(
                    &without_scopes(text, |_, _| true),
                    MAX_TEMPLATE_ARGUMENTS_WIDTH,
                )
            };
            format!("{} → {}", short(old), short(new))
        }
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

pub fn markdown(
    out: &mut dyn Write,
    comparison: &Comparison,
    instructions: Option<&Instructions>,
    shows_all: bool,
) -> io::Result<()> {
    write!(out, "## kcheck diff: {}\n\n", tally(comparison))?;
    let mut document = Document::default();
    let topics = summary(comparison).into_iter();
    let rows = topics.map(|(topic, text)| vec![topic.trim().into(), text]);
    document.table(Table::new([("what", Column::Text), ("change", Column::Text)]).with_rows(rows));

    let most = if shows_all {
        markdown::MAX_ROWS
    } else {
        MAX_MARKDOWN_ROWS_OF_A_STANDING
    };
    for group in by_standing(&Entry::all(comparison)) {
        let shown = Vec::from_iter(group.iter().take(most));
        document.heading(group[0].standing.name());
        document.table(table(&shown));
        if group.len() > shown.len() {
            document.sentence(&format!("And {} more", number(group.len() - shown.len())));
        }
    }
    if let Some(Instructions { target, changes }) = instructions {
        let lines = changes.lines().map(String::from);
        document.heading("Instructions");
        document.block(&Vec::from_iter(
            [format!("on {target}")].into_iter().chain(lines),
        ));
    }

    if let Some(caveat) = caveat(comparison) {
        document.heading("Not compared");
        document.block(&[caveat]);
    }
    out.write_all(document.into_text().as_bytes())
}

/// The targets of the worst variant, and how many others have changed in another way.
pub fn worst_targets(variants: &[Variant], most: usize) -> String {
    let targets = list(&variants[0].targets, most);
    let others: usize = variants[1..].iter().map(|other| other.targets.len()).sum();
    match others {
        0 => targets,
        _ => format!("{targets}, and differently on {} more", number(others)),
    }
}

fn table(entries: &[&Entry]) -> Table {
    let titles = ["name", "changes", "targets", "file"];
    let mut table = Table::new(titles.map(|title| (title, Column::Text)));
    for (entry, name) in entries.iter().zip(names(entries, MAX_MARKDOWN_NAME_WIDTH)) {
        let variants = entry.variants();
        let changes = describe(entry.standing, &variants[0]);
        let file = entry.file().unwrap_or_default().into();
        table
            .rows
            .push(vec![name, changes, worst_targets(&variants, 4), file]);
    }
    table.compact()
}
