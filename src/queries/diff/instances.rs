//! Finds the old self of a kernel whose name has changed with its parameters or template arguments.

use foldhash::HashMap;

use super::catalogue::Symbol;
use crate::base::names::outline::{family, is_word_char, split_parameters};
use crate::base::names::{Names, stable};

/// Each lost instance of a template is compared with each gained one, up to this many pairs.
const MAX_PAIRS: usize = 1024;

/// A kernel that only one build has.
pub struct Lone<'s, 'a> {
    pub symbol: &'s Symbol<'a>,
    /// It is demangled, and has no inline namespaces.
    pub name: String,
}

impl<'s, 'a> Lone<'s, 'a> {
    pub fn all(names: &Names, symbols: &[&'s Symbol<'a>]) -> Vec<Self> {
        let kernels = symbols.iter().filter(|symbol| symbol.is_kernel());
        let lone = |&symbol: &&'s Symbol<'a>| Self {
            symbol,
            name: stable::without_inline_namespaces(&names.demangled(symbol.name)),
        };
        kernels.map(lone).collect()
    }

    /// The name without its parameters.
    pub fn function(&self) -> &str {
        split_parameters(&self.name).0
    }
}

type Pair<'l, 's, 'a> = (&'l Lone<'s, 'a>, &'l Lone<'s, 'a>);

/// The pairs that differ in their parameters alone, and then those that are instances of one
/// template and more like each other than like any other.
pub fn pairs<'l, 's, 'a>(
    lost: &'l [Lone<'s, 'a>],
    gained: &'l [Lone<'s, 'a>],
) -> Vec<Pair<'l, 's, 'a>> {
    let mut pairs = Vec::new();
    let mut templates = HashMap::<&str, [Vec<&Lone>; 2]>::default();
    let mut functions = HashMap::<&str, [Vec<&Lone>; 2]>::default();
    for (side, kernels) in [lost, gained].into_iter().enumerate() {
        for kernel in kernels {
            functions.entry(kernel.function()).or_default()[side].push(kernel);
        }
    }

    for (function, [old, new]) in functions {
        if let ([was], [is]) = (&old[..], &new[..]) {
            pairs.push((*was, *is));
        } else if (old.is_empty() || new.is_empty()) && family(function) != function {
            let instances = templates.entry(family(function)).or_default();
            instances[0].extend(old);
            instances[1].extend(new);
        }
    }
    for [old, new] in templates.into_values() {
        if (1..=MAX_PAIRS).contains(&(old.len() * new.len())) {
            pairs.extend(most_alike(&old, &new));
        }
    }
    pairs
}

fn most_alike<'l, 's, 'a>(
    old: &[&'l Lone<'s, 'a>],
    new: &[&'l Lone<'s, 'a>],
) -> Vec<Pair<'l, 's, 'a>> {
    let words = |kernel: &&'l Lone| -> Vec<&'l str> {
        let words = kernel.function().split(|c| !is_word_char(c));
        words.filter(|word| !word.is_empty()).collect()
    };
    let new_words = Vec::from_iter(new.iter().map(words));
    let mut likeness = Vec::new();
    for own in old.iter().map(words) {
        let shared = |other: &Vec<&str>| own.iter().zip(other).filter(|(a, b)| a == b).count();
        likeness.push(Vec::from_iter(new_words.iter().map(shared)));
    }

    let mut pairs = Vec::new();
    for (index, row) in likeness.iter().enumerate() {
        if let Some(best) = sole_best(row.iter().copied())
            && sole_best(likeness.iter().map(|row| row[best])) == Some(index)
        {
            pairs.push((old[index], new[best]));
        }
    }
    pairs
}

/// The index of the highest score, unless several have it.
fn sole_best(scores: impl Iterator<Item = usize> + Clone) -> Option<usize> {
    let highest = scores.clone().max()?;
    let mut best = scores.enumerate().filter(|&(_, score)| score == highest);
    let (index, _) = best.next()?;
    best.next().is_none().then_some(index)
}

/// The template arguments of two instances, without those at each end that they share.
pub fn differing_arguments(old: &str, new: &str) -> (String, String) {
    let [old, new] = [old, new].map(|name| Vec::from_iter(name.split_inclusive(['<', ',', '>'])));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let ends = old.iter().rev().zip(new.iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();

    let text = |parts: &[&str]| {
        let joined = parts[..parts.len() - end].concat();
        let trimmed = joined
            .strip_suffix([',', '>', '<'])
            .unwrap_or(&joined)
            .trim();
        if trimmed.is_empty() { "none" } else { trimmed }.to_owned()
    };
    (text(old), text(new))
}
