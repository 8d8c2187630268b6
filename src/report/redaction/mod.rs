//! Takes out of a bug report what identifies its author and, on request, the names in the code.
//!
//! The model is never edited. Text is redacted as it is written, and only what is on a list is
//! exempt: the words of kcheck's own manual, and a few fields of the JSON.

mod author;
mod json;
mod paths;
mod secrets;
mod symbols;
mod vocabulary;

use self::author::Author;
use self::paths::InputPaths;
pub use self::secrets::without_secrets;
use self::symbols::SymbolWords;
use self::vocabulary::Vocabulary;
use super::finding_text::FindingText;
use crate::base::names::stable::pseudonym;
use crate::machine::system::environment::Environment;
use crate::model::{Finding, Inventory};

pub struct Redaction {
    vocabulary: Vocabulary,
    paths: InputPaths,
    author: Author,
    /// `None` unless names are hidden.
    symbols: Option<SymbolWords>,
}

impl Redaction {
    pub fn new(inventory: &Inventory, environment: &Environment, hides_names: bool) -> Self {
        Self {
            vocabulary: Vocabulary::of_manual(),
            paths: InputPaths::of(inventory),
            author: Author::of(environment),
            symbols: hides_names.then(|| SymbolWords::of(inventory)),
        }
    }

    /// Redacts a sentence, a path or a cell of a table.
    pub fn text(&self, text: &str) -> String {
        let text = self.paths.shorten(text);
        let text = self.author.hide_in_text(&text, &self.vocabulary);
        match &self.symbols {
            Some(symbols) => symbols.hide(&text, &self.vocabulary),
            None => text,
        }
    }

    /// The redacted words of a finding. Every field is named here, so that a new one does not
    /// compile until it is dealt with.
    pub(super) fn finding(&self, inventory: &Inventory, finding: &Finding) -> FindingText {
        let text = FindingText::of(inventory, finding, false);
        let mut names = Vec::new();
        for (&symbol, demangled) in finding.symbols.iter().zip(&text.names) {
            names.push(self.symbol(&inventory.names.mangled(symbol), demangled));
        }
        let mut log = Vec::new();
        if !self.hides_names() {
            for line in &text.log {
                log.push(self.text(&without_secrets(line)));
            }
        }

        FindingText {
            level: text.level,
            rule: text.rule,
            message: self.text(&text.message),
            places: self.lines(&text.places),
            names,
            unlisted_names: text.unlisted_names,
            details: self.lines(&text.details),
            log,
            seen: text.seen.map(|seen| self.text(&seen)),
            fix: text.fix.map(|fix| self.text(&fix)),
        }
    }

    fn lines(&self, lines: &[String]) -> Vec<String> {
        lines.iter().map(|line| self.text(line)).collect()
    }

    /// What a report has for a symbol that it would otherwise show as `shown`.
    fn symbol(&self, mangled: &str, shown: &str) -> String {
        if self.hides_names() {
            pseudonym(mangled.as_bytes())
        } else {
            self.author.hide_in_symbol(shown)
        }
    }

    /// Hiding names also leaves out the logs, since they may quote any part of a name.
    fn hides_names(&self) -> bool {
        self.symbols.is_some()
    }
}
