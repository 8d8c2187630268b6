//! The tables of kernels and variables.

use std::io::{self, Write};

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::kernel_columns::KernelColumns;
use super::page::{Page, TextOptions, path_end, style};
use crate::model::{Image, Inventory};
use crate::names::NameId;
use crate::names::shorten::shorten_all;
use crate::report::listing::{KernelRow, Listing, VariableRow};
use crate::report::table::{Column, Table};
use crate::wording::{count, number, printable};

/// A table holds all its rows, so a long list is a series of tables.
const ROWS_PER_TABLE: usize = 1000;
/// With less room, a name gets a line of its own.
const NARROWEST_NAME: usize = 20;
const INDENT: &str = "    ";

struct Lister<'a> {
    inventory: &'a Inventory,
    listing: &'a Listing,
    look: TextOptions,
}

pub fn list(
    out: &mut dyn Write,
    inventory: &Inventory,
    listing: &Listing,
    look: TextOptions,
) -> io::Result<()> {
    let lister = Lister {
        inventory,
        listing,
        look,
    };
    if listing.kernels {
        let rows = listing.kernels(inventory);
        let shown = rows.iter().take(listing.limit.unwrap_or(usize::MAX));
        let columns = KernelColumns::of(shown.map(|row| (row.0, row.1)), listing.launch);
        let cells = |&(image, kernel, _): &KernelRow| (kernel.name, columns.cells(image, kernel));
        lister.write(out, "kernel", &columns.titles(), &rows, |row| row.0, cells)?;
        columns.explain(look).write(out)?;
    }
    if listing.variables {
        let cells = |&(_, variable): &VariableRow| {
            (
                variable.name,
                vec![
                    variable.kind.name().into(),
                    variable.size.map(number).unwrap_or_default(),
                ],
            )
        };
        lister.write(
            out,
            "variable",
            &["kind", "size"],
            &listing.variables(inventory),
            |row| row.0,
            cells,
        )?;
    }
    Ok(())
}

impl Lister<'_> {
    fn write<Row>(
        &self,
        out: &mut dyn Write,
        noun: &str,
        titles: &[&str],
        rows: &[Row],
        image: impl Fn(&Row) -> &Image,
        cells: impl Fn(&Row) -> (NameId, Vec<String>),
    ) -> io::Result<()> {
        let shown = &rows[..rows.len().min(self.listing.limit.unwrap_or(usize::MAX))];
        let file = |row: &Row| self.inventory.file_node(image(row).node);
        let has_files = shown.iter().any(|row| file(row) != file(&shown[0]));
        let has_targets = self
            .listing
            .filter
            .totals_by_target(self.inventory.images.values())
            .len()
            > 1;
        for chunk in shown.chunks(ROWS_PER_TABLE) {
            let columns = [("file", Column::Text), ("target", Column::Text)]
                .into_iter()
                .chain(titles.iter().map(|&title| (title, Column::Number)));
            let (mut table, mut names) = (Table::new(columns), Vec::new());
            for row in chunk {
                let (name, numbers) = cells(row);
                let path_width = self.look.width.map_or(usize::MAX, |width| width / 6);
                let file = if has_files {
                    path_end(&self.inventory.location(file(row)), path_width)
                } else {
                    String::new()
                };
                let target = if has_targets {
                    image(row).target.to_string()
                } else {
                    String::new()
                };
                table.rows.push([vec![file, target], numbers].concat());
                names.push(name);
            }
            let lines = table.compact().lines();
            let is_below = self
                .look
                .width
                .is_some_and(|width| width < lines[0].width() + NARROWEST_NAME);
            let taken = if is_below {
                INDENT.len()
            } else {
                lines[0].width()
            };
            let texts = self.texts(&names, self.look.width.map(|width| width - taken));
            let mut page = Page::new(TextOptions {
                shows_all: true,
                ..self.look
            });
            page.line(style::BOLD, &format!("{}{noun}", lines[0]));
            for (line, name) in lines[1..].iter().zip(&names) {
                if is_below {
                    page.line(style::PLAIN, line.trim_end());
                }
                page.line(
                    style::PLAIN,
                    &format!("{}{}", if is_below { INDENT } else { line }, texts[name]),
                );
            }
            page.write(out)?;
        }
        match rows.len() - shown.len() {
            _ if rows.is_empty() => writeln!(out, "no {noun}s\n"),
            0 => writeln!(out),
            rest => writeln!(
                out,
                "… and {}; see --limit, --name and --target\n",
                count(rest, &format!("more {noun}"))
            ),
        }
    }

    /// In a pipe, names stay whole.
    fn texts(&self, names: &[NameId], width: Option<usize>) -> HashMap<NameId, String> {
        let mut unique = names.to_vec();
        unique.sort_unstable();
        unique.dedup();
        self.listing.prepare(self.inventory, unique.iter().copied());
        let whole: Vec<String> = unique
            .iter()
            .map(|&name| printable(&self.listing.name(self.inventory, name)).into())
            .collect();
        unique
            .into_iter()
            .zip(width.map_or_else(|| whole.clone(), |width| shorten_all(&whole, width)))
            .collect()
    }
}
