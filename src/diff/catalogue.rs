//! One build's symbols, under names that are the same in every build.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Kind;
use crate::model::{Argument, Image, Inventory};
use crate::names::{NameId, Names, stable};
use crate::target::Target;

pub const MEASURES: [Kind; 6] =
    [Kind::VariableSize, Kind::Spills, Kind::Scratch, Kind::SharedMemory, Kind::Registers, Kind::CodeSize];

pub struct Catalogue<'a> {
    pub names: &'a Names,
    pub targets: BTreeMap<&'a Target, Vec<&'a Image>>,
    keys: HashMap<NameId, String>,
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub name: NameId,
    pub is_kernel: bool,
    pub arguments: Option<&'a [Argument]>,
    /// As in [`MEASURES`]. Of several copies, the largest counts.
    pub measures: [Option<u64>; 6],
}

impl<'a> Catalogue<'a> {
    pub fn of(inventory: &'a Inventory, images: &[&'a Image]) -> Self {
        let mut catalogue = Self { names: &inventory.names, targets: BTreeMap::new(), keys: HashMap::default() };
        for &image in images {
            catalogue.targets.entry(&image.target).or_default().push(image);
            for name in image.symbol_names() {
                catalogue.keys.entry(name).or_insert_with(|| stable::stable(&inventory.names.mangled(name)).into());
            }
        }
        catalogue
    }

    pub fn key(&self, name: NameId) -> &str {
        &self.keys[&name]
    }

    pub fn symbols(&self, target: &Target) -> BTreeMap<(bool, &str), Symbol<'a>> {
        let mut symbols = BTreeMap::new();
        for symbol in self.targets[target].iter().flat_map(|image| symbols_of(image)) {
            let merged = symbols.entry((symbol.is_kernel, self.key(symbol.name))).or_insert(symbol);
            // The order of the copies must not matter.
            merged.arguments = merged.arguments.max(symbol.arguments);
            merged.measures = std::array::from_fn(|index| merged.measures[index].max(symbol.measures[index]));
        }
        symbols
    }
}

fn symbols_of(image: &Image) -> impl Iterator<Item = Symbol<'_>> {
    let kernels = image.described_kernels().map(|(kernel, detail)| {
        let measures = [
            None,
            detail.all_spills(),
            Some(kernel.scratch),
            Some(kernel.shared_memory),
            detail.registers,
            Some(kernel.code_size),
        ];
        Symbol {
            name: kernel.name,
            is_kernel: true,
            arguments: detail.arguments.as_deref(),
            measures: measures.map(|measure| measure.map(u64::from)),
        }
    });
    let variables = image.contents.variables.iter().map(|variable| Symbol {
        name: variable.name,
        is_kernel: false,
        arguments: None,
        measures: [variable.size, None, None, None, None, None],
    });
    kernels.chain(variables)
}
