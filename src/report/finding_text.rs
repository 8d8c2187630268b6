//! The words of one finding, before they are laid out for a format.

use crate::base::wording::list_all;
use crate::model::{Finding, Inventory, Level, NodeId};
use crate::report::remedies;
use crate::report::summary::first_of;

const MAX_NAMES: usize = 3;
const MAX_FILES: usize = 3;

pub struct FindingText {
    pub level: Level,
    pub rule: &'static str,
    pub message: String,
    /// One line for each of the first few files.
    pub places: Vec<String>,
    /// The first of its symbols, demangled.
    pub names: Vec<String>,
    /// How many of its symbols are not in `names`.
    pub unlisted_names: usize,
    pub details: Vec<String>,
    pub log: Vec<String>,
    /// What a user would see when it goes wrong.
    pub seen: Option<String>,
    pub fix: Option<String>,
    /// Makes the fix.
    pub command: Option<String>,
}

impl FindingText {
    pub fn of(inventory: &Inventory, finding: &Finding, shows_all: bool) -> Self {
        let mut symbols = &finding.symbols[..];
        if shows_all {
            inventory.names.prepare(symbols.iter().copied());
        } else if symbols.len() > MAX_NAMES + 1 {
            // Counting just one name would take as much room as showing it.
            symbols = &symbols[..MAX_NAMES];
        }
        let names = symbols.iter().map(|&name| inventory.names.demangled(name));

        let mut log = finding.log.clone();
        log.dedup();

        Self {
            level: finding.level,
            rule: finding.rule,
            message: finding.message.clone(),
            places: places(inventory, finding, shows_all),
            names: names.map(String::from).collect(),
            unlisted_names: finding.symbols.len() - symbols.len(),
            details: [
                finding.details.clone(),
                remedies::lines_for_gpus(&finding.fix),
            ]
            .concat(),
            log,
            seen: finding.seen.clone(),
            fix: remedies::sentence(&finding.fix),
            command: remedies::command(&finding.fix),
        }
    }
}

fn places(inventory: &Inventory, finding: &Finding, shows_all: bool) -> Vec<String> {
    let file = |node: NodeId| inventory.nodes[node].file;
    let by_file = finding.places.chunk_by(|&a, &b| file(a) == file(b));
    let by_file: Vec<&[NodeId]> = by_file.collect();

    let mut lines = Vec::new();
    if by_file.len() > MAX_FILES && !shows_all {
        lines.push(first_of(inventory, &finding.places));
    } else {
        lines.extend(by_file.iter().map(|places| first_of(inventory, places)));
    }

    let targets = list_all(&finding.targets);
    if let Some(last) = lines.last_mut()
        && !targets.is_empty()
        && !last.ends_with(&format!("> {targets}"))
    {
        *last += &format!(", built for {targets}");
    }
    lines
}
