//! The matrix for a terminal. Packages are numbered, since their names are too wide for a column.

use std::io::{self, Write};

use super::{Column, Section, legend, products, remarks, sections};
use crate::base::target::Gpu;
use crate::base::wording::list;
use crate::judge::gate::Outcome;
use crate::judge::matrix::{Grade, Matrix};
use crate::report::table::{self, Table};
use crate::report::text::{Page, TextOptions, style};

/// The room that is kept for the names of products.
const PRODUCTS_WIDTH: usize = 24;
/// A row with more GPUs goes on in further lines.
const GPUS_IN_A_LINE: usize = 3;
const GAP: usize = 2;

pub fn text(
    out: &mut dyn Write,
    outcome: &Outcome,
    matrix: &Matrix,
    look: TextOptions,
) -> io::Result<()> {
    let mut page = Page::new(look);
    for section in sections(outcome, matrix) {
        draw_section(&mut page, &section);
    }

    for remark in remarks(outcome, matrix) {
        page.prose("", &format!("{} {}", remark.package, remark.text));
    }
    page.gap();
    for line in legend(matrix) {
        page.prose("", &line);
    }

    let mut cells = matrix.rows.iter().flat_map(|row| &row.cells);
    let faults = [Grade::Partial, Grade::Unknown, Grade::Broken];
    if cells.any(|cell| faults.contains(&cell.grade)) {
        page.prose("", "'kcheck check PATH --gpu GPU' says what is wrong");
    }
    page.write(out)
}

fn draw_section(page: &mut Page, section: &Section) {
    page.line(style::BOLD, &format!("{} GPUs", section.vendor));
    for (index, column) in section.columns.iter().enumerate() {
        let label = format!("{} ", title(index));
        let indent = " ".repeat(label.len());
        page.prose(&label, column.packages[0]);
        for package in &column.packages[1..] {
            page.prose(&indent, package);
        }
        if let Some(runtimes) = &column.runtimes {
            page.prose(&indent, &format!("for {runtimes}"));
        }
    }
    page.gap();

    // Columns that do not fit go into a further table.
    let lines = section
        .rows
        .iter()
        .flat_map(|gpus| gpus.chunks(GPUS_IN_A_LINE));
    let gpu_width = lines.map(|gpus| names(gpus).len()).max();
    let room = page.width().saturating_sub(gpu_width.unwrap_or(0) + GAP);
    let mut start = 0;
    while start < section.columns.len() {
        let rest = &section.columns[start..];
        let shown = &rest[..fitting_count(rest, room.saturating_sub(PRODUCTS_WIDTH))];
        let products_room = room.saturating_sub(shown.iter().map(width).sum());

        page.table(table_of(&section.rows, shown, start, products_room));
        start += shown.len();
    }
}

fn title(index: usize) -> String {
    format!("[{}]", index + 1)
}

/// The width of a column, with room for its title and with the gap after it.
fn width(column: &Column) -> usize {
    let widest = column.cells.iter().map(String::len).max();
    widest.unwrap_or(0).max("[10]".len()) + GAP
}

/// How many of the first columns fit into `room`. It is at least one.
fn fitting_count(columns: &[Column], room: usize) -> usize {
    let mut used = 0;
    for (index, column) in columns.iter().enumerate() {
        used += width(column);
        if used > room {
            return index.max(1);
        }
    }
    columns.len()
}

/// `first` is the index of the first of `columns` in its section.
fn table_of(
    gpu_rows: &[Vec<&Gpu>],
    columns: &[Column],
    first: usize,
    products_room: usize,
) -> Table {
    let mut titles = vec!["GPU".to_owned()];
    titles.extend((first..first + columns.len()).map(title));
    titles.push("products".into());

    let mut rows = Vec::new();
    for (index, gpus) in gpu_rows.iter().enumerate() {
        for (line, gpus) in gpus.chunks(GPUS_IN_A_LINE).enumerate() {
            let cell = |column: &Column| {
                if line == 0 {
                    column.cells[index].clone()
                } else {
                    "\"".into()
                }
            };
            let mut row = vec![names(gpus)];
            row.extend(columns.iter().map(cell));
            row.push(fitting_products(gpus, products_room));
            rows.push(row);
        }
    }

    let columns = titles.into_iter().map(|title| (title, table::Column::Text));
    Table::new(columns).with_rows(rows).compact()
}

fn names(gpus: &[&Gpu]) -> String {
    Vec::from_iter(gpus.iter().map(ToString::to_string)).join(", ")
}

/// As many of the GPUs' products as fit into `room`.
fn fitting_products(gpus: &[&Gpu], room: usize) -> String {
    let products = products(gpus);
    let mut lists = (1..=products.len()).rev().map(|most| list(&products, most));
    lists.find(|text| text.len() <= room).unwrap_or_default()
}
