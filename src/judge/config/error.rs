//! A mistake in a config, and where in the file it is.

use std::ops::Range;
use std::path::Path;

use miette::{LabeledSpan, NamedSource, Report, miette};

use crate::base::wording::{is_obeyed, printable};

pub struct ConfigError {
    pub message: String,
    pub span: Option<Range<usize>>,
}

impl ConfigError {
    /// A report that points into `text`, which is the content of `path`.
    pub fn report(self, path: &Path, text: &str) -> Report {
        let labels = Vec::from_iter(self.span.map(|span| LabeledSpan::at(span, "here")));
        let message = format!("{}: {}", path.display(), self.message);

        let source = NamedSource::new(path.to_string_lossy(), harmless(text));
        miette!(labels = labels, "{}", printable(&message)).with_source_code(source)
    }
}

/// `text` without anything that a terminal would obey. Every offset in it stays as it is.
fn harmless(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if is_obeyed(character) && !"\n\r\t".contains(character) {
            shown += &"?".repeat(character.len_utf8());
        } else {
            shown.push(character);
        }
    }
    shown
}

impl From<toml::de::Error> for ConfigError {
    fn from(error: toml::de::Error) -> Self {
        Self {
            message: error.message().into(),
            span: error.span(),
        }
    }
}
