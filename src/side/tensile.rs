//! The `library` folders of rocBLAS and hipBLASLt, which are judged as a whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::places::Place;
use super::siblings::target_span;
use super::{Fact, Places, SideFile};
use crate::bytes::{Reading, malformed};
use crate::model::{FileId, Image, Inventory, NodeId, Store, StoreKind};
use crate::target::Target;

pub const CATALOGUE: SideFile = SideFile {
    name: "Tensile catalogue",
    claims: |name, _| catalogue_suffix(name).is_some(),
    read: |data, _| {
        if data.is_empty() {
            return malformed("the Tensile catalogue is empty");
        }
        let mut prefixes = Vec::new();
        // YAML and zlib catalogues count as present, and are not looked into.
        if matches!(data.first(), Some(0x80..=0x8f | 0xde | 0xdf)) {
            Placeholders(&mut prefixes)
                .deserialize(&mut rmp_serde::Deserializer::from_read_ref(data))
                .reading("the Tensile catalogue")?;
        }
        Ok(Some(Fact::TensileCatalogue(prefixes)))
    },
};

const STEM: &str = "TensileLibrary";

/// The extension of a top-level catalogue: `TensileLibrary[_lazy][_<gpu>].dat`.
fn catalogue_suffix(name: &str) -> Option<&str> {
    let rest = name.strip_prefix(STEM)?;
    let rest = rest.strip_prefix("_lazy").unwrap_or(rest);
    let rest = target_span(rest)
        .filter(|span| span.start == 1)
        .map_or(rest, |span| &rest[span.end..]);
    [".dat", ".yaml", ".dat.zlib"]
        .contains(&rest)
        .then_some(rest)
}

fn processor(name: &str) -> Option<&str> {
    target_span(name).map(|span| name[span].split("-xnack").next().unwrap_or_default())
}

pub fn link(inventory: &mut Inventory, facts: &[(NodeId, Fact)], places: &Places) {
    let mut folders = BTreeMap::<Place, Vec<FileId>>::new();
    for file in 0..inventory.files.len() {
        let place = places.of(file);
        if place.name().starts_with(STEM) || place.name().starts_with("Kernels.so-") {
            // Newer builds have a folder for each GPU.
            let folder = place.folder();
            let is_for_one_gpu = target_span(&folder.name()) == Some(0..folder.name().len());
            folders
                .entry(if is_for_one_gpu {
                    folder.folder()
                } else {
                    folder
                })
                .or_default()
                .push(file);
        }
    }
    let catalogues: BTreeMap<FileId, &Vec<String>> = facts
        .iter()
        .filter_map(|(node, fact)| match fact {
            Fact::TensileCatalogue(prefixes) => Some((inventory.nodes[*node].file, prefixes)),
            _ => None,
        })
        .collect();
    for files in folders.into_values() {
        let own: Vec<_> = files
            .iter()
            .filter_map(|file| Some((places.of(*file), *catalogues.get(file)?)))
            .collect();
        // Code objects that were given without their catalogues are only siblings.
        let has_store = !own.is_empty();
        for &file in &files {
            inventory.files[file].family = files[0];
            inventory.files[file].has_store = has_store;
        }
        if has_store {
            inventory.stores.push(Store {
                kind: StoreKind::Tensile,
                node: inventory.files[files[0]].node,
                pattern: format!("{STEM}_lazy_@GFXARCH@.dat"),
                catalogued: own
                    .iter()
                    .map(|(place, _)| processor(&place.name()).map(String::from))
                    .collect(),
                absent: own
                    .iter()
                    .flat_map(|(place, prefixes)| absent(inventory, place, prefixes, places))
                    .collect(),
                files,
            });
        }
    }
}

/// Each placeholder stands for a catalogue, and for a code object whose name depends on its kind.
fn absent(
    inventory: &Inventory,
    catalogue: &Place,
    prefixes: &[String],
    places: &Places,
) -> Vec<(Option<Target>, String)> {
    let name = catalogue.name();
    let (suffix, gpu) = (
        catalogue_suffix(&name).unwrap_or_default(),
        processor(&name),
    );
    let exists = |name: &str| places.exists(&catalogue.beside(name));
    let target = gpu.map(|gpu| Target::from_triple("amdgcn", gpu));
    let has_code = |name: String| {
        let suits =
            |image: &Image| !image.was_read() || target.iter().any(|gpu| image.target.suits(gpu));
        let file = places
            .file_at(&catalogue.beside(&name))
            .filter(|&file| !inventory.files[file].bundles.is_empty());
        exists(&name) && file.is_none_or(|file| inventory.file_images(file).any(suits))
    };
    let mut absent = Vec::new();
    for prefix in prefixes.iter().collect::<BTreeSet<_>>() {
        if !exists(&format!("{prefix}{suffix}")) && !exists(&format!("{prefix}{suffix}.zlib")) {
            absent.push(format!("{prefix}{suffix}"));
        }
        let stems = [
            prefix.clone(),
            format!("{prefix}_{}", gpu.unwrap_or_default()),
        ];
        let endings = [
            ".co",
            ".hsaco",
            "-xnack-.hsaco",
            "-xnack+.hsaco",
            "-xnack-.co",
            "-xnack+.co",
        ];
        if gpu.is_some()
            && !stems.iter().any(|stem| {
                endings
                    .iter()
                    .any(|ending| has_code(format!("{stem}{ending}")))
            })
        {
            absent.push(format!("{prefix}.co"));
        }
    }
    absent
        .into_iter()
        .map(|name| (target.clone(), name))
        .collect()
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
        self.0.extend(
            value
                .filter(|_| kind == Some("Placeholder"))
                .map(String::from),
        );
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
