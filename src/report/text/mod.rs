//! Output for a person at a terminal.

mod changes;
mod files;
mod findings;
mod kernel_columns;
mod manual;
mod name_column;
mod page;
mod probes;
mod program;
mod shown;
mod sizes;
mod symbols;
mod tree;

use std::io::{self, Write};

pub use self::changes::changes;
pub use self::findings::{FindingList, finding_lines};
pub use self::manual::{diagnosis, rule_list, rule_pages};
pub use self::page::TextOptions;
pub(super) use self::page::{Page, style};
pub use self::program::{failed_calls, program};
pub use self::shown::shown;
pub use self::sizes::sizes;
use super::listing::Listing;
use super::summary;
use crate::judge::gate::{Outcome, Verdict};
use crate::model::{Filter, System};

/// The lines that `inspect` takes at most for one library.
const INSPECT_LINES: usize = 60;
/// The lines that `check` and `load` take at most for one library.
const GATE_LINES: usize = 100;
/// Several libraries get room in proportion, up to this many times that of one.
const MAX_ROOM_FACTOR: usize = 4;
const MAX_SKIP_REASONS: usize = 6;
const MAX_PACKAGE_ROWS: usize = 12;

pub fn inspect(
    out: &mut dyn Write,
    outcome: &Outcome,
    listing: &Listing,
    look: TextOptions,
) -> io::Result<()> {
    let inventory = &outcome.inventory;
    let mut start = Page::new(look);
    files::describe(&mut start, inventory, &listing.filter);
    let mut end = ending(outcome, look);
    end.headed(style::PLAIN, "", &summary::tally(outcome, &listing.filter));
    let room = room(outcome, INSPECT_LINES).saturating_sub(start.height() + end.height());

    if listing.tree {
        tree::draw(&mut start, inventory, listing);
    }
    start.write(out)?;
    symbols::list(out, inventory, listing, look)?;

    let findings = FindingList {
        outcome,
        look,
        room,
        shows_notes: true,
    };
    findings.draw().write(out)?;
    end.write(out)
}

/// The result of `check` and `load`.
pub fn gate(out: &mut dyn Write, outcome: &Outcome, look: TextOptions) -> io::Result<()> {
    let mut page = Page::new(look);
    // With a GPU to judge by, the findings say which files lack code for it.
    if outcome.system.devices.is_empty() || look.shows_all {
        files::uneven_coverage(&mut page, &outcome.inventory);
    }
    if !outcome.inventory.programs.list.is_empty() {
        for runtime in &outcome.system.runtimes {
            page.prose("", &summary::runtime_note(runtime));
        }
        page.gap();
    }
    if let Some(load) = &outcome.load {
        for note in summary::load_notes(load) {
            page.prose("", &note);
        }
        page.gap();
        page.table(summary::loads(load));
    }

    let mut end = ending(outcome, look);
    draw_last_line(&mut end, outcome);
    let findings = FindingList {
        outcome,
        look,
        room: room(outcome, GATE_LINES).saturating_sub(page.height() + end.height()),
        shows_notes: false,
    };
    page.append(findings.draw());
    page.append(end);
    page.write(out)
}

/// The most lines that the whole output may take.
fn room(outcome: &Outcome, lines_for_one: usize) -> usize {
    lines_for_one * outcome.inventory.groups.len().clamp(1, MAX_ROOM_FACTOR)
}

/// What was not checked, and the verdicts.
fn ending(outcome: &Outcome, look: TextOptions) -> Page {
    let mut page = Page::new(look);
    let skips = summary::skips(outcome, look.shows_all);
    if !skips.is_empty() {
        page.line(style::DIM, "not checked:");
        page.capped(&skips, MAX_SKIP_REASONS, |page, skip| {
            page.prose("  ", skip)
        });
        page.gap();
    }

    page.table_of(summary::package_verdicts(outcome), MAX_PACKAGE_ROWS);
    page.gap();
    if outcome.load.is_none() {
        page.table(summary::verdicts(outcome));
    }
    page
}

fn draw_last_line(page: &mut Page, outcome: &Outcome) {
    draw_verdict(page, outcome, &summary::tally(outcome, &Filter::default()));
}

fn draw_verdict(page: &mut Page, outcome: &Outcome, reason: &str) {
    let verdict = outcome.verdicts.overall;
    let colour = match verdict {
        Verdict::Pass | Verdict::Accepted => style::GOOD,
        Verdict::Unknown => style::WARNING,
        Verdict::Fail => style::ERROR,
    };
    let heading = format!("{}: ", summary::verdict_word(verdict));
    page.headed(colour, &heading, reason);
}

pub fn devices(out: &mut dyn Write, system: &System, look: TextOptions) -> io::Result<()> {
    let mut page = Page::new(look);
    if system.devices.is_empty() {
        page.prose(
            "",
            "no GPU is known: none was named, and none was found; 'kcheck doctor' says why",
        );
    }
    draw_system(&mut page, system);
    page.write(out)
}

/// The machine, and what is wrong with it.
pub fn doctor(out: &mut dyn Write, outcome: &Outcome, look: TextOptions) -> io::Result<()> {
    let mut page = Page::new(look);
    if !outcome.system.devices.is_empty() {
        draw_system(&mut page, &outcome.system);
        page.gap();
        page.table(probes::table(&outcome.system.probes));
        page.gap();
    }

    let findings = FindingList {
        outcome,
        look,
        room: GATE_LINES,
        shows_notes: true,
    };
    page.append(findings.draw());
    for skip in outcome
        .skipped
        .iter()
        .filter(|it| it.undecided_gpu.is_some())
    {
        page.prose("", &skip.reason);
    }
    page.gap();
    draw_last_line(&mut page, outcome);
    page.write(out)
}

fn draw_system(page: &mut Page, system: &System) {
    page.table(summary::devices(system));
    for note in summary::system_notes(system) {
        page.prose("", &note);
    }
}
