//! Findings: what, where, what the user would see, and the fix.

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::page::{Page, TextOptions, style};
use crate::gate::Outcome;
use crate::model::{Finding, Inventory, Level};
use crate::names::shorten::{cut, shorten_all};
use crate::report::summary;
use crate::wording::{count, list, number, printable};

const INDENT: &str = "        ";
const MAX_NAMES: usize = 3;
const MAX_LOG_LINES: usize = 6;
const LONGEST_LOG_LINE: usize = 400;
/// Kept for the sentence about what was left out.
const REST_LINES: usize = 5;

/// As many findings as fit in `room` lines, and a count of the others.
pub fn findings_page(outcome: &Outcome, look: TextOptions, room: usize) -> Page {
    let mut page = Page::new(look);
    let mut shown = BTreeMap::<_, usize>::new();
    let mut left_out = BTreeMap::<_, usize>::new();
    // Each kind gets a turn before any gets a second.
    let mut turns: Vec<(usize, usize)> = Vec::new();
    for (index, finding) in outcome.summaries().enumerate() {
        let turn = shown
            .entry((finding.rule, finding.case.id, finding.level))
            .or_default();
        turns.push((*turn, index));
        *turn += 1;
    }
    turns.sort_by_key(|&(turn, index)| (outcome.causes[index].summary.level != Level::Error, turn));
    let (mut drawn, mut used) = (BTreeMap::new(), REST_LINES);
    for (turn, index) in turns {
        let finding = &outcome.causes[index].summary;
        let is_wanted = look.shows_all || used < room && turn < [2, 5, 20][finding.level as usize];
        match is_wanted
            .then(|| draw(&outcome.inventory, finding, look))
            .filter(|one| look.shows_all || drawn.is_empty() || used + one.height() <= room)
        {
            Some(one) => {
                used += one.height();
                drawn.insert(index, one);
            }
            None => {
                *left_out
                    .entry((std::cmp::Reverse(finding.level), finding.rule))
                    .or_default() += 1
            }
        }
    }
    drawn.into_values().for_each(|one| page.append(one));
    if !left_out.is_empty() {
        let kinds = left_out
            .iter()
            .map(|((level, rule), &amount)| count(amount, &format!("{rule} {}", level.0.name())));
        page.prose("", &format!("… and {}; --all shows them", list(kinds, 4)));
        page.gap();
    }
    page
}

/// All but the first line of a finding, for formats that have a title of their own.
pub fn finding_lines(inventory: &Inventory, finding: &Finding) -> Vec<String> {
    let lines = draw(inventory, finding, TextOptions::default()).into_lines();
    lines
        .into_iter()
        .skip(1)
        .filter(|line| !line.is_empty())
        .collect()
}

fn draw(inventory: &Inventory, finding: &Finding, look: TextOptions) -> Page {
    let mut page = Page::new(look);
    let colour = [style::NOTE, style::WARNING, style::ERROR][finding.level as usize];
    page.headed(
        colour,
        &format!("{}[{}]: ", finding.level.name(), finding.rule),
        &finding.message,
    );
    summary::places(inventory, finding)
        .iter()
        .for_each(|place| page.prose("  in    ", place));
    names(&mut page, inventory, finding);
    finding
        .details
        .iter()
        .for_each(|detail| page.prose(INDENT, detail));
    let mut log: Vec<&String> = finding.log.iter().collect();
    log.dedup();
    let most = if look.shows_all {
        log.len()
    } else {
        MAX_LOG_LINES
    };
    log.iter().take(most).for_each(|line| {
        page.prose(
            "  log   ",
            &cut(
                line,
                if look.shows_all {
                    usize::MAX
                } else {
                    LONGEST_LOG_LINE
                },
            ),
        )
    });
    if log.len() > most {
        page.prose(
            INDENT,
            &format!("and {}", count(log.len() - most, "more line")),
        );
    }
    finding
        .seen
        .iter()
        .for_each(|seen| page.prose("  seen  ", seen));
    finding
        .fix
        .iter()
        .for_each(|fix| page.prose("  fix   ", fix));
    page.gap();
    page
}

fn names(page: &mut Page, inventory: &Inventory, finding: &Finding) {
    let total = finding.symbols.len();
    let shown = &finding.symbols[..if page.look.shows_all || total <= MAX_NAMES + 1 {
        total
    } else {
        MAX_NAMES
    }];
    inventory.names.prepare(shown.iter().copied());
    let mut names: Vec<String> = shown
        .iter()
        .map(|&name| printable(&inventory.names.demangled(name)).into())
        .collect();
    names.sort();
    let more = (shown.len() < total).then(|| format!("and {} more", number(total - shown.len())));
    let width = page.width().saturating_sub(INDENT.len());
    let together = [names.join(", ")]
        .into_iter()
        .chain(more.clone())
        .collect::<Vec<_>>()
        .join(" ");
    let lines = if together.width() <= width {
        vec![together]
    } else {
        shorten_all(&names, width).into_iter().chain(more).collect()
    };
    lines
        .iter()
        .filter(|line| !line.is_empty())
        .for_each(|line| page.line(style::PLAIN, &format!("{INDENT}{line}")));
}
