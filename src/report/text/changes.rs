//! The differences between two builds.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::page::{Page, TextOptions, style};
use crate::base::wording::{list, number};
use crate::queries::diff::{Change, Comparison};
use crate::report::changes as words;

const MAX_LINES: usize = 60;
const MAX_OF_A_KIND: usize = 8;
/// The spaces before a name and after it.
const NAME_MARGINS: usize = 4;

/// Shows fewer changes of each kind until the page is short enough.
pub fn changes(out: &mut dyn Write, comparison: &Comparison, look: TextOptions) -> io::Result<()> {
    let mut most_of_a_kind = MAX_OF_A_KIND;
    loop {
        let page = draw(comparison, look, most_of_a_kind);
        if page.height() <= MAX_LINES || look.shows_all || most_of_a_kind == 1 {
            return page.write(out);
        }
        most_of_a_kind -= 1;
    }
}

fn draw(comparison: &Comparison, look: TextOptions, most_of_a_kind: usize) -> Page {
    let mut page = Page::new(look);
    if !comparison.changes.is_empty() {
        for (topic, text) in words::summary(comparison) {
            page.prose(&format!("{topic:16}"), &text);
        }
        page.gap();
    }

    let groups = words::by_kind(comparison);
    let shown_of = |group: &[Change]| page.how_many_fit(group.len(), most_of_a_kind);
    let amounts = Vec::from_iter(groups.iter().map(|group| shown_of(group)));
    let mut shown = Vec::new();
    for (group, &amount) in groups.iter().zip(&amounts) {
        shown.extend(&group[..amount]);
    }

    // All names are shortened together, so that a lost one never reads like a gained one.
    let facts = Vec::from_iter(shown.iter().map(|change| facts(change)));
    let names = words::names(&shown, name_width(page.width(), &shown, &facts));

    let mut rows = names.iter().zip(&facts);
    for (group, amount) in groups.into_iter().zip(amounts) {
        draw_heading(&mut page, group);
        draw_rows(&mut page, &Vec::from_iter(rows.by_ref().take(amount)));
        page.left_out(group.len() - amount);
        if most_of_a_kind > 1 {
            page.gap();
        }
    }
    page.gap();

    if let Some(caveat) = words::caveat(comparison) {
        page.prose("not compared: ", &caveat);
    }
    page.prose("", &words::tally(comparison));
    page
}

/// The room that the facts leave for names. Facts wider than half a page get a line of their own.
fn name_width(page_width: usize, changes: &[&Change], facts: &[String]) -> usize {
    let mut facts_width = 0;
    for (change, facts) in changes.iter().zip(facts) {
        if change.symbol.is_some() && facts.width() <= page_width / 2 {
            facts_width = facts_width.max(facts.width());
        }
    }
    page_width - facts_width - NAME_MARGINS
}

fn draw_heading(page: &mut Page, group: &[Change]) {
    let is_worse = group.iter().any(|change| change.is_regression);
    let colour = if is_worse {
        style::WARNING
    } else {
        style::GOOD
    };
    let heading = format!("{} ({})", group[0].kind.name(), number(group.len()));
    page.line(colour, &heading);
}

fn draw_rows(page: &mut Page, rows: &[(&String, &String)]) {
    let name_width = rows.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
    for (name, facts) in rows {
        let line = format!("  {name}{}  {facts}", " ".repeat(name_width - name.width()));
        if name.is_empty() {
            page.prose("  ", facts);
        } else if line.width() <= page.width() {
            page.line(style::PLAIN, &line);
        } else {
            page.line(style::PLAIN, &format!("  {name}"));
            page.prose("    ", facts);
        }
    }
}

/// As in `24 → 32 on gfx90a in libdemo.so`.
fn facts(change: &Change) -> String {
    let mut parts = vec![words::values(change)];
    if change.symbol.is_some() {
        parts.push("on".into());
    }
    parts.push(list(&change.targets, 2));
    parts.extend(change.file.iter().map(|file| format!("in {file}")));
    parts.join(" ").trim().into()
}
