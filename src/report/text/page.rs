//! Lines of text that fit the terminal. Everything put on a page is made printable.

use std::io::{self, Write};

use anstyle::Style;
use textwrap::{Options, WordSeparator, WordSplitter};
use unicode_width::UnicodeWidthStr;

use crate::names::shorten::cut;
use crate::report::table::Table;
use crate::wording::{number, printable};

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const PLAIN: Style = Style::new();
    pub const BOLD: Style = Style::new().bold();
    pub const DIM: Style = Style::new().dimmed();
    pub const ERROR: Style = AnsiColor::Red.on_default().bold();
    pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
    pub const NOTE: Style = AnsiColor::Cyan.on_default().bold();
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
}

/// What names are shortened to where nothing is wrapped.
const PIPE_WIDTH: usize = 100;

#[derive(Clone, Copy, Default)]
pub struct TextOptions {
    /// `None` for a pipe, where a sentence stays on one line for `grep`.
    pub width: Option<usize>,
    pub has_colour: bool,
    /// Leave out no finding, file or name.
    pub shows_all: bool,
}

pub struct Page {
    pub look: TextOptions,
    lines: Vec<String>,
}

impl Page {
    pub fn new(look: TextOptions) -> Self {
        Self {
            look,
            lines: Vec::new(),
        }
    }

    pub fn width(&self) -> usize {
        self.look.width.unwrap_or(PIPE_WIDTH)
    }

    pub fn height(&self) -> usize {
        self.lines.len()
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.look.has_colour {
            format!("{style}{text}{style:#}")
        } else {
            text.into()
        }
    }

    /// Cut, not wrapped.
    pub fn line(&mut self, style: Style, text: &str) {
        let text = printable(text.trim_end());
        self.lines
            .push(self.paint(style, &cut(&text, self.look.width.unwrap_or(usize::MAX))));
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    /// Wrapped under its first word.
    pub fn prose(&mut self, prefix: &str, text: &str) {
        self.wrap(
            style::DIM,
            prefix,
            prefix.len()
                + if prefix.trim().is_empty() && prefix.len() < 4 {
                    2
                } else {
                    0
                },
            text,
        );
    }

    pub fn paragraph(&mut self, text: &str) {
        self.wrap(style::PLAIN, "  ", 2, text);
    }

    pub fn headed(&mut self, style: Style, heading: &str, text: &str) {
        self.wrap(style, heading, 4, text);
    }

    fn wrap(&mut self, style: Style, prefix: &str, indent: usize, text: &str) {
        let (indent, text) = (" ".repeat(indent), printable(text));
        let options = Options::new(self.look.width.unwrap_or(usize::MAX))
            .initial_indent(prefix)
            .subsequent_indent(&indent);
        let options = options
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        let mut lines = textwrap::wrap(
            &text,
            options.wrap_algorithm(textwrap::WrapAlgorithm::FirstFit),
        )
        .into_iter();
        let first = lines.next().unwrap_or_default();
        self.lines
            .push(self.paint(style, prefix) + first.strip_prefix(prefix).unwrap_or(&first));
        self.lines.extend(lines.map(String::from));
    }

    /// Draws the first `most` items, and counts the rest.
    pub fn capped<T>(&mut self, items: &[T], most: usize, mut draw: impl FnMut(&mut Self, &T)) {
        let shown = if self.look.shows_all || items.len() <= most + 1 {
            items.len()
        } else {
            most
        };
        items[..shown].iter().for_each(|item| draw(self, item));
        if shown < items.len() {
            self.line(
                style::DIM,
                &format!(
                    "… and {} more; --all shows them",
                    number(items.len() - shown)
                ),
            );
        }
    }

    pub fn fits(&self, table: &Table) -> bool {
        self.look.width.is_none_or(|width| {
            table
                .lines()
                .iter()
                .all(|line| line.trim_end().width() <= width)
        })
    }

    pub fn table(&mut self, table: Table) {
        self.table_of(table, usize::MAX - 1);
        self.gap();
    }

    pub fn table_of(&mut self, table: Table, most_rows: usize) {
        if let (false, [header, rows @ ..]) = (table.rows.is_empty(), &table.lines()[..]) {
            self.line(style::BOLD, header);
            self.capped(rows, most_rows, |page, row| page.line(style::PLAIN, row));
        }
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    pub fn into_lines(self) -> Vec<String> {
        self.lines
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        self.lines
            .iter()
            .try_for_each(|line| writeln!(out, "{line}"))
    }
}

/// The end of a path, which is what tells files apart, in at most `width` columns.
pub fn path_end(path: &str, width: usize) -> String {
    cut(&printable(path).chars().rev().collect::<String>(), width)
        .chars()
        .rev()
        .collect()
}
