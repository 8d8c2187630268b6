//! The words that kcheck uses itself.
//!
//! A user may be called `build` and a kernel `add`. Replacing those in kcheck's own sentences would
//! garble the sentences, and give the names away too.

use std::ops::Range;

use foldhash::HashSet;

use crate::judge::rules;

/// The words of a report that the pages of the rules may lack.
const REPORT_WORDS: &str = "kcheck kernel kernels variables images runtime known from accepted \
    baseline exception unreadable findings fixed since tried more linux version";

pub struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn of_manual() -> Self {
        let mut texts = vec![REPORT_WORDS.to_owned()];
        for rule in rules::ALL {
            texts.push(format!("{} {}", rule.id, rule.summary));
            texts.extend(rule.sections().map(|(_, text)| text));
        }

        let mut words = HashSet::default();
        for text in texts {
            words.extend(text.split(|c| !is_word_part(c)).map(str::to_lowercase));
        }
        Self(words)
    }

    /// Whether `range` of `text` lies within one of these words, and not in a path.
    pub fn covers(&self, text: &str, range: Range<usize>) -> bool {
        let word = widen(text, range.clone(), is_word_part);
        let token = widen(text, range, |c| !c.is_whitespace());

        let token = token.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '/');
        let is_path = token.contains(['/', '\\', '.', '@']);
        !is_path && self.0.contains(&word.to_lowercase())
    }
}

pub fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// `range` of `text`, with the characters around it for which `is_part` holds.
fn widen(text: &str, range: Range<usize>, is_part: fn(char) -> bool) -> &str {
    /// Bounds the work for each match in a text without spaces.
    const MAX_REACH: usize = 256;

    let before = text[..range.start].chars().rev().take(MAX_REACH);
    let before: usize = before.take_while(|&c| is_part(c)).map(char::len_utf8).sum();
    let after = text[range.end..].chars().take(MAX_REACH);
    let after: usize = after.take_while(|&c| is_part(c)).map(char::len_utf8).sum();
    &text[range.start - before..range.end + after]
}
