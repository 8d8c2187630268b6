//! One build's symbols, under names that are the same in every build.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Kind;
use crate::model::{Argument, Image, Inventory};
use crate::names::{NameId, Names, stable};
use crate::target::Target;

pub const MEASURES: [Kind; 6] = [
    Kind::VariableSize,
    Kind::Spills,
    Kind::Scratch,
    Kind::SharedMemory,
    Kind::Registers,
    Kind::CodeSize,
];

pub struct Catalogue<'a> {
    pub names: &'a Names,
    pub targets: BTreeMap<&'a Target, Vec<&'a Image>>,
    keys: HashMap<NameId, String>,
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub name: NameId,
    pub is_kernel: bool,
    /// Source files can each have a static one of the same name.
    pub copies: usize,
    pub arguments: Option<&'a [Argument]>,
    /// As in [`MEASURES`]. Of several copies, the largest counts.
    pub measures: [Option<u64>; 6],
}

impl<'a> Catalogue<'a> {
    pub fn of(inventory: &'a Inventory, images: &[&'a Image]) -> Self {
        let mut catalogue = Self {
            names: &inventory.names,
            targets: BTreeMap::new(),
            keys: HashMap::default(),
        };
        for &image in images {
            catalogue
                .targets
                .entry(&image.target)
                .or_default()
                .push(image);
            for name in image.symbol_names() {
                catalogue
                    .keys
                    .entry(name)
                    .or_insert_with(|| stable::stable(&inventory.names.mangled(name)).into());
            }
        }
        catalogue
    }

    pub fn key(&self, name: NameId) -> &str {
        &self.keys[&name]
    }

    /// The most copies that any target has of each name that has several.
    pub fn most_copies(&self) -> HashMap<&str, usize> {
        let mut most = HashMap::default();
        for images in self.targets.values() {
            let mut copies = HashMap::<&str, usize>::default();
            for name in images.iter().flat_map(|image| image.symbol_names()) {
                *copies.entry(self.key(name)).or_default() += 1;
            }
            for (key, amount) in copies.into_iter().filter(|&(_, amount)| amount > 1) {
                most.entry(key)
                    .and_modify(|most: &mut usize| *most = amount.max(*most))
                    .or_insert(amount);
            }
        }
        most
    }

    pub fn symbols(&self, target: &Target) -> BTreeMap<(bool, &str), Symbol<'a>> {
        let mut symbols = BTreeMap::new();
        for symbol in self.targets[target]
            .iter()
            .flat_map(|image| symbols_of(image))
        {
            let merged = symbols
                .entry((symbol.is_kernel, self.key(symbol.name)))
                .or_insert(symbol);
            merged.copies += 1;
            // The order of the copies must not matter.
            merged.arguments = merged.arguments.max(symbol.arguments);
            merged.measures =
                std::array::from_fn(|index| merged.measures[index].max(symbol.measures[index]));
        }
        symbols
    }
}

fn symbols_of(image: &Image) -> impl Iterator<Item = Symbol<'_>> {
    let kernels = image.contents.kernels.iter().map(|kernel| {
        let detail = kernel.detail();
        let measures = [
            None,
            detail.spills,
            kernel.scratch(),
            kernel.shared_memory(),
            detail.registers,
            kernel.code_size.map(u32::from),
        ];
        Symbol {
            name: kernel.name,
            is_kernel: true,
            copies: 0,
            arguments: detail.arguments.as_deref(),
            measures: measures.map(|measure| measure.map(u64::from)),
        }
    });
    let variables = image.contents.variables.iter().map(|variable| Symbol {
        name: variable.name,
        is_kernel: false,
        copies: 0,
        arguments: None,
        measures: [variable.size, None, None, None, None, None],
    });
    kernels.chain(variables)
}
