//! Findings: what is wrong, where, what the user would see, and the fix.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::page::{Page, TextOptions, style};
use crate::base::names::shorten::{cut, shorten_all};
use crate::base::wording::{agree, count, list, number, printable};
use crate::judge::gate::Outcome;
use crate::model::{Finding, Inventory, Level};
use crate::report::finding_text::FindingText;

const INDENT: &str = "        ";
const MAX_LOG_LINES: usize = 6;
const MAX_LOG_WIDTH: usize = 400;
const MAX_WARNINGS_OF_A_KIND: usize = 5;
const MAX_NOTES_OF_A_KIND: usize = 2;
/// The lines that are kept for the sentence about what was left out.
const LEFT_OUT_LINES: usize = 3;
/// The width that names are shortened to where lines are not wrapped.
const UNWRAPPED_NAME_WIDTH: usize = 150;

/// Draws the findings of a run, as many as there is room for.
pub struct FindingList<'a> {
    pub outcome: &'a Outcome,
    pub look: TextOptions,
    /// The most lines to use.
    pub room: usize,
    /// Notes are only counted unless this is set.
    pub shows_notes: bool,
}

impl FindingList<'_> {
    pub fn draw(&self) -> Page {
        let findings: Vec<&Finding> = self.outcome.summaries().collect();
        let mut drawn = self.draw_what_fits(&findings);

        let mut page = Page::new(self.look);
        let mut left_out = Vec::new();
        for (index, finding) in findings.into_iter().enumerate() {
            match drawn.remove(&index) {
                Some(lines) => page.append(lines),
                None => left_out.push(finding),
            }
        }

        if !left_out.is_empty() {
            page.prose("", &describe_left_out(&left_out));
            page.gap();
        }
        page
    }

    /// Returns the pages by the index of their finding. Once a finding is left out, no finding of
    /// a lower level is shown.
    fn draw_what_fits(&self, findings: &[&Finding]) -> BTreeMap<usize, Page> {
        let mut drawn = BTreeMap::new();
        let mut used = LEFT_OUT_LINES;
        let mut lowest_level = Level::Note;
        for turn in turns(findings) {
            let Reverse(level) = turn.level;
            let index = turn.index;
            if self.look.shows_all {
                drawn.insert(index, self.draw_one(findings[index]));
                continue;
            }
            if level < lowest_level {
                break;
            }
            if turn.round >= self.most_of_a_kind(level) {
                lowest_level = level;
                continue;
            }

            let page = self.draw_one(findings[index]);
            used += page.height();
            if used > self.room && !drawn.is_empty() {
                break;
            }
            drawn.insert(index, page);
        }
        drawn
    }

    fn most_of_a_kind(&self, level: Level) -> usize {
        match level {
            Level::Error => usize::MAX,
            Level::Warning => MAX_WARNINGS_OF_A_KIND,
            Level::Note if self.shows_notes => MAX_NOTES_OF_A_KIND,
            Level::Note => 0,
        }
    }

    pub(super) fn draw_one(&self, finding: &Finding) -> Page {
        let inventory = &self.outcome.inventory;
        let text = FindingText::of(inventory, finding, self.look.shows_all);
        let colour = match text.level {
            Level::Error => style::ERROR,
            Level::Warning => style::WARNING,
            Level::Note => style::NOTE,
        };

        let mut page = Page::new(self.look);
        let heading = format!("{}[{}]: ", text.level.name(), text.rule);
        page.headed(colour, &heading, &text.message);
        let name_width = page.width().saturating_sub(INDENT.len());
        draw_body(&mut page, &text, name_width);
        page.gap();
        page
    }
}

/// A finding's claim to the room. The gravest come first, and among those each kind of finding
/// gets a turn before any gets a second.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    level: Reverse<Level>,
    /// How many findings of its kind come before it.
    round: usize,
    index: usize,
}

fn turns(findings: &[&Finding]) -> Vec<Turn> {
    let mut rounds = BTreeMap::<_, usize>::new();
    let mut turns = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let kind = (finding.rule, finding.case.id, finding.level);
        let round = rounds.entry(kind).or_default();
        turns.push(Turn {
            level: Reverse(finding.level),
            round: *round,
            index,
        });
        *round += 1;
    }
    turns.sort_unstable();
    turns
}

/// Such as `not shown: 2 notes (duplicate-symbol, long-name); --all shows them`.
fn describe_left_out(findings: &[&Finding]) -> String {
    let mut parts = Vec::new();
    for of_level in findings.chunk_by(|a, b| a.level == b.level) {
        let mut rules: Vec<&str> = of_level.iter().map(|finding| finding.rule).collect();
        rules.sort_unstable();
        rules.dedup();
        let amount = count(of_level.len(), of_level[0].level.name());
        parts.push(format!("{amount} ({})", list(rules, 4)));
    }
    let pronoun = agree(findings.len(), "it", "them");
    format!("not shown: {}; --all shows {pronoun}", parts.join(", "))
}

/// All but the first line of a finding, unwrapped, for formats that have a title of their own.
pub fn finding_lines(inventory: &Inventory, finding: &Finding) -> Vec<String> {
    let mut page = Page::new(TextOptions {
        width: Some(usize::MAX),
        ..TextOptions::default()
    });
    let text = FindingText::of(inventory, finding, false);
    draw_body(&mut page, &text, UNWRAPPED_NAME_WIDTH);
    page.into_lines()
}

fn draw_body(page: &mut Page, text: &FindingText, name_width: usize) {
    for place in &text.places {
        page.prose("  in    ", place);
    }
    for line in name_lines(text, name_width) {
        page.line(style::PLAIN, &format!("{INDENT}{line}"));
    }
    for detail in &text.details {
        page.prose(INDENT, detail);
    }
    draw_log(page, &text.log);

    if let Some(seen) = &text.seen {
        page.prose("  seen  ", seen);
    }
    if let Some(fix) = &text.fix {
        page.prose("  fix   ", fix);
    }
    if let Some(command) = &text.command {
        page.command("        ", command);
    }
}

/// One line for all names if they fit on it, and otherwise one for each.
fn name_lines(text: &FindingText, width: usize) -> Vec<String> {
    let mut names: Vec<String> = text
        .names
        .iter()
        .map(|name| printable(name).into())
        .collect();
    names.sort();
    if names.is_empty() {
        return names;
    }

    let mut together = names.join(", ");
    let more = format!("and {} more", number(text.unlisted_names));
    if text.unlisted_names > 0 {
        together = format!("{together} {more}");
    }
    if together.width() <= width.min(UNWRAPPED_NAME_WIDTH) {
        return vec![together];
    }

    let mut lines = shorten_all(&names, width);
    if text.unlisted_names > 0 {
        lines.push(more);
    }
    lines
}

fn draw_log(page: &mut Page, log: &[String]) {
    if page.look.shows_all {
        for line in log {
            page.prose("  log   ", line);
        }
        return;
    }

    for line in log.iter().take(MAX_LOG_LINES) {
        page.prose("  log   ", &cut(line, MAX_LOG_WIDTH));
    }
    if log.len() > MAX_LOG_LINES {
        let rest = count(log.len() - MAX_LOG_LINES, "more line");
        page.prose(INDENT, &format!("and {rest}"));
    }
}
