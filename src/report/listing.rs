//! Which symbols `inspect` lists, and in what order.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::model::{Filter, Image, Inventory, Kernel, KernelDetail, Variable};
use crate::names::NameId;
use crate::occupancy::{self, Launch};

#[derive(Default)]
pub struct Listing {
    pub filter: Filter,
    pub kernels: bool,
    pub variables: bool,
    pub tree: bool,
    pub order: Order,
    pub launch: Launch,
    pub is_mangled: bool,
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

pub type KernelRow<'a> = (&'a Image, &'a Kernel, &'a KernelDetail);
pub type VariableRow<'a> = (&'a Image, &'a Variable);

impl Listing {
    pub fn kernels<'a>(&self, inventory: &'a Inventory) -> Vec<KernelRow<'a>> {
        let rows = self.filter.images(inventory).flat_map(|image| {
            image
                .contents
                .kernels
                .iter()
                .map(move |kernel| (image, kernel, kernel.detail()))
        });
        self.sorted(
            inventory,
            rows.collect(),
            |row| row.1.name,
            |&(image, kernel, detail)| match self.order {
                Order::Input | Order::Name => None,
                Order::Size => kernel.code_size.map(|size| size.get().into()),
                Order::Registers => detail.registers.map(u64::from),
                Order::Spills => detail.spills.map(u64::from),
                Order::ScalarSpills => detail.scalar_spills.map(u64::from),
                Order::Occupancy => occupancy::of(&image.target, kernel, self.launch)
                    .map(|occupancy| u64::from(100 - occupancy.percent())),
                Order::SharedMemory => image.shared_memory(kernel).map(u64::from),
                Order::Scratch => kernel.scratch().map(u64::from),
            },
        )
    }

    pub fn variables<'a>(&self, inventory: &'a Inventory) -> Vec<VariableRow<'a>> {
        let rows = self.filter.images(inventory).flat_map(|image| {
            image
                .contents
                .variables
                .iter()
                .map(move |variable| (image, variable))
        });
        self.sorted(
            inventory,
            rows.collect(),
            |row| row.1.name,
            |row| row.1.size.filter(|_| self.order == Order::Size),
        )
    }

    pub fn name<'a>(&self, inventory: &'a Inventory, name: NameId) -> std::borrow::Cow<'a, str> {
        if self.is_mangled {
            inventory.names.mangled(name)
        } else {
            inventory.names.demangled(name)
        }
    }

    pub fn prepare(&self, inventory: &Inventory, names: impl IntoIterator<Item = NameId>) {
        inventory
            .names
            .prepare(names.into_iter().filter(|_| !self.is_mangled));
    }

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
