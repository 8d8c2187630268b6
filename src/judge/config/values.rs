//! Reads the single values of a config. An error is a sentence about the value.

use toml::Value;

use crate::base::wording::{parse_size, suggestion};
use crate::model::{Level, Runtime};

/// The one of `known` that `word` spells, in any letter case.
pub fn rule_id(word: &str, known: &[&'static str]) -> Result<&'static str, String> {
    let id = word.trim().to_ascii_lowercase().replace('_', "-");
    if let Some(known) = known.iter().find(|known| **known == id) {
        return Ok(known);
    }

    let mut hint = suggestion(&id, known.iter().copied());
    if hint.is_empty() {
        hint = "; 'kcheck explain' lists the rules".into();
    }
    Err(format!("'{word}' is not a rule{hint}"))
}

/// Refuses a text that is empty or blank.
pub fn filled(text: &str) -> Result<&str, String> {
    if text.trim().is_empty() {
        return Err("this must not be empty".into());
    }
    Ok(text)
}

/// Reads a level. `None` stands for "off".
pub fn level(name: &str) -> Result<Option<Level>, String> {
    let word = name.to_ascii_lowercase();
    let level = Level::parse(&word);
    if level.is_none() && word != "off" {
        return Err(format!(
            "'{name}' is not a level: use error, warning, note or off"
        ));
    }
    Ok(level)
}

/// Reads a number of bytes, or a text with a unit.
pub fn size(value: &Value) -> Result<u64, String> {
    parse_size(&unquoted(value))
}

/// Reads one runtime or a list of them, and gives each `source`.
pub fn runtimes(value: &Value, source: &str) -> Result<Vec<Runtime>, String> {
    let values = match value {
        Value::Array(values) => values,
        _ => std::slice::from_ref(value),
    };

    let mut runtimes = Vec::new();
    for value in values {
        let mut runtime: Runtime = unquoted(value).parse()?;
        runtime.source = source.into();
        runtimes.push(runtime);
    }
    Ok(runtimes)
}

/// A value as text, so that `4` and `"4"` read alike.
pub fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}
