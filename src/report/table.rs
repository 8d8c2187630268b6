//! Rows of text, before they are laid out for a terminal or for Markdown.

use comfy_table::{CellAlignment, presets};

use crate::wording::printable;

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Text,
    Number,
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<(String, Column)>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<T: ToString>(columns: impl IntoIterator<Item = (T, Column)>) -> Self {
        Self {
            columns: columns
                .into_iter()
                .map(|(title, column)| (title.to_string(), column))
                .collect(),
            rows: Vec::new(),
        }
    }

    pub fn with_rows(self, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            rows: rows.into_iter().collect(),
            ..self
        }
    }

    /// Drops the columns that have nothing in them.
    pub fn compact(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if !self.rows.is_empty() && self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }

    /// The header and the rows, all equally wide and ending in a gap.
    pub fn lines(&self) -> Vec<String> {
        if self.columns.is_empty() {
            return vec![String::new(); 1 + self.rows.len()];
        }
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING)
            .set_header(self.columns.iter().map(|(title, _)| printable(title)));
        table.add_rows(
            self.rows
                .iter()
                .map(|row| row.iter().map(|cell| printable(cell))),
        );
        for (column, (_, kind)) in table.column_iter_mut().zip(&self.columns) {
            column.set_padding((0, 2));
            column.set_cell_alignment(if *kind == Column::Number {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        table.lines().collect()
    }
}
