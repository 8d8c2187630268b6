//! How the kernels and variables of one target changed.

use foldhash::HashMap;

use super::catalogue::{Catalogue, Symbol, Symbols};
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
        comparison.compare_lone(only_in(&old, &new), only_in(&new, &old));
        comparison
    }

    /// A C++ kernel's parameters are part of its name, so a loss and a gain may be one kernel.
    fn compare_lone(&mut self, mut lost: Vec<&Symbol>, mut gained: Vec<&Symbol>) {
        if !lost.is_empty() && !gained.is_empty() {
            let mut old = by_function(self.before.names, &lost);
            let mut new = by_function(self.after.names, &gained);
            old.retain(|function, _| new.contains_key(function));
            new.retain(|function, _| old.contains_key(function));
            for (function, was) in &old {
                let is = new[function];
                let old_parameters = parameters(self.before.names, was);
                let values = Values::Texts(old_parameters, parameters(self.after.names, is));
                self.add(Kind::Arguments, is, Some(values));
                self.compare_code(was, is);
            }
            lost = without(lost, &old);
            gained = without(gained, &new);
        }

        for was in lost {
            let name = (self.before.names, was.name);
            self.changes.push(SymbolChange {
                kind: loss_of(was),
                key: was.key,
                name,
                values: None,
            });
        }
        for is in gained {
            let kind = if is.is_kernel() {
                Kind::KernelGained
            } else {
                Kind::VariableGained
            };
            self.add(kind, is, None);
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

    fn compare_code(&mut self, was: &Symbol, is: &Symbol) {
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
            (Some(_), Some(_)) => self.add(Kind::Code, is, None),
            _ => self.uncompared += 1,
        }
    }

    /// Records a change to a symbol of the new build.
    fn add(&mut self, kind: Kind, symbol: &Symbol, values: Option<Values>) {
        let name = (self.after.names, symbol.name);
        self.changes.push(SymbolChange {
            kind,
            key: symbol.key,
            name,
            values,
        });
    }
}

fn loss_of(symbol: &Symbol) -> Kind {
    if symbol.is_kernel() {
        Kind::KernelLost
    } else {
        Kind::VariableLost
    }
}

fn only_in<'s, 'a>(one: &'s Symbols<'a>, other: &Symbols) -> Vec<&'s Symbol<'a>> {
    let lone = one.iter().filter(|(key, _)| !other.contains_key(key));
    lone.map(|(_, symbol)| symbol).collect()
}

type ByFunction<'s, 'a> = HashMap<String, &'s Symbol<'a>>;

/// Kernels by their name without its parameters. Overloads are left out, since none is the one.
fn by_function<'s, 'a>(names: &Names, symbols: &[&'s Symbol<'a>]) -> ByFunction<'s, 'a> {
    let mut overloads = HashMap::<String, Vec<&Symbol>>::default();
    for &symbol in symbols.iter().filter(|symbol| symbol.is_kernel()) {
        let name = stable::without_inline_namespaces(&names.demangled(symbol.name));
        let function = split_parameters(&name).0.to_string();
        overloads.entry(function).or_default().push(symbol);
    }
    let sole = overloads
        .into_iter()
        .filter(|(_, symbols)| symbols.len() == 1);
    sole.map(|(function, symbols)| (function, symbols[0]))
        .collect()
}

fn without<'s, 'a>(mut symbols: Vec<&'s Symbol<'a>>, paired: &ByFunction) -> Vec<&'s Symbol<'a>> {
    let paired = foldhash::HashSet::from_iter(paired.values().map(|symbol| symbol.name));
    symbols.retain(|symbol| !paired.contains(&symbol.name));
    symbols
}

fn parameters(names: &Names, symbol: &Symbol) -> String {
    split_parameters(&names.demangled(symbol.name)).1.into()
}
