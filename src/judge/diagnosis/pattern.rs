//! The catalogue's patterns: plain text, with `*` for any text and `{name}` for a word to capture.

use std::ops::Range;

use memchr::memmem;

use super::log::Log;

/// The most bytes that `*` or `{name}` stands for.
const MAX_GAP: usize = 300;

pub struct Pattern {
    /// The name of the word that comes before the first text.
    leading: Option<&'static str>,
    /// The first text, in lower case, which the search looks for.
    pub anchor: String,
    /// Each gap with the text after it. Only the last text may be empty.
    rest: Vec<(Option<&'static str>, String)>,
}

pub struct Match {
    pub span: Range<usize>,
    pub captures: Vec<(&'static str, Range<usize>)>,
}

impl Pattern {
    pub fn new(source: &'static str) -> Self {
        let (leading, source) = match source.strip_prefix('{') {
            Some(named) => split_name(named),
            None => (None, source),
        };
        let (anchor, mut source) = split_text(source);

        let mut rest = Vec::new();
        while !source.is_empty() {
            let (name, after) = match source.strip_prefix('{') {
                Some(named) => split_name(named),
                None => (None, &source["*".len()..]),
            };
            let (text, after) = split_text(after);
            rest.push((name, text));
            source = after;
        }
        Self {
            leading,
            anchor,
            rest,
        }
    }

    /// The match whose anchor is at `start`, if the rest of the pattern follows.
    pub fn match_at(&self, log: &Log, start: usize) -> Option<Match> {
        let bytes = log.lower.as_bytes();
        let mut captures = Vec::new();
        if let Some(name) = self.leading {
            let before = bytes[..start].iter().rev().take(MAX_GAP);
            let length = before.take_while(|&&byte| is_in_name(byte)).count();
            captures.push((name, start - length..start));
        }

        let mut end = start + self.anchor.len();
        let mut last_text = &self.anchor;
        for (name, text) in &self.rest {
            let near = &bytes[end..bytes.len().min(end + MAX_GAP + text.len())];
            let gap = match name {
                _ if !text.is_empty() => memmem::find(near, text.as_bytes())?,
                Some("built") => log.around(&(end - 1..end)).end.max(end) - end,
                _ => near.iter().take_while(|&&byte| is_in_name(byte)).count(),
            };
            // Only a list of targets has several words.
            if name.is_some_and(|name| name != "built") && near[..gap].contains(&b' ') {
                return None;
            }
            captures.extend(name.map(|name| (name, end..end + gap)));
            end += gap + text.len();
            last_text = text;
        }

        // `INVALID_ISA` is not the start of `INVALID_ISA_NAME`.
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let ends_in_a_word = last_text.as_bytes().last().is_some_and(is_in_word)
            && bytes.get(end).is_some_and(is_in_word);
        (!ends_in_a_word).then_some(Match {
            span: start..end,
            captures,
        })
    }
}

/// Whether `byte` can be a part of a file's name, a symbol, a target or a version.
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.+-/$@".contains(&byte)
}

/// Splits `name}rest`.
fn split_name(source: &'static str) -> (Option<&'static str>, &'static str) {
    let (name, rest) = source.split_once('}').expect("a test reads the catalogue");
    (Some(name), rest)
}

/// Splits before the first gap.
fn split_text(source: &str) -> (String, &str) {
    let (text, rest) = source.split_at(source.find(['*', '{']).unwrap_or(source.len()));
    (text.to_ascii_lowercase(), rest)
}
