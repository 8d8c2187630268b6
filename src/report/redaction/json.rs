//! Redacts a JSON document. A field that is on none of these lists is redacted as text.

use serde::Serialize;
use serde_json::Value;

use super::{Redaction, without_secrets};

/// The fields whose values come from a fixed set of kcheck's own.
const PUBLIC_FIELDS: &[&str] = &[
    "case", "format", "group", "level", "platform", "rule", "unit", "verdict",
];
/// The lists of mangled names.
const SYMBOL_FIELDS: &[&str] = &["symbols"];
/// The lists of what a runtime or a parser printed.
const LOG_FIELDS: &[&str] = &["log", "logs"];

impl Redaction {
    pub fn json(&self, document: &impl Serialize) -> serde_json::Result<Value> {
        let mut document = serde_json::to_value(document)?;
        self.redact_field("", &mut document);
        Ok(document)
    }

    fn redact_field(&self, field: &str, value: &mut Value) {
        match value {
            Value::String(_) if PUBLIC_FIELDS.contains(&field) => {}
            Value::String(name) if SYMBOL_FIELDS.contains(&field) => {
                *name = self.symbol(name, name);
            }
            Value::String(line) if LOG_FIELDS.contains(&field) => {
                *line = self.text(&without_secrets(line));
            }
            Value::String(text) => *text = self.text(text),
            Value::Array(items) if LOG_FIELDS.contains(&field) && self.hides_names() => {
                items.clear();
            }
            Value::Array(items) => {
                for item in items {
                    self.redact_field(field, item);
                }
            }
            Value::Object(fields) => {
                for (field, value) in fields {
                    self.redact_field(field, value);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
