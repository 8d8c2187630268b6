//! Rows of text, before they are laid out for a terminal or for Markdown.

use comfy_table::{CellAlignment, presets};
use unicode_width::UnicodeWidthStr;

use crate::base::names::shorten::cut_start;
use crate::base::wording::printable;

/// The spaces between two columns.
const GAP: u16 = 2;
const MIN_PATH_WIDTH: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Text,
    /// Text that loses its start if the table is too wide.
    Path,
    Number,
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<(String, Column)>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<T: ToString>(columns: impl IntoIterator<Item = (T, Column)>) -> Self {
        let mut table = Self::default();
        for (title, column) in columns {
            table.columns.push((title.to_string(), column));
        }
        table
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
                self.remove_column(index);
            }
        }
        self
    }

    /// Drops the columns of these titles, in this order, until it fits `width`. Returns the titles
    /// of those that it dropped.
    pub fn drop_to_fit<'a>(&mut self, titles: &[&'a str], width: usize) -> Vec<&'a str> {
        let mut dropped = Vec::new();
        for &title in titles {
            let index = self.columns.iter().position(|(own, _)| own == title);
            if let Some(index) = index.filter(|_| self.width() > width) {
                self.remove_column(index);
                dropped.push(title);
            }
        }
        dropped
    }

    fn remove_column(&mut self, index: usize) {
        self.columns.remove(index);
        for row in &mut self.rows {
            row.remove(index);
        }
    }

    fn column_width(&self, index: usize) -> usize {
        let cells = self.rows.iter().map(|row| printable(&row[index]).width());
        cells.fold(self.columns[index].0.width(), usize::max)
    }

    fn width(&self) -> usize {
        let widths = (0..self.columns.len()).map(|index| self.column_width(index));
        widths.sum::<usize>() + usize::from(GAP) * self.columns.len().saturating_sub(1)
    }

    fn path_column(&self) -> Option<usize> {
        let mut columns = self.columns.iter();
        columns.position(|(_, column)| *column == Column::Path)
    }

    /// Its width once its paths are as short as they may be.
    pub fn least_width(&self) -> usize {
        let path_width = self.path_column().map(|index| self.column_width(index));
        self.width() - path_width.unwrap_or(0).saturating_sub(MIN_PATH_WIDTH)
    }

    /// Shortens the paths as far as is needed to fit `width`.
    pub fn shorten_paths(&mut self, width: usize) {
        let Some(index) = self.path_column() else {
            return;
        };
        let others = self.width() - self.column_width(index);
        let room = width.saturating_sub(others).max(MIN_PATH_WIDTH);
        for row in &mut self.rows {
            row[index] = cut_start(&printable(&row[index]), room);
        }
    }

    /// The header and the rows, all equally wide and ending in a gap.
    pub fn lines(&self) -> Vec<String> {
        if self.columns.is_empty() {
            return vec![String::new(); 1 + self.rows.len()];
        }

        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(self.columns.iter().map(|(title, _)| printable(title)));
        for row in &self.rows {
            table.add_row(row.iter().map(|cell| printable(cell)));
        }

        for (column, (_, kind)) in table.column_iter_mut().zip(&self.columns) {
            column.set_padding((0, GAP));
            column.set_cell_alignment(match kind {
                Column::Number => CellAlignment::Right,
                Column::Text | Column::Path => CellAlignment::Left,
            });
        }
        table.lines().collect()
    }
}
