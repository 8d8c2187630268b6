//! How the kernels and variables of one target changed.

use foldhash::HashSet;

use super::catalogue::{Catalogue, Symbol, Symbols};
use super::change::Copies;
use super::instances::{self, Lone};
use super::keys::NameKey;
use super::{Kind, Values};
use crate::base::names::outline::split_parameters;
use crate::base::names::{NameId, Names, stable};
use crate::base::target::Target;
use crate::model::occupancy::Launch;
use crate::model::{Argument, signature};

pub struct SymbolChange<'a> {
    pub kind: Kind,
    pub key: NameKey,
    pub name: (&'a Names, NameId),
    pub values: Option<Values>,
    pub is_replaced: bool,
    pub copies: Option<Copies<'a>>,
}

pub struct TargetComparison<'c, 'a> {
    before: &'c Catalogue<'a>,
    after: &'c Catalogue<'a>,
    launch: Launch,
    pub changes: Vec<SymbolChange<'a>>,
    /// Kernels that both builds have, in a form whose code cannot be compared.
    pub uncompared: usize,
}

impl<'c, 'a> TargetComparison<'c, 'a> {
    pub fn of(target: &Target, [before, after]: &'c [Catalogue<'a>; 2], launch: Launch) -> Self {
        let mut comparison = Self {
            before,
            after,
            launch,
            changes: Vec::new(),
            uncompared: 0,
        };

        let old = before.symbols(target);
        let new = after.symbols(target);
        for (key, was) in &old {
            if let Some(is) = new.get(key) {
                comparison.compare_copies(was, is);
                comparison.compare_arguments(was, is);
                comparison.compare_code(was, is);
            }
        }
        comparison.compare_lone(
            only_in(before.names, &old, &new),
            only_in(after.names, &new, &old),
        );
        comparison
    }

    /// A C++ kernel's parameters and template arguments are part of its name, so a loss and a gain
    /// may be one kernel. An instance of a template is lost all the same, since callers name it.
    fn compare_lone(&mut self, lost: Vec<&Symbol<'a>>, gained: Vec<&Symbol<'a>>) {
        let (mut renamed, mut replaced) = (HashSet::default(), HashSet::default());
        if !lost.is_empty() && !gained.is_empty() {
            let old = Lone::all(self.before.names, &lost);
            let new = Lone::all(self.after.names, &gained);
            for (was, is) in instances::pairs(&old, &new) {
                let keys = [was.symbol.key, is.symbol.key];
                if was.function() == is.function() {
                    renamed.extend(keys);
                    let old = parameters(self.before.names, was.symbol);
                    let values = Values::Texts(old, parameters(self.after.names, is.symbol));
                    self.add(Kind::Arguments, is.symbol, Some(values));
                } else {
                    replaced.extend(keys);
                    let (old, new) = instances::differing_arguments(was.function(), is.function());
                    self.add(
                        Kind::TemplateArguments,
                        is.symbol,
                        Some(Values::Texts(old, new)),
                    );
                }
                self.compare_code(was.symbol, is.symbol);
            }
        }

        let old_names = self.before.names;
        for was in lost.into_iter().filter(|was| !renamed.contains(&was.key)) {
            let change = self.add(loss_of(was), was, None);
            change.name.0 = old_names;
            change.is_replaced = replaced.contains(&was.key);
        }
        for is in gained.into_iter().filter(|is| !renamed.contains(&is.key)) {
            let kind = if is.is_kernel() {
                Kind::KernelGained
            } else {
                Kind::VariableGained
            };
            self.add(kind, is, None).is_replaced = replaced.contains(&is.key);
        }
    }

    /// Copies that go on all targets alike are source files that were merged, and no loss.
    fn compare_copies(&mut self, was: &Symbol, is: &Symbol) {
        if is.copies < was.copies && self.after.lacking_copies(is) > self.before.lacking_copies(was)
        {
            let values = Values::Texts(format!("{} copies", was.copies), is.copies.to_string());
            self.add(loss_of(is), is, Some(values));
        }
    }

    fn compare_arguments(&mut self, was: &Symbol, is: &Symbol) {
        let (Some(old), Some(new)) = (was.arguments(), is.arguments()) else {
            return;
        };
        let shape = |argument: &Argument| (argument.size, argument.kind);
        if !old.iter().map(shape).eq(new.iter().map(shape)) {
            self.add(
                Kind::Arguments,
                is,
                Some(Values::Texts(signature(old), signature(new))),
            );
        }
    }

    fn compare_code(&mut self, was: &Symbol<'a>, is: &Symbol<'a>) {
        for (kind, _) in Kind::NAMES {
            if let Some(old) = was.measure(kind, self.launch)
                && let Some(new) = is.measure(kind, self.launch)
                && old != new
            {
                self.add(kind, is, Some(Values::Numbers(old, new)));
            }
        }
        match (was.code(), is.code()) {
            (Some(old), Some(new)) if old == new => {}
            (Some(_), Some(_)) => {
                let copies = was.first_copy().zip(is.first_copy());
                self.add(Kind::Code, is, None).copies = copies.map(Into::into);
            }
            _ => self.uncompared += 1,
        }
    }

    /// Records a change to a symbol of the new build.
    fn add(
        &mut self,
        kind: Kind,
        symbol: &Symbol,
        values: Option<Values>,
    ) -> &mut SymbolChange<'a> {
        self.changes.push(SymbolChange {
            kind,
            key: symbol.key,
            name: (self.after.names, symbol.name),
            values,
            is_replaced: false,
            copies: None,
        });
        self.changes.last_mut().expect("one was just added")
    }
}

fn loss_of(symbol: &Symbol) -> Kind {
    if symbol.is_kernel() {
        Kind::KernelLost
    } else {
        Kind::VariableLost
    }
}

/// A variable that only its own source file can name, such as a tag of Thrust's, is missed by no one.
fn only_in<'s, 'a>(names: &Names, one: &'s Symbols<'a>, other: &Symbols) -> Vec<&'s Symbol<'a>> {
    let lone = one.iter().filter(|(key, _)| !other.contains_key(key));
    lone.map(|(_, symbol)| symbol)
        .filter(|symbol| symbol.is_kernel() || !stable::is_internal(&names.mangled(symbol.name)))
        .collect()
}

fn parameters(names: &Names, symbol: &Symbol) -> String {
    split_parameters(&names.demangled(symbol.name)).1.into()
}
