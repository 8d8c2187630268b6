//! Takes out of a bug report what identifies its author and, on request, the names in the code.
//!
//! Values are redacted before any sentence is made of them, so kcheck's own words stay as they are
//! even for a user called `build` or a kernel called `add`. Some values have to reach the rules
//! as they are, such as the name under which a library is linked, or a compiler's options. What they
//! can give away is in a path or a file's name, so the finished report is searched for those alone.

mod author;
mod paths;
mod symbols;
mod values;

use std::sync::Arc;

use serde_json::Value;

use self::author::Author;
use self::paths::InputPaths;
use self::symbols::SymbolWords;
use crate::judge::gate::{self, Outcome, Policy};
use crate::machine::system::environment::Environment;
use crate::model::Subject;

pub struct Redaction {
    paths: InputPaths,
    author: Author,
    /// `None` unless names are hidden.
    symbols: Option<SymbolWords>,
}

/// Judges `subject` for others to read, and redacts `environment` to go with it.
pub fn judge(
    mut subject: Subject,
    environment: &mut Environment,
    hides_names: bool,
) -> (Outcome, Arc<Redaction>) {
    let redaction = Arc::new(Redaction {
        paths: InputPaths::of(&subject.inventory),
        author: Author::of(environment),
        symbols: hides_names.then(|| SymbolWords::of(&subject.inventory)),
    });
    redaction.environment(environment);
    redaction.subject(&mut subject);

    let shared = redaction.clone();
    let policy = Policy {
        redact: Some(Box::new(move |value| shared.value(value))),
        ..Policy::default()
    };
    let mut outcome = gate::judge(subject, &policy);
    redaction.outcome(&mut outcome);
    (outcome, redaction)
}

impl Redaction {
    /// Redacts a path or a name, no word of which is kcheck's.
    fn value(&self, value: &mut String) {
        *value = self.author.hide_in_text(&self.paths.shorten(value));
        if let Some(symbols) = &self.symbols {
            *value = symbols.hide(value);
        }
    }

    /// Redacts what a reader or the machine gave as a cause. It names a symbol only inside a path.
    fn cause(&self, cause: &mut String) {
        *cause = self.author.hide_in_text(&self.paths.shorten(cause));
        *cause = self.paths_in(cause);
    }

    /// Redacts each word that is a path or a file's name.
    pub fn paths_in(&self, text: &str) -> String {
        let mut redacted = String::new();
        for word in text.split_inclusive(char::is_whitespace) {
            let mut word = word.to_owned();
            if word
                .trim_end()
                .trim_end_matches('.')
                .contains(['/', '\\', '.', '@'])
            {
                self.value(&mut word);
            }
            redacted += &word;
        }
        redacted
    }

    pub fn paths_in_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.paths_in(text),
            Value::Array(items) => items.iter_mut().for_each(|it| self.paths_in_json(it)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.paths_in_json(it)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
