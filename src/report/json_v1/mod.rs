//! Version 1 of the JSON output. Fields may be added; none may change or go.
//!
//! The comments on the types here become the descriptions in `docs/schema.json`.

mod analysis;
mod formatter;
mod matrix;
mod others;
mod probes;
mod program;
mod shown;
mod sizes;
mod symbols;

use std::cell::RefCell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

pub use self::analysis::analysis;
use self::formatter::InertFormatter;
pub use self::matrix::matrix;
pub use self::others::{changes, devices, diagnosis, extracted, rules};
pub use self::shown::shown;
pub use self::sizes::sizes;

const SCHEMA: u32 = 1;

pub fn write(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    // A writer of a known type lets the many small writes be inlined.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    let formatter = InertFormatter::default();
    let mut serializer = serde_json::Serializer::with_formatter(&mut out, formatter);
    document.serialize(&mut serializer)?;
    writeln!(out)?;
    out.flush()
}

/// A list whose items are made as they are written.
pub(super) struct Stream<'a, T>(RefCell<Box<dyn Iterator<Item = T> + 'a>>);

impl<'a, T> Stream<'a, T> {
    pub(super) fn new(items: impl Iterator<Item = T> + 'a) -> Self {
        Self(RefCell::new(Box::new(items)))
    }
}

impl<T: Serialize> Serialize for Stream<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

#[cfg(test)]
impl<T: schemars::JsonSchema> schemars::JsonSchema for Stream<'_, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        Vec::<T>::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<T>::json_schema(generator)
    }
}

#[cfg(test)]
pub fn schema() -> schemars::Schema {
    /// What `--format json` prints, by command. Later versions of kcheck may add fields.
    #[derive(schemars::JsonSchema)]
    #[serde(untagged, rename = "kcheck output, schema 1")]
    #[expect(dead_code)]
    enum Document<'a> {
        Analysis(Box<analysis::Analysis<'a>>),
        Devices(others::Devices<'a>),
        Changes(Box<others::Changes<'a>>),
        Extracted(others::Extracted<'a>),
        Matrix(matrix::Matrix<'a>),
        Rules(others::Rules),
        Shown(shown::Shown<'a>),
        Sizes(sizes::Sizes<'a>),
    }
    schemars::generate::SchemaSettings::default()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<Document>()
}
