//! Splits PTX into words, strings and punctuation. Comments and commas are left out.

use memchr::{memchr, memchr2, memchr2_iter, memchr3, memmem};

use crate::base::bytes::{Parsed, malformed};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Word,
    /// White space or a comma.
    Separator,
    Punctuation,
    Quote,
    Slash,
}

/// The class of each byte. A table is faster than a `match`, on gigabytes of text.
static CLASSES: [Class; 256] = {
    let mut classes = [Class::Word; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = class_of(byte as u8);
        byte += 1;
    }
    classes
};

const fn class_of(byte: u8) -> Class {
    match byte {
        ..=b' ' | b',' => Class::Separator,
        b';' | b'{' | b'}' | b'(' | b')' | b'[' | b']' | b'=' => Class::Punctuation,
        b'"' => Class::Quote,
        b'/' => Class::Slash,
        _ => Class::Word,
    }
}

pub struct Tokens<'a> {
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    /// Moves past the brace that closes the one just read, and returns the text up to there.
    pub fn skip_block(&mut self) -> Parsed<&'a [u8]> {
        let start = self.rest;
        let mut depth = 1usize;
        while depth > 0 {
            let Some(distance) = memchr3(b'{', b'}', b'/', self.rest) else {
                return malformed("cut short: a brace is never closed");
            };
            let passed = self.advance(distance);
            if ends_inside_string(passed)
                && let Some(end) = memchr2(b'"', b'\n', self.rest)
            {
                self.advance(end + 1);
                continue;
            }

            match self.rest[0] {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                _ => {
                    self.skip_comment();
                    continue;
                }
            }
            self.advance(1);
        }
        Ok(&start[..start.len() - self.rest.len()])
    }

    /// Moves past the comment that comes next, or past a slash that starts none.
    fn skip_comment(&mut self) {
        let length = match self.rest {
            [_, b'/', ..] => memchr(b'\n', self.rest),
            [_, b'*', inside @ ..] => memmem::find(inside, b"*/").map(|end| end + "/**/".len()),
            _ => Some(1),
        };
        self.advance(length.unwrap_or(self.rest.len()));
    }

    fn advance(&mut self, length: usize) -> &'a [u8] {
        let (passed, rest) = self.rest.split_at(length);
        self.rest = rest;
        passed
    }
}

/// A string ends on its line, so only the last line of `text` counts.
fn ends_inside_string(text: &[u8]) -> bool {
    let marks = memchr2_iter(b'"', b'\n', text).rev();
    marks.take_while(|&index| text[index] == b'"').count() % 2 == 1
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let class = |byte: &u8| CLASSES[usize::from(*byte)];
        loop {
            let (first, after) = self.rest.split_first()?;
            let length = match class(first) {
                Class::Slash => {
                    self.skip_comment();
                    continue;
                }
                Class::Separator => {
                    self.rest = after;
                    continue;
                }
                Class::Punctuation => Some(1),
                Class::Quote => memchr(b'"', after).map(|end| end + "\"\"".len()),
                Class::Word => self.rest.iter().position(|byte| class(byte) != Class::Word),
            };
            return Some(self.advance(length.unwrap_or(self.rest.len())));
        }
    }
}
