//! The differences between two builds.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::page::{Page, TextOptions, style};
use crate::diff::{Change, Values};
use crate::model::{Inventory, Totals};
use crate::names::shorten::{cut, shorten_all};
use crate::wording::{list, number, printable, size};

const MAX_OF_A_KIND: usize = 8;

pub fn changes(
    out: &mut dyn Write,
    builds: [&Inventory; 2],
    changes: &[Change],
    look: TextOptions,
) -> io::Result<()> {
    let mut page = Page::new(look);
    for group in changes.chunk_by(|a, b| a.kind == b.kind) {
        let colour = if group.iter().any(|change| change.is_regression) {
            style::WARNING
        } else {
            style::GOOD
        };
        page.line(
            colour,
            &format!("{} ({})", group[0].kind.name(), number(group.len())),
        );
        let shown = &group[..if look.shows_all {
            group.len()
        } else {
            group.len().min(MAX_OF_A_KIND + 1)
        }];
        let facts: Vec<String> = shown.iter().map(facts).collect();
        let facts_width = facts
            .iter()
            .map(|facts| facts.width() + 2)
            .max()
            .unwrap_or(0)
            .min(page.width() / 2);
        let name = |change: &Change| {
            change.symbol.map_or(String::new(), |(names, name)| {
                printable(&names.demangled(name)).into()
            })
        };
        let names = shorten_all(
            &Vec::from_iter(shown.iter().map(name)),
            page.width().saturating_sub(facts_width + 2),
        );
        let name_width = names.iter().map(|name| name.width()).max().unwrap_or(0);
        let mut lines = names.iter().zip(&facts);
        page.capped(group, MAX_OF_A_KIND, |page, _| match lines.next() {
            Some((name, facts)) if name.is_empty() => page.prose("  ", facts),
            Some((name, facts)) if facts.width() < facts_width => page.line(
                style::PLAIN,
                &format!("  {name}{}  {facts}", " ".repeat(name_width - name.width())),
            ),
            Some((name, facts)) => {
                page.line(style::PLAIN, &format!("  {name}"));
                page.prose("    ", facts);
            }
            None => {}
        });
        page.gap();
    }
    let [old, new] = builds.map(|inventory| Totals::of(inventory.images.values()));
    let totals = format!(
        "{} → {} kernels, {} → {}",
        number(old.kernels),
        number(new.kernels),
        size(old.bytes),
        size(new.bytes)
    );
    page.prose(
        "",
        &format!(
            "{}; {totals}",
            if changes.is_empty() {
                "no changes".into()
            } else {
                crate::wording::count(changes.len(), "change")
            }
        ),
    );
    page.write(out)
}

fn facts(change: &Change) -> String {
    let values = change.values.as_ref().map(|values| match values {
        Values::Numbers(old, new) => format!("{} → {}", number(old), number(new)),
        Values::Texts(old, new) => format!("{} → {}", cut(old, 160), cut(new, 160)),
    });
    let targets = list(&change.targets, 2);
    let targets = if change.symbol.is_some() {
        format!("on {targets}")
    } else {
        targets
    };
    values
        .into_iter()
        .chain([targets])
        .chain(change.file.iter().map(|file| format!("in {file}")))
        .collect::<Vec<_>>()
        .join(" ")
        .trim_end()
        .into()
}
