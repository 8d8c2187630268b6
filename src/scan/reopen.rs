//! Gets the bytes of a node again, from its coordinates.

use std::ffi::OsString;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::open_file;
use super::read::unpack::{Unpacked, Unpacker};
use crate::bytes::codec::{Codec, Extent};
use crate::bytes::mapping::Mapping;
use crate::bytes::pool::{BUDGET, Blocking, Pool};
use crate::bytes::{Fault, Fields, Parsed};
use crate::model::{Inventory, NodeId};

/// The way from a file on disk down to a node.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Route {
    path: OsString,
    steps: Vec<Extent>,
}

impl Route {
    pub fn to(inventory: &Inventory, node: NodeId) -> Self {
        let lineage = inventory.lineage(node);
        Self {
            path: lineage[0].origin.clone().unwrap_or_default().path.into(),
            steps: lineage[1..]
                .iter()
                .map(|step| step.extent.clone())
                .collect(),
        }
    }

    pub fn is_packed(&self) -> bool {
        self.steps.iter().any(|step| step.codec != Codec::Stored)
    }
}

/// Keeps the last route open, so that its neighbours cost no second unpacking.
pub struct Reopener<'a> {
    pool: &'a Pool,
    path: OsString,
    /// The file, and then one level for each step.
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    step: Extent,
    /// `None` if the bytes are in the buffer of a level above.
    buffer: Option<Unpacked<'a>>,
    range: Range<usize>,
}

impl<'a> Reopener<'a> {
    pub fn new(pool: &'a Pool) -> Self {
        Self {
            pool,
            path: OsString::new(),
            levels: Vec::new(),
        }
    }

    pub fn open(&mut self, route: &Route) -> Parsed<&[u8]> {
        if self.levels.is_empty() || self.path != route.path {
            self.levels.clear();
            let mapping = open_file(route.path.as_ref()).and_then(|file| Mapping::new(&file));
            self.push(
                Extent::default(),
                Unpacked::Spilled(mapping.map_err(|error| Fault::unreadable(error.to_string()))?),
            );
            self.path = route.path.clone();
        }
        let shared = self.levels[1..]
            .iter()
            .zip(&route.steps)
            .take_while(|(level, step)| level.step == **step)
            .count();
        self.levels.truncate(shared + 1);
        for step in &route.steps[shared..] {
            let packed = self.bytes().bytes_at(step.range.start, step.range.len())?;
            if step.codec == Codec::Stored {
                let start = self.levels[self.levels.len() - 1].range.start + step.range.start;
                self.levels.push(Level {
                    step: step.clone(),
                    buffer: None,
                    range: start..start + step.range.len(),
                });
            } else {
                let unpacker = Unpacker {
                    patience: Blocking::GiveUp,
                    most_in_memory: BUDGET / 2,
                    admit: &|_| Ok(()),
                    source: self.mapping(),
                };
                let unpacked = unpacker.unpack(self.pool, packed, step)?;
                self.push(step.clone(), unpacked);
            }
        }
        self.mapping()
            .inspect(|mapping| mapping.note_read(self.bytes().len()));
        Ok(self.bytes())
    }

    fn push(&mut self, step: Extent, buffer: Unpacked<'a>) {
        self.levels.push(Level {
            step,
            range: 0..buffer.len(),
            buffer: Some(buffer),
        });
    }

    fn buffer(&self) -> Option<&Unpacked<'a>> {
        self.levels
            .iter()
            .rev()
            .find_map(|level| level.buffer.as_ref())
    }

    fn mapping(&self) -> Option<&Mapping> {
        self.buffer()?.mapping()
    }

    fn bytes(&self) -> &[u8] {
        self.buffer()
            .zip(self.levels.last())
            .map_or(&[], |(buffer, level)| &buffer[level.range.clone()])
    }
}
