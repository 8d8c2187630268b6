//! The catalogues in the `library` folders of rocBLAS and hipBLASLt.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Manifest, SideFile};
use crate::bytes::{Parsed, Reading, malformed};
use crate::names::Interner;
use crate::target::file_name::target_span;

pub const CATALOGUE: SideFile = SideFile {
    name: "Tensile catalogue",
    claims: |name, _| catalogue_suffix(name).is_some(),
    read,
};

/// What the name of every catalogue starts with.
pub const STEM: &str = "TensileLibrary";

#[derive(Default)]
pub struct Catalogue {
    /// The names, without extension, of the files that it loads on demand.
    pub placeholders: Vec<String>,
}

/// The extension of a top-level catalogue: `TensileLibrary[_lazy][_<gpu>].dat`.
pub fn catalogue_suffix(name: &str) -> Option<&str> {
    let mut rest = name.strip_prefix(STEM)?;
    rest = rest.strip_prefix("_lazy").unwrap_or(rest);
    if let Some(gpu) = target_span(rest)
        && gpu.start == 1
    {
        rest = &rest[gpu.end..];
    }
    [".dat", ".yaml", ".dat.zlib"]
        .contains(&rest)
        .then_some(rest)
}

fn read(data: &[u8], _: &Interner) -> Parsed<Option<Manifest>> {
    if data.is_empty() {
        return malformed("the Tensile catalogue is empty");
    }

    // YAML and zlib catalogues count as present, and are not looked into.
    let mut catalogue = Catalogue::default();
    let is_message_pack_map = matches!(data[0], 0x80..=0x8f | 0xde | 0xdf);
    if is_message_pack_map {
        Placeholders(&mut catalogue.placeholders)
            .deserialize(&mut rmp_serde::Deserializer::from_read_ref(data))
            .reading("the Tensile catalogue")?;
    }
    Ok(Some(Manifest::TensileCatalogue(catalogue)))
}

/// Collects `value` from every `{type: "Placeholder", value: ...}`, at any depth.
struct Placeholders<'a>(&'a mut Vec<String>);

impl<'de> DeserializeSeed<'de> for Placeholders<'_> {
    /// The value itself, if it is a string.
    type Value = Option<&'de str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Placeholders<'_> {
    type Value = Option<&'de str>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a catalogue")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut kind, mut value) = (None, None);
        while let Some(key) = map.next_key_seed(Placeholders(self.0))? {
            match (key, map.next_value_seed(Placeholders(self.0))?) {
                (Some("type"), text) => kind = text,
                (Some("value"), text) => value = text,
                _ => {}
            }
        }
        if kind == Some("Placeholder") {
            self.0.extend(value.map(String::from));
        }
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        while items.next_element_seed(Placeholders(self.0))?.is_some() {}
        Ok(None)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Some(text))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self::Value, E> {
        Ok(None)
    }
}
