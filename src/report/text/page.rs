//! Lines of text that fit the terminal. Everything put on a page is made printable.

use std::io::{self, Write};

use anstyle::Style;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use crate::base::names::shorten::cut;
use crate::base::wording::{number, printable};
use crate::report::table::Table;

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

/// The width of a page in a pipe or a file, which still reads well in the log of a CI job.
const PIPE_WIDTH: usize = 160;

#[derive(Clone, Copy, Default)]
pub struct TextOptions {
    /// The width of the terminal. `None` for a pipe or a file.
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

    /// The most columns that a line may take.
    pub fn width(&self) -> usize {
        match self.look.width {
            Some(width) => width,
            None if self.look.shows_all => usize::MAX,
            None => PIPE_WIDTH,
        }
    }

    pub fn height(&self) -> usize {
        self.lines.len()
    }

    /// Adds one line, which is cut if it is too long.
    pub fn line(&mut self, style: Style, text: &str) {
        let text = cut(&printable(text.trim_end()), self.width());
        self.lines.push(self.paint(style, &text));
    }

    /// Adds a command, which is neither wrapped nor cut, so that it can be pasted.
    pub fn command(&mut self, indent: &str, command: &str) {
        self.lines.push(format!("{indent}{}", printable(command)));
    }

    /// Adds an empty line, unless the page ends in one.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    /// Adds wrapped text after a label. Further lines start under the text or, if the label is
    /// only a small indent, a little further in.
    pub fn prose(&mut self, label: &str, text: &str) {
        let indent = match label {
            "" | "  " => label.len() + 2,
            _ => label.len(),
        };
        self.wrap(style::DIM, label, indent, text);
    }

    /// Adds wrapped text with all its lines indented alike.
    pub fn paragraph(&mut self, text: &str) {
        self.wrap(style::PLAIN, "  ", 2, text);
    }

    /// Adds wrapped text whose first words stand out.
    pub fn headed(&mut self, style: Style, heading: &str, text: &str) {
        self.wrap(style, heading, 4, text);
    }

    fn wrap(&mut self, style: Style, label: &str, indent: usize, text: &str) {
        let indent = " ".repeat(indent);
        let options = Options::new(self.width())
            .initial_indent(label)
            .subsequent_indent(&indent)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            // In a pipe a long path stays whole, for `grep`.
            .break_words(self.look.width.is_some())
            .wrap_algorithm(WrapAlgorithm::FirstFit);

        let text = printable(text);
        for (index, line) in textwrap::wrap(&text, options).iter().enumerate() {
            // Wrapping may have moved the start of a CI command to the start of a line.
            let line = printable(line);
            self.lines.push(match line.strip_prefix(label) {
                Some(rest) if index == 0 => self.paint(style, label) + rest,
                _ => line.into(),
            });
        }
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.look.has_colour {
            format!("{style}{text}{style:#}")
        } else {
            text.into()
        }
    }

    /// How many of `total` items to show, if there is room for about `most`.
    pub fn how_many_fit(&self, total: usize, most: usize) -> usize {
        // Counting one item would take as much room as showing it.
        if self.look.shows_all || total <= most.saturating_add(1) {
            total
        } else {
            most
        }
    }

    /// Says that `amount` items are left out, if any are.
    pub fn left_out(&mut self, amount: usize) {
        if amount > 0 {
            let text = format!("… and {} more; --all shows them", number(amount));
            self.line(style::DIM, &text);
        }
    }

    /// Draws the first `most` items, and counts the rest.
    pub fn capped<T>(&mut self, items: &[T], most: usize, mut draw: impl FnMut(&mut Self, &T)) {
        let shown = self.how_many_fit(items.len(), most);
        for item in &items[..shown] {
            draw(self, item);
        }
        self.left_out(items.len() - shown);
    }

    /// Whether the table fits once its paths are shortened.
    pub fn fits(&self, table: &Table) -> bool {
        table.least_width() <= self.width()
    }

    /// Adds a whole table, and an empty line.
    pub fn table(&mut self, table: Table) {
        self.table_of(table, usize::MAX);
        self.gap();
    }

    /// Adds the first rows of a table, and counts the rest. A table without rows is left out.
    pub fn table_of(&mut self, mut table: Table, most_rows: usize) {
        let total = table.rows.len();
        if total == 0 {
            return;
        }
        table.rows.truncate(self.how_many_fit(total, most_rows));
        table.shorten_paths(self.width());

        for (index, line) in table.lines().iter().enumerate() {
            let is_header = index == 0;
            let style = if is_header { style::BOLD } else { style::PLAIN };
            self.line(style, line);
        }
        self.left_out(total - table.rows.len());
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    pub fn into_lines(self) -> Vec<String> {
        self.lines
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        for line in self.lines {
            writeln!(out, "{line}")?;
        }
        Ok(())
    }
}
