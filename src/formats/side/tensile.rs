//! The catalogues in the `library` folders of rocBLAS, hipBLASLt and hipSPARSELt.
//!
//! A top-level catalogue serves one GPU. It names further catalogues that are opened on demand, and
//! each of those lists the kernels of a code object with the same name.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufReader, Read};

use flate2::bufread::ZlibDecoder;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Manifest, SideFile};
use crate::base::bytes::{Parsed, Reading, malformed};
use crate::base::conventions::target_span;
use crate::base::names::Interner;

pub const CATALOGUE: SideFile = SideFile {
    name: "Tensile catalogue",
    matches: is_catalogue,
    read,
};

/// What the name of every catalogue starts with.
pub const STEM: &str = "TensileLibrary";
/// What the name of the code object with a GPU's helper kernels starts with.
pub const HELPERS_STEM: &str = "Kernels.so-000-";
pub const MAPPING_STEM: &str = "TensileLiteLibrary_lazy";
pub const MAPPING_ENDING: &str = "_Mapping.dat";
pub const SHARED_MAPPING: &str = "TensileLiteLibrary_lazy_Mapping.dat";
const EXTENSIONS: [&str; 3] = [".dat", ".yaml", ".dat.zlib"];

const ZLIB_START: &u8 = &0x78;
const WHAT: &str = "the Tensile catalogue";

#[derive(Default)]
pub struct Catalogue {
    /// The names, without extension, of the files that it loads on demand.
    pub placeholders: Vec<String>,
    /// It lists kernels that were compiled from HIP, which are kept in a `.hsaco` file.
    pub has_source_kernels: bool,
    /// It lists kernels that were written in assembly, which are kept in a `.co` file.
    pub has_assembly_kernels: bool,
}

/// The extension of a top-level catalogue: `TensileLibrary[_lazy][_<gpu>].dat`.
pub fn top_level_suffix(name: &str) -> Option<&str> {
    let mut rest = name.strip_prefix(STEM)?;
    rest = rest.strip_prefix("_lazy").unwrap_or(rest);
    if let Some(gpu) = target_span(rest)
        && gpu.start == 1
    {
        rest = &rest[gpu.end..];
    }
    EXTENSIONS.contains(&rest).then_some(rest)
}

/// A catalogue may be compressed, and is then found under its name with this ending.
pub const ZLIB_ENDING: &str = ".zlib";

pub fn plain_name(name: &str) -> &str {
    name.strip_suffix(ZLIB_ENDING).unwrap_or(name)
}

/// An empty catalogue counts only if it is a top-level one. Any other is reported with the files
/// that are absent.
fn is_catalogue(name: &str, head: &[u8]) -> bool {
    let has_stem = name.starts_with(STEM) || name.starts_with(MAPPING_STEM);
    top_level_suffix(name).is_some()
        || (has_stem && plain_name(name).ends_with(".dat") && !head.is_empty())
}

fn read(data: &[u8], _: &Interner) -> Parsed<Option<Manifest>> {
    let catalogue = match data.first() {
        None => return malformed("the Tensile catalogue is empty"),
        Some(0) => return malformed("the Tensile catalogue starts with zeros"),
        // These bytes start a map in MessagePack.
        Some(0x80..=0x8f | 0xde | 0xdf) => read_message_pack(data)?,
        Some(ZLIB_START) => read_compressed(data)?,
        // YAML catalogues count as present, and are not looked into.
        Some(_) => Catalogue::default(),
    };
    Ok(Some(Manifest::TensileCatalogue(catalogue)))
}

fn read_message_pack(data: &[u8]) -> Parsed<Catalogue> {
    let mut catalogue = Catalogue::default();
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(data);
    let walk = Walk(&mut catalogue).deserialize(&mut deserializer);
    walk.reading(WHAT)?;

    // Zeros read as small numbers, which close every open list long before the file ends.
    if IgnoredAny::deserialize(&mut deserializer).is_ok() {
        return ends_early();
    }
    Ok(catalogue)
}

/// Reads it as it is unpacked, since it may be a hundred times larger then.
fn read_compressed(data: &[u8]) -> Parsed<Catalogue> {
    let mut catalogue = Catalogue::default();
    let mut unpacked = BufReader::new(ZlibDecoder::new(data));
    let mut deserializer = rmp_serde::Deserializer::new(&mut unpacked);
    let walk = Walk(&mut catalogue).deserialize(&mut deserializer);
    walk.reading(WHAT)?;

    // Only reading to the end of the stream checks its checksum.
    if unpacked.read(&mut [0]).reading(WHAT)? > 0 {
        return ends_early();
    }
    Ok(catalogue)
}

fn ends_early<T>() -> Parsed<T> {
    malformed("the Tensile catalogue is damaged: it ends before its file does")
}

/// Goes through one value, and notes the placeholders and the kinds of kernels at any depth.
struct Walk<'a>(&'a mut Catalogue);

/// As much of a value as its parent needs to know.
enum Value<'de> {
    Text(Cow<'de, str>),
    Flag(bool),
    Other,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = Value<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = Value<'de>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a catalogue")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut is_placeholder = false;
        let mut name = None;
        while let Some(key) = map.next_key_seed(Walk(self.0))? {
            let value = map.next_value_seed(Walk(self.0))?;
            let Value::Text(key) = key else { continue };
            match (&*key, value) {
                ("type", Value::Text(kind)) => is_placeholder = kind == "Placeholder",
                ("value", Value::Text(text)) => name = Some(text),
                ("sourceKernel", Value::Flag(true)) => self.0.has_source_kernels = true,
                ("sourceKernel", Value::Flag(false)) => self.0.has_assembly_kernels = true,
                _ => {}
            }
        }

        if is_placeholder {
            self.0.placeholders.extend(name.map(String::from));
        }
        Ok(Value::Other)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        while items.next_element_seed(Walk(self.0))?.is_some() {}
        Ok(Value::Other)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Value::Text(text.to_owned().into()))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Value::Flag(flag))
    }

    fn visit_bytes<E>(self, _: &[u8]) -> Result<Self::Value, E> {
        Ok(Value::Other)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Value::Other)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self::Value, E> {
        Ok(Value::Other)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self::Value, E> {
        Ok(Value::Other)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self::Value, E> {
        Ok(Value::Other)
    }
}
