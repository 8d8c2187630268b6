//! Which symbols `inspect` lists, and in what order.

use std::borrow::Cow;
use std::cmp::Reverse;

use rayon::prelude::*;

use crate::base::names::NameId;
use crate::model::occupancy::{self, Launch};
use crate::model::{Filter, Image, Inventory, Kernel, Variable};

/// What the user has asked `inspect` to list.
#[derive(Default)]
pub struct Listing {
    pub filter: Filter,
    pub kernels: bool,
    pub variables: bool,
    pub tree: bool,
    pub order: Order,
    pub launch: Launch,
    pub is_mangled: bool,
    /// The most rows in a list. `None` is all.
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Input,
    Name,
    /// Code, or a variable's bytes.
    Size,
    Registers,
    Spills,
    ScalarSpills,
    SharedMemory,
    Scratch,
    /// The lowest comes first.
    Occupancy,
}

pub type KernelRow<'a> = (&'a Image, &'a Kernel);
pub type VariableRow<'a> = (&'a Image, &'a Variable);

impl Listing {
    pub fn max_rows(&self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }

    /// All selected kernels, in order and without regard to the limit.
    pub fn kernels<'a>(&self, inventory: &'a Inventory) -> Vec<KernelRow<'a>> {
        let mut rows = Vec::new();
        for image in self.filter.images(inventory) {
            let kernels = image.contents.kernels.iter();
            rows.extend(kernels.map(|kernel| (image, kernel)));
        }
        self.sorted(
            inventory,
            rows,
            |(_, kernel)| kernel.name,
            |(image, kernel)| self.kernel_measure(image, kernel),
        )
    }

    /// All selected variables, in order and without regard to the limit.
    pub fn variables<'a>(&self, inventory: &'a Inventory) -> Vec<VariableRow<'a>> {
        let mut rows = Vec::new();
        for image in self.filter.images(inventory) {
            let variables = image.contents.variables.iter();
            rows.extend(variables.map(|variable| (image, variable)));
        }
        self.sorted(
            inventory,
            rows,
            |(_, variable)| variable.name,
            |(_, variable)| self.variable_measure(variable),
        )
    }

    /// A name in the form in which it is listed.
    pub fn name<'a>(&self, inventory: &'a Inventory, name: NameId) -> Cow<'a, str> {
        if self.is_mangled {
            inventory.names.mangled(name)
        } else {
            inventory.names.demangled(name)
        }
    }

    /// Demangles, on all cores, names that are about to be listed.
    pub fn prepare(&self, inventory: &Inventory, names: impl IntoIterator<Item = NameId>) {
        if !self.is_mangled {
            inventory.names.prepare(names);
        }
    }

    /// The number by which a kernel is sorted. The largest comes first.
    fn kernel_measure(&self, image: &Image, kernel: &Kernel) -> Option<u64> {
        match self.order {
            Order::Input | Order::Name => None,
            Order::Size => kernel.code_size.map(|size| size.get().into()),
            Order::Registers => kernel.detail().registers.map(u64::from),
            Order::Spills => kernel.detail().spills.map(u64::from),
            Order::ScalarSpills => kernel.detail().scalar_spills.map(u64::from),
            Order::Occupancy => occupancy::of(&image.target, kernel, self.launch)
                .map(|occupancy| u64::from(100 - occupancy.percent())),
            Order::SharedMemory => image.shared_memory(kernel).map(u64::from),
            Order::Scratch => kernel.scratch().map(u64::from),
        }
    }

    fn variable_measure(&self, variable: &Variable) -> Option<u64> {
        match self.order {
            Order::Size => variable.size,
            _ => None,
        }
    }

    /// Keeps the rows whose names are selected. Those of equal measure stay in input order.
    fn sorted<Row: Send>(
        &self,
        inventory: &Inventory,
        mut rows: Vec<Row>,
        name: fn(&Row) -> NameId,
        measure: impl Fn(&Row) -> Option<u64> + Sync,
    ) -> Vec<Row> {
        rows.retain(|row| self.filter.has_name(name(row)));
        if self.order == Order::Name {
            rows.par_sort_by_key(|row| self.name(inventory, name(row)));
        } else {
            rows.par_sort_by_cached_key(|row| Reverse(measure(row)));
        }
        rows
    }
}
