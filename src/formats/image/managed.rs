//! HIP gives a managed variable two symbols: the pointer `x` and the storage `x.managed`.

use foldhash::HashMap;

use super::Sink;
use crate::base::bytes::Parsed;
use crate::base::names::NameId;
use crate::model::VariableKind;

/// The size of the storage of each managed variable, by the name of its pointer.
#[derive(Default)]
pub struct ManagedStorage(HashMap<NameId, Option<u64>>);

/// The name of the pointer, if `symbol` is the storage of a managed variable.
pub fn pointer_name(symbol: &[u8]) -> Option<&[u8]> {
    symbol.strip_suffix(b".managed")
}

impl ManagedStorage {
    pub fn add(&mut self, pointer: &[u8], size: Option<u64>, sink: &mut Sink) -> Parsed<()> {
        self.0.insert(sink.intern(pointer)?, size);
        Ok(())
    }

    /// Makes each pointer that `sink` holds stand for the whole variable.
    pub fn fold_into(self, sink: &mut Sink) {
        for variable in &mut sink.contents.variables {
            if let Some(&size) = self.0.get(&variable.name) {
                variable.size = size;
                variable.kind = VariableKind::Managed;
            }
        }
    }
}
