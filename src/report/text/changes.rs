//! The differences between two builds.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::page::{Page, TextOptions, style};
use crate::base::wording::{list, number};
use crate::queries::diff::instructions::Instructions;
use crate::queries::diff::{Comparison, Entry, Standing};
use crate::report::changes as words;

const MAX_LINES: usize = 50;
const MAX_OF_A_STANDING: usize = 12;
/// With more variants than this, or with little room, only the worst of a kernel is shown.
const MAX_VARIANTS: usize = 3;
const MAX_TARGETS: usize = 3;
const INDENT: &str = "    ";

/// Shows fewer entries of each standing until the page is short enough.
pub fn changes(
    out: &mut dyn Write,
    comparison: &Comparison,
    instructions: Option<&Instructions>,
    look: TextOptions,
) -> io::Result<()> {
    let mut page = Page::new(look);
    if !comparison.changes.is_empty() {
        for (topic, text) in words::summary(comparison) {
            page.prose(&format!("{topic:16}"), &text);
        }
        page.gap();
    }
    let mut end = Page::new(look);
    if let Some(caveat) = words::caveat(comparison) {
        end.prose("not compared: ", &caveat);
    }
    end.prose("", &words::tally(comparison));

    let entries = Entry::all(comparison);
    let room = MAX_LINES.saturating_sub(page.height() + end.height());
    for most in (1..=MAX_OF_A_STANDING).rev() {
        let list = draw_entries(&entries, look, most);
        if list.height() <= room || look.shows_all || most == 1 {
            page.append(list);
            break;
        }
    }
    if let Some(instructions) = instructions {
        draw_instructions(&mut page, instructions);
    }
    page.append(end);
    page.write(out)
}

fn draw_entries(entries: &[Entry], look: TextOptions, most: usize) -> Page {
    let mut page = Page::new(look);
    let groups = words::by_standing(entries);
    let amount_of = |group: &[Entry]| match group[0].standing {
        Standing::Lost | Standing::Worse => page.how_many_fit(group.len(), most),
        Standing::Changed | Standing::Gained => page.how_many_fit(group.len(), most.div_ceil(2)),
    };
    let amounts = Vec::from_iter(groups.iter().map(|group| amount_of(group)));
    let mut shown = Vec::new();
    for (group, &amount) in groups.iter().zip(&amounts) {
        shown.extend(&group[..amount]);
    }

    // All names are shortened together, so that a lost one never reads like a gained one.
    let names = words::names(&shown, page.width() - INDENT.len());
    let mut rows = shown.iter().zip(&names);
    for (group, amount) in groups.into_iter().zip(amounts) {
        let standing = group[0].standing;
        let colour = match standing {
            Standing::Lost | Standing::Worse => style::WARNING,
            Standing::Changed | Standing::Gained => style::GOOD,
        };
        page.line(
            colour,
            &format!("{} ({})", standing.name(), number(group.len())),
        );
        for (entry, name) in rows.by_ref().take(amount) {
            draw_entry(&mut page, entry, name, most == MAX_OF_A_STANDING);
        }
        page.left_out(group.len() - amount);
        page.gap();
    }
    page
}

fn draw_entry(page: &mut Page, entry: &Entry, name: &str, has_room: bool) {
    let variants = entry.variants();
    let file = entry
        .file()
        .map(|file| format!(" in {file}"))
        .unwrap_or_default();
    let facts = |variant, targets| {
        let changes = words::describe(entry.standing, variant);
        format!("{changes} on {targets}").trim().to_owned()
    };

    let mut lines = Vec::new();
    if page.look.shows_all || has_room && variants.len() <= MAX_VARIANTS {
        let most = if page.look.shows_all {
            usize::MAX
        } else {
            MAX_TARGETS
        };
        lines.extend(
            variants
                .iter()
                .map(|own| facts(own, list(&own.targets, most)) + &file),
        );
    } else {
        lines.push(facts(&variants[0], words::worst_targets(&variants, MAX_TARGETS)) + &file);
    }

    let whole = format!("  {name}  {}", lines[0]);
    if lines.len() == 1 && whole.width() <= page.width() {
        page.line(style::PLAIN, &whole);
    } else {
        page.line(style::PLAIN, &format!("  {name}"));
        lines.iter().for_each(|line| page.prose(INDENT, line));
    }
}

fn draw_instructions(page: &mut Page, instructions: &Instructions) {
    page.line(
        style::BOLD,
        &format!("instructions on {}", instructions.target),
    );
    for line in instructions.changes.lines() {
        let colour = match line.chars().next() {
            Some('-') => style::ERROR,
            Some('+') => style::GOOD,
            Some('@') => style::DIM,
            _ => style::PLAIN,
        };
        page.line(colour, line);
    }
    if instructions.changes.is_empty() {
        page.prose(
            "",
            "they are the same; a function or a table that the kernel uses has changed",
        );
    }
    page.gap();
}
