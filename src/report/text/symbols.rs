//! The tables of kernels and variables.

use std::io::{self, Write};

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::kernel_columns::KernelColumns;
use super::name_column::labels;
use super::page::{Page, TextOptions, path_end, style};
use crate::model::{Image, Inventory};
use crate::names::NameId;
use crate::names::shorten::shorten;
use crate::report::listing::{KernelRow, Listing, VariableRow};
use crate::report::table::{Column, Table};
use crate::wording::{count, number, printable};

/// A table holds all its rows, so a long list is a series of tables.
const ROWS_PER_TABLE: usize = 1000;
/// With less room, a name gets a line of its own.
const NARROWEST_NAME: usize = 30;
const INDENT: &str = "    ";

struct Lister<'a> {
    inventory: &'a Inventory,
    listing: &'a Listing,
    look: TextOptions,
}

/// Which of the columns that say where a row is from are worth showing.
#[derive(Clone, Copy)]
struct Places {
    files: bool,
    targets: bool,
}

struct Line<'a> {
    image: &'a Image,
    name: NameId,
    cells: Vec<String>,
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
        let targets = self
            .listing
            .filter
            .totals_by_target(self.inventory.images.values());
        let places = Places {
            files: shown.iter().any(|row| file(row) != file(&shown[0])),
            targets: targets.len() > 1,
        };
        let mut is_shortened = false;
        for chunk in shown.chunks(ROWS_PER_TABLE) {
            let mut lines = Vec::new();
            for row in chunk {
                let (name, cells) = cells(row);
                lines.push(Line {
                    image: image(row),
                    name,
                    cells,
                });
            }
            let table = self.table(titles, &lines, places);
            is_shortened |= self.draw(out, noun, table, &lines)?;
        }
        if is_shortened {
            let mut page = Page::new(self.look);
            page.prose(
                "",
                "In names, … is a part left out and # a tag. A pipe gets whole names.",
            );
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

    fn table<'a>(&self, titles: &[&str], lines: &[Line<'a>], places: Places) -> Table {
        let inventory = self.inventory;
        let key = |line: &Line<'a>| {
            (
                inventory.file_node(line.image.node),
                &line.image.target,
                line.name,
            )
        };
        let mut first_images = HashMap::default();
        let has_namesakes = lines.iter().any(|line| {
            *first_images.entry(key(line)).or_insert(line.image.node) != line.image.node
        });

        let place_columns = ["file", "target", "in"].map(|title| (title, Column::Text));
        let number_columns = titles.iter().map(|&title| (title, Column::Number));
        let mut table = Table::new(place_columns.into_iter().chain(number_columns));
        let path_width = self.look.width.map_or(usize::MAX, |width| width / 6);
        for Line { image, cells, .. } in lines {
            let mut row = vec![String::new(); 3];
            if places.files {
                row[0] = path_end(
                    &inventory.location(inventory.file_node(image.node)),
                    path_width,
                );
            }
            if places.targets {
                row[1] = image.target.to_string();
            }
            if has_namesakes {
                row[2] = path_end(bundle_label(inventory, image), path_width);
            }
            row.extend_from_slice(cells);
            table.rows.push(row);
        }
        table.compact()
    }

    /// Puts the names after the table's rows. Returns whether it had to shorten any.
    fn draw(
        &self,
        out: &mut dyn Write,
        noun: &str,
        table: Table,
        lines: &[Line],
    ) -> io::Result<bool> {
        let rows = table.lines();
        let is_below = self
            .look
            .width
            .is_some_and(|width| width < rows[0].width() + NARROWEST_NAME);
        let taken = if is_below {
            INDENT.len()
        } else {
            rows[0].width()
        };

        self.listing
            .prepare(self.inventory, lines.iter().map(|line| line.name));
        let whole =
            |line: &Line| printable(&self.listing.name(self.inventory, line.name)).into_owned();
        let names: Vec<String> = lines.iter().map(whole).collect();
        let labels = labels(&names, self.look.width.map(|width| width - taken));

        let mut page = Page::new(TextOptions {
            shows_all: true,
            ..self.look
        });
        let title = if is_below { "" } else { noun };
        page.line(style::BOLD, format!("{}{title}", rows[0]).trim_end());
        for (row, label) in rows[1..].iter().zip(&labels) {
            if let Some(template) = &label.heading {
                page.line(style::DIM, &shorten(template, page.width()));
            }
            if is_below {
                page.line(style::PLAIN, row);
            }
            let start = if is_below { INDENT } else { row };
            page.line(style::PLAIN, &format!("{start}{}", label.text));
        }
        page.write(out)?;
        Ok(labels.iter().any(|label| label.text.contains('…')))
    }
}

/// What tells an image from the others for its target in its file, such as `bundle 2`.
fn bundle_label<'a>(inventory: &'a Inventory, image: &Image) -> &'a str {
    let file = inventory.file_node(image.node);
    let around = inventory
        .ancestors(image.node)
        .skip(1)
        .take_while(|&node| node != file);
    let mut labels = around
        .map(|node| &inventory.nodes[node])
        .filter(|node| !node.is_section && !node.label.is_empty());
    &labels.next().unwrap_or(&inventory.nodes[image.node]).label
}
