//! Output for a person at a terminal.

mod changes;
mod files;
mod findings;
mod manual;
mod page;
mod symbols;
mod tree;

use std::io::{self, Write};

pub use self::changes::changes;
pub use self::findings::{finding_lines, findings_page};
pub use self::manual::{rule_list, rule_pages, suspects};
pub use self::page::TextOptions;
use self::page::{Page, style};
use super::listing::Listing;
use super::summary;
use crate::gate::Outcome;
use crate::model::System;

/// For one library. Several get room in proportion.
const MAX_LINES: usize = 100;
const MAX_SKIP_REASONS: usize = 6;

pub fn inspect(
    out: &mut dyn Write,
    outcome: &Outcome,
    listing: &Listing,
    look: TextOptions,
) -> io::Result<()> {
    let inventory = &outcome.inventory;
    let mut page = Page::new(look);
    files::describe(&mut page, inventory);
    if listing.tree {
        tree::draw(&mut page, inventory, listing.limit);
    }
    if listing.tree || listing.kernels || listing.variables {
        std::mem::replace(&mut page, Page::new(look)).write(out)?;
        symbols::list(out, inventory, listing, look)?;
    }
    conclude(page, outcome, false).write(out)
}

/// For `check` and `load`.
pub fn gate(out: &mut dyn Write, outcome: &Outcome, look: TextOptions) -> io::Result<()> {
    let mut page = Page::new(look);
    files::coverage(&mut page, &outcome.inventory, true);
    if let Some(load) = &outcome.load {
        summary::load_notes(load)
            .iter()
            .for_each(|note| page.prose("", note));
        page.gap();
        page.table(summary::loads(load));
    }
    conclude(page, outcome, true).write(out)
}

fn conclude(mut page: Page, outcome: &Outcome, has_verdict: bool) -> Page {
    let mut end = Page::new(page.look);
    let skips = summary::skips(outcome);
    if !skips.is_empty() {
        end.line(style::DIM, "not checked:");
        end.capped(&skips, MAX_SKIP_REASONS, |end, skip| end.prose("  ", skip));
        end.gap();
    }
    if outcome.load.is_none() {
        end.table(summary::verdicts(outcome));
    }
    let verdict = outcome.verdicts.overall;
    let colour = if verdict.is_good() {
        style::GOOD
    } else {
        style::ERROR
    };
    end.headed(
        colour,
        &if has_verdict {
            format!("{}: ", summary::verdict_word(verdict))
        } else {
            String::new()
        },
        &summary::tally(outcome),
    );

    let room = MAX_LINES * outcome.inventory.groups.len().clamp(1, 4);
    page.append(findings_page(
        outcome,
        page.look,
        room.saturating_sub(page.height() + end.height()),
    ));
    page.append(end);
    page
}

pub fn devices(out: &mut dyn Write, system: &System, look: TextOptions) -> io::Result<()> {
    let mut page = Page::new(look);
    if system.devices.is_empty() {
        page.prose(
            "",
            "no GPU is known: none was named, and none was found through rocminfo, KFD \
            sysfs or nvidia-smi",
        );
    }
    page.table(summary::devices(system));
    summary::system_notes(system)
        .iter()
        .for_each(|note| page.prose("", note));
    page.write(out)
}
