//! What an entry point reaches: the functions that it calls, and the variables that they use.

use foldhash::HashSet;
use spirv::Capability;

use super::module::{Id, Module, Variable};
use crate::base::bytes::{Allowance, Parsed};

/// The functions and the values outside them that some code refers to, directly or not.
pub struct Reach<'a> {
    module: &'a Module,
    ids: HashSet<Id>,
}

impl<'a> Reach<'a> {
    /// What these functions reach.
    pub fn of(
        module: &'a Module,
        functions: impl IntoIterator<Item = Id>,
        allowance: &mut Allowance,
    ) -> Parsed<Self> {
        let mut ids = HashSet::default();
        let mut waiting = Vec::from_iter(functions);
        while let Some(id) = waiting.pop() {
            if ids.insert(id)
                && let Some(referred) = module.references.get(&id)
            {
                allowance.spend(referred.len())?;
                waiting.extend(referred);
            }
        }
        Ok(Self { module, ids })
    }

    /// What a driver keeps of the module. With function pointers, or in a library, any function
    /// may run.
    pub fn of_module(module: &'a Module, allowance: &mut Allowance) -> Parsed<Self> {
        let entry_points = module.entry_points.iter();
        let mut roots: Vec<Id> = entry_points.map(|entry| entry.function).collect();
        if roots.is_empty() || module.has_capability(Capability::FunctionPointersINTEL) {
            let functions = module.functions.keys().copied();
            roots.extend(functions.filter(|&id| !module.is_import(id)));
        }
        Self::of(module, roots, allowance)
    }

    pub fn contains(&self, id: Id) -> bool {
        self.ids.contains(&id)
    }

    /// The variables outside functions, in no particular order.
    pub fn variables(&self) -> impl Iterator<Item = &'a Variable> {
        let variables = &self.module.variables;
        self.ids.iter().filter_map(|id| variables.get(id))
    }

    pub fn uses_fp64(&self) -> bool {
        let ids = self.ids.iter();
        let mut functions = ids.filter_map(|id| self.module.functions.get(id));
        functions.any(|function| function.uses_fp64)
    }
}
