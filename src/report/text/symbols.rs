//! The tables of kernels and variables.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::kernel_columns::KernelColumns;
use super::name_column::labels;
use super::page::{Page, TextOptions, style};
use crate::base::names::NameId;
use crate::base::names::shorten::{cut_start, shorten};
use crate::base::wording::{count, list_all, number, printable};
use crate::model::{Image, Inventory, Variable};
use crate::report::listing::Listing;
use crate::report::table::{Column, Table};

/// A table holds all its rows, so a long list is a series of tables.
const ROWS_PER_TABLE: usize = 1000;
/// With less room, a name gets a line of its own.
const MIN_NAME_WIDTH: usize = 30;
const INDENT: &str = "    ";
/// The columns that a narrow terminal does without, starting with those that say least.
const DISPENSABLE: &[&str] = &[
    "in", "args", "spec", "code", "sregs", "sspills", "bindings", "push", "scratch", "file",
    "spills", "LDS", "SLM", "shared", "regs",
];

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

/// One symbol of a list.
struct Line<'a> {
    image: &'a Image,
    name: NameId,
    /// What is known of it, apart from its name and its place.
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
        lister.kernels(out)?;
    }
    if listing.variables {
        lister.variables(out)?;
    }
    Ok(())
}

impl Lister<'_> {
    fn kernels(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.listing.kernels(self.inventory);
        let shown = rows.iter().copied().take(self.listing.max_rows());
        let columns = KernelColumns::of(shown, self.listing.launch);

        self.write(out, "kernel", &columns.titles(), &rows, |image, kernel| {
            Line {
                image,
                name: kernel.name,
                cells: columns.cells(image, kernel),
            }
        })?;
        columns.explain(self.look).write(out)
    }

    fn variables(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.listing.variables(self.inventory);
        self.write(out, "variable", &["kind", "size"], &rows, variable_line)
    }

    /// Writes as many of `rows` as the limit allows, and counts the rest.
    fn write<'a, Symbol>(
        &self,
        out: &mut dyn Write,
        noun: &str,
        titles: &[&str],
        rows: &[(&'a Image, &'a Symbol)],
        line: impl Fn(&'a Image, &'a Symbol) -> Line<'a>,
    ) -> io::Result<()> {
        let shown = &rows[..rows.len().min(self.listing.max_rows())];
        let places = self.places(shown);

        let mut is_shortened = false;
        let mut dropped = BTreeSet::new();
        for chunk in shown.chunks(ROWS_PER_TABLE) {
            let lines = Vec::from_iter(chunk.iter().map(|&(image, symbol)| line(image, symbol)));
            let mut table = self.table(titles, &lines, places);
            dropped.extend(table.drop_to_fit(DISPENSABLE, self.look.width.unwrap_or(usize::MAX)));
            is_shortened |= self.draw(out, noun, table, &lines)?;
        }
        if rows.is_empty() {
            writeln!(out, "no {noun}s")?;
        } else if rows.len() > shown.len() {
            let rest = count(rows.len() - shown.len(), &format!("more {noun}"));
            writeln!(out, "… and {rest}; see --limit, --name and --target")?;
        }

        let mut page = Page::new(self.look);
        if !dropped.is_empty() {
            page.prose(
                "no room for: ",
                &format!("{}; a pipe gets all columns", list_all(dropped)),
            );
        }
        if is_shortened {
            page.prose(
                "",
                "In names, … marks a part that is left out, and a # tag tells similar names apart. A pipe gets whole names.",
            );
        }
        page.write(out)?;

        writeln!(out)
    }

    fn places<Symbol>(&self, rows: &[(&Image, &Symbol)]) -> Places {
        let inventory = self.inventory;
        let mut files = rows
            .iter()
            .map(|(image, _)| inventory.file_node(image.node));
        let first_file = files.next();

        let filter = &self.listing.filter;
        Places {
            files: files.any(|file| Some(file) != first_file),
            targets: filter.totals_by_target(inventory.images.values()).len() > 1,
        }
    }

    /// The table of all columns but the names.
    fn table(&self, titles: &[&str], lines: &[Line], places: Places) -> Table {
        let inventory = self.inventory;
        let has_namesakes = has_namesakes(inventory, lines);
        let path_width = self.look.width.map_or(usize::MAX, |width| width / 6);
        // The end of a path is what tells files apart.
        let path_end = |path: &str| cut_start(&printable(path), path_width);

        let place_columns = ["file", "target", "in"].map(|title| (title, Column::Text));
        let number_columns = titles.iter().map(|&title| (title, Column::Number));
        let mut table = Table::new(place_columns.into_iter().chain(number_columns));
        for Line { image, cells, .. } in lines {
            let mut row = vec![String::new(); place_columns.len()];
            if places.files {
                row[0] = path_end(&inventory.location(inventory.file_node(image.node)));
            }
            if places.targets {
                row[1] = image.target.to_string();
            }
            if has_namesakes {
                row[2] = path_end(bundle_label(inventory, image));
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
        let row_width = rows[0].width();
        let width = self.look.width;
        let names_go_below = width.is_some_and(|width| width < row_width + MIN_NAME_WIDTH);
        let name_start = if names_go_below {
            INDENT.len()
        } else {
            row_width
        };
        let labels = labels(&self.names(lines), width.map(|width| width - name_start));

        let mut page = Page::new(TextOptions {
            shows_all: true,
            ..self.look
        });
        let title = if names_go_below { "" } else { noun };
        page.line(style::BOLD, format!("{}{title}", rows[0]).trim_end());
        for (row, label) in rows[1..].iter().zip(&labels) {
            if let Some(template) = &label.heading {
                page.line(style::DIM, &shorten(template, page.width()));
            }
            if names_go_below {
                page.line(style::PLAIN, row);
                page.line(style::PLAIN, &format!("{INDENT}{}", label.text));
            } else {
                page.line(style::PLAIN, &format!("{row}{}", label.text));
            }
        }
        page.write(out)?;
        Ok(labels.iter().any(|label| label.text.contains('…')))
    }

    fn names(&self, lines: &[Line]) -> Vec<String> {
        let ids = lines.iter().map(|line| line.name);
        self.listing.prepare(self.inventory, ids.clone());
        ids.map(|id| printable(&self.listing.name(self.inventory, id)).into_owned())
            .collect()
    }
}

fn variable_line<'a>(image: &'a Image, variable: &Variable) -> Line<'a> {
    let size = variable.size.map(number).unwrap_or_default();
    Line {
        image,
        name: variable.name,
        cells: vec![variable.kind.name().into(), size],
    }
}

/// Whether two images for one target in one file have a symbol of the same name.
fn has_namesakes(inventory: &Inventory, lines: &[Line]) -> bool {
    let mut first_images = HashMap::default();
    for Line { image, name, .. } in lines {
        let key = (inventory.file_node(image.node), &image.target, *name);
        if *first_images.entry(key).or_insert(image.node) != image.node {
            return true;
        }
    }
    false
}

/// What tells an image from the others for its target in its file, such as `bundle 2`.
fn bundle_label<'a>(inventory: &'a Inventory, image: &Image) -> &'a str {
    let file = inventory.file_node(image.node);
    let ancestors = inventory.ancestors(image.node).skip(1);
    for id in ancestors.take_while(|&id| id != file) {
        let node = &inventory.nodes[id];
        if !node.is_section && !node.label.is_empty() {
            return &node.label;
        }
    }
    &inventory.nodes[image.node].label
}
