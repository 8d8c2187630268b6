//! The symbols of one side of a comparison, by target and key.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Kind;
use super::keys::{NameKey, NameKeys};
use crate::base::fingerprint::CodeHash;
use crate::base::names::{NameId, Names};
use crate::base::target::Target;
use crate::model::occupancy::{self, Launch};
use crate::model::{Argument, Image, Kernel};

/// The threads in a block that a kernel without a launch bound allows.
const UNBOUNDED_BLOCK: u32 = 1024;

pub struct Catalogue<'a> {
    pub names: &'a Names,
    pub targets: BTreeMap<&'a Target, Vec<&'a Image>>,
    /// Only the names that are to be compared.
    keys: NameKeys,
    /// The most copies that any target has, of each symbol that has several.
    most_copies: HashMap<NameKey, usize>,
}

/// A kernel or variable on one target. Source files can each have a static one of the same name.
pub struct Symbol<'a> {
    pub name: NameId,
    pub key: NameKey,
    pub copies: usize,
    /// Empty for a variable.
    kernels: Vec<(&'a Image, &'a Kernel)>,
    variable_size: Option<u64>,
}

/// Symbols by whether they are kernels, and by key.
pub type Symbols<'a> = HashMap<(bool, NameKey), Symbol<'a>>;

impl<'a> Catalogue<'a> {
    pub fn new(names: &'a Names, images: &[&'a Image], keys: NameKeys) -> Self {
        let mut targets = BTreeMap::<_, Vec<&Image>>::new();
        for &image in images {
            targets.entry(&image.target).or_default().push(image);
        }

        let mut most_copies = HashMap::default();
        for images in targets.values() {
            let mut copies = HashMap::<NameKey, usize>::default();
            let names = images.iter().flat_map(|image| image.symbol_names());
            for &key in names.filter_map(|name| keys.get(&name)) {
                *copies.entry(key).or_default() += 1;
            }
            for (key, amount) in copies.into_iter().filter(|&(_, amount)| amount > 1) {
                let most = most_copies.entry(key).or_default();
                *most = amount.max(*most);
            }
        }
        Self {
            names,
            targets,
            keys,
            most_copies,
        }
    }

    /// How many more copies of the symbol another target has.
    pub fn lacking_copies(&self, symbol: &Symbol) -> usize {
        let most = self.most_copies.get(&symbol.key);
        most.map_or(0, |most| most.saturating_sub(symbol.copies))
    }

    pub fn symbols(&self, target: &Target) -> Symbols<'a> {
        let mut symbols = Symbols::default();
        for &image in &self.targets[target] {
            for kernel in &image.contents.kernels {
                if let Some(symbol) = self.add_copy(&mut symbols, true, kernel.name) {
                    symbol.kernels.push((image, kernel));
                }
            }
            for variable in &image.contents.variables {
                if let Some(symbol) = self.add_copy(&mut symbols, false, variable.name) {
                    symbol.variable_size = symbol.variable_size.max(variable.size);
                }
            }
        }
        symbols
    }

    fn add_copy<'s>(
        &self,
        symbols: &'s mut Symbols<'a>,
        is_kernel: bool,
        name: NameId,
    ) -> Option<&'s mut Symbol<'a>> {
        let key = *self.keys.get(&name)?;
        let symbol = symbols.entry((is_kernel, key)).or_insert(Symbol {
            name,
            key,
            copies: 0,
            kernels: Vec::new(),
            variable_size: None,
        });
        symbol.copies += 1;
        Some(symbol)
    }
}

// The order of a symbol's copies must not matter, so the largest or the worst of them counts.
impl<'a> Symbol<'a> {
    pub fn is_kernel(&self) -> bool {
        !self.kernels.is_empty()
    }

    pub fn first_copy(&self) -> Option<(&'a Image, NameId)> {
        let (image, kernel) = self.kernels.first()?;
        Some((image, kernel.name))
    }

    pub fn arguments(&self) -> Option<&'a [Argument]> {
        let kernels = self.kernels.iter();
        kernels
            .filter_map(|(_, kernel)| kernel.detail().arguments.as_deref())
            .max()
    }

    /// The code of each copy, unless one is in a form that is not hashed.
    pub fn code(&self) -> Option<HashSet<CodeHash>> {
        let kernels = self.kernels.iter();
        kernels
            .map(|(_, kernel)| kernel.fingerprint.code_hash())
            .collect()
    }

    /// `None` if the kind is no number, or the format does not state it.
    pub fn measure(&self, kind: Kind, launch: Launch) -> Option<u64> {
        let kernels = self.kernels.iter();
        let values = kernels.filter_map(|(image, kernel)| measure(kind, image, kernel, launch));
        match kind {
            Kind::VariableSize => self.variable_size,
            Kind::Occupancy | Kind::LaunchBound => values.min().map(u64::from),
            _ => values.max().map(u64::from),
        }
    }
}

fn measure(kind: Kind, image: &Image, kernel: &Kernel, launch: Launch) -> Option<u32> {
    let detail = kernel.detail();
    match kind {
        Kind::LaunchBound if kernel.shader_stage.is_some() => detail.workgroup_size,
        Kind::LaunchBound => detail.workgroup_size.or(Some(UNBOUNDED_BLOCK)),
        Kind::WaveSize => kernel.wave_size.map(u32::from),
        Kind::Occupancy => Some(occupancy::of(&image.target, kernel, launch)?.waves),
        Kind::Spills => detail.spills,
        Kind::ScalarSpills => detail.scalar_spills,
        Kind::Scratch => kernel.scratch(),
        Kind::SharedMemory => image.shared_memory(kernel),
        Kind::Registers => detail.registers,
        Kind::CodeSize => kernel.code_size.map(u32::from),
        _ => None,
    }
}
