//! A mistake in a config, and where in the file it is.

use std::ops::Range;
use std::path::Path;

use miette::{LabeledSpan, NamedSource, Report, miette};

use crate::wording::printable;

pub struct ConfigError {
    pub message: String,
    pub span: Option<Range<usize>>,
}

impl ConfigError {
    /// A report that points into `text`, which is the content of `path`.
    pub fn report(self, path: &Path, text: &str) -> Report {
        let labels = Vec::from_iter(self.span.map(|span| LabeledSpan::at(span, "here")));
        let message = format!("{}: {}", path.display(), self.message);

        // The source is shown, so it must not carry anything that a terminal would obey.
        let is_obeyed = |c: char| c.is_ascii_control() && !"\n\r\t".contains(c);
        let source = NamedSource::new(path.to_string_lossy(), text.replace(is_obeyed, "?"));
        miette!(labels = labels, "{}", printable(&message)).with_source_code(source)
    }
}

impl From<toml::de::Error> for ConfigError {
    fn from(error: toml::de::Error) -> Self {
        Self {
            message: error.message().into(),
            span: error.span(),
        }
    }
}
