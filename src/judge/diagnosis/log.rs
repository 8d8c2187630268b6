//! A log, made ready for a search that neither letter case nor wrapped lines disturb.

use std::ops::Range;

use crate::base::facts::errors::{Family, GPU_WORDS};
use crate::machine::system::paste;

pub struct Log {
    /// Every word, with one space between each and the next, even across lines.
    pub text: String,
    /// The same in lower case, and so with the same offsets.
    pub lower: String,
    line_starts: Vec<usize>,
}

impl Log {
    pub fn new(raw: &str) -> Self {
        let mut text = String::with_capacity(raw.len());
        let mut line_starts = Vec::new();
        for line in paste::clean(raw).lines() {
            // Mail programs, Markdown and tables of tracebacks put a mark before each line.
            let line = line.trim_start_matches([' ', '>', '│']);
            if !line.trim().is_empty() {
                line_starts.push(text.len());
            }
            for word in line.split_whitespace() {
                text += word;
                text.push(' ');
            }
        }
        Self {
            lower: text.to_ascii_lowercase(),
            text,
            line_starts,
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.line_starts.len()).map(|index| self.line(index))
    }

    /// The line that holds the byte at `offset`.
    pub fn line_at(&self, offset: usize) -> Range<usize> {
        self.line(self.line_starts.partition_point(|&start| start <= offset) - 1)
    }

    /// The lines that `span` touches, as far as they are near it. A log may be one endless line.
    pub fn around(&self, span: &Range<usize>) -> Range<usize> {
        const REACH: usize = 300;

        let start = self.line_at(span.start).start;
        let end = self.line_at(span.end - 1).end;
        let mut start = start.max(span.start.saturating_sub(REACH));
        let mut end = end.min(span.end + REACH);
        while !self.text.is_char_boundary(start) {
            start += 1;
        }
        while !self.text.is_char_boundary(end) {
            end -= 1;
        }
        start..end
    }

    fn line(&self, index: usize) -> Range<usize> {
        let next = self.line_starts.get(index + 1).copied();
        self.line_starts[index]..next.unwrap_or(self.text.len()) - " ".len()
    }

    /// Whether this part of the log has a word that belongs to the API.
    pub fn mentions(&self, span: Range<usize>, family: Family) -> bool {
        self.has_word(span, family.words())
    }

    pub fn mentions_a_gpu(&self, span: Range<usize>) -> bool {
        let mut families = Family::ALL.into_iter();
        self.has_word(span.clone(), GPU_WORDS)
            || families.any(|family| self.mentions(span.clone(), family))
    }

    fn has_word(&self, span: Range<usize>, starts: &[&str]) -> bool {
        let text = &self.lower[span];
        let is_compound = |start: &&&str| start.contains([' ', '-', '_']);
        if starts
            .iter()
            .filter(is_compound)
            .any(|it| text.contains(it))
        {
            return true;
        }
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
        words.any(|word| {
            let mut starts = starts.iter();
            starts.any(|start| word == *start || start.len() > 2 && word.starts_with(start))
        })
    }
}
