//! Symbol names, stored once each.

mod demangle;
mod interner;
pub mod outline;
mod pattern;
pub mod shorten;
pub mod stable;
mod wildcard;

use std::borrow::Cow;
use std::sync::OnceLock;

use rayon::prelude::*;

pub use self::demangle::demangle;
pub use self::interner::Interner;
pub use self::outline::family;
pub use self::pattern::NamePattern;
pub use self::wildcard::Wildcard;

/// The number of a name. It depends on thread timing, so its order must never reach the output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NameId(u32);

impl NameId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
struct Name {
    bytes: Box<[u8]>,
    demangled: OnceLock<Option<Box<str>>>,
}

/// All the names that a scan has found, by their ids.
#[derive(Default)]
pub struct Names(Vec<Name>);

impl Names {
    pub fn bytes(&self, id: NameId) -> &[u8] {
        &self.0[id.index()].bytes
    }

    pub fn mangled(&self, id: NameId) -> Cow<'_, str> {
        let bytes = self.bytes(id);
        // Validating is many times faster than the lossy conversion.
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
    }

    /// The name as its author wrote it, or the mangled name if it cannot be demangled.
    pub fn demangled(&self, id: NameId) -> Cow<'_, str> {
        let cache = &self.0[id.index()].demangled;
        match cache.get_or_init(|| demangle(&self.mangled(id)).map(Into::into)) {
            Some(text) => Cow::Borrowed(text),
            None => self.mangled(id),
        }
    }

    /// Demangles, on all cores, names that are about to be shown.
    pub fn prepare(&self, ids: impl IntoIterator<Item = NameId>) {
        let mut ids: Vec<NameId> = ids.into_iter().collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_par_iter().for_each(|id| drop(self.demangled(id)));
    }

    /// Gives a name other spellings, as a bug report does to hide it.
    pub fn replace(&mut self, id: NameId, mangled: String, demangled: String) {
        self.0[id.index()] = Name {
            bytes: mangled.into_bytes().into(),
            demangled: OnceLock::from(Some(demangled.into())),
        };
    }

    /// Puts `ids` in an order that is the same on every run, and drops repeats.
    pub fn sort(&self, ids: &mut Vec<NameId>) {
        ids.sort_unstable();
        ids.dedup();
        ids.par_sort_unstable_by_key(|&id| self.bytes(id));
    }

    pub fn ids(&self) -> impl Iterator<Item = NameId> + use<> {
        (0..self.0.len() as u32).map(NameId)
    }
}
