//! Gets the bytes of a node again, from its coordinates.

use std::ffi::OsString;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::read::unpack::{Unpacked, Unpacker};
use super::{open_file, standard_input};
use crate::base::bytes::codec::{Codec, Extent};
use crate::base::bytes::mapping::Mapping;
use crate::base::bytes::pool::{BUDGET, Blocking, Pool};
use crate::base::bytes::{Fault, Fields, Parsed};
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
        // In the folder of a container image, each layer is a file.
        let on_disk = lineage.iter().rposition(|node| node.origin.is_some());
        let (file, below) = lineage[on_disk.unwrap_or(0)..]
            .split_first()
            .expect("it is there");
        let path = file.origin.clone().unwrap_or_default().path;
        Self {
            path: standard_input::on_disk(&path).unwrap_or(path).into(),
            steps: below.iter().map(|node| node.extent.clone()).collect(),
        }
    }

    pub fn is_packed(&self) -> bool {
        self.steps.iter().any(|step| step.codec != Codec::Stored)
    }
}

/// Keeps the last route open, so that its neighbours cost no second unpacking.
pub struct Reopener<'a> {
    pool: &'a Pool,
    open: Option<OpenRoute<'a>>,
}

struct OpenRoute<'a> {
    path: OsString,
    file: Mapping,
    /// One for each step.
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    step: Extent,
    /// `None` if the bytes are stored, and so are a part of those of a level above.
    unpacked: Option<Unpacked<'a>>,
    /// Where the bytes are in the nearest buffer.
    range: Range<usize>,
}

impl<'a> Reopener<'a> {
    pub fn new(pool: &'a Pool) -> Self {
        Self { pool, open: None }
    }

    pub fn open(&mut self, route: &Route) -> Parsed<&[u8]> {
        let same_file = self.open.take().filter(|open| open.path == route.path);
        let open = match same_file {
            Some(open) => self.open.insert(open),
            None => self.open.insert(OpenRoute::at_file(&route.path)?),
        };

        let followed = open.follow(&route.steps, self.pool);
        open.file.expect_unchanged()?;
        followed?;

        if let Some(mapping) = open.mapping() {
            mapping.note_read(open.bytes().len());
        }
        Ok(open.bytes())
    }

    /// Fails if the file changed while the bytes that `open` returned were in use.
    pub fn expect_unchanged(&self) -> Parsed<()> {
        match &self.open {
            Some(open) => open.file.expect_unchanged(),
            None => Ok(()),
        }
    }
}

impl<'a> OpenRoute<'a> {
    fn at_file(path: &OsString) -> Parsed<Self> {
        let file = open_file(path.as_ref()).and_then(Mapping::new);
        Ok(Self {
            path: path.clone(),
            file: file.map_err(|error| Fault::unreadable(error.to_string()))?,
            levels: Vec::new(),
        })
    }

    fn follow(&mut self, steps: &[Extent], pool: &'a Pool) -> Parsed<()> {
        let pairs = self.levels.iter().zip(steps);
        let shared = pairs
            .take_while(|(level, step)| level.step == **step)
            .count();

        self.levels.truncate(shared);
        for step in &steps[shared..] {
            let level = self.level_below(step, pool)?;
            self.levels.push(level);
        }
        Ok(())
    }

    fn level_below(&self, step: &Extent, pool: &'a Pool) -> Parsed<Level<'a>> {
        let size = step.range.len();
        let packed = self.bytes().bytes_at(step.range.start, size, "the image")?;
        if step.codec == Codec::Stored {
            let start = self.range().start + step.range.start;
            return Ok(Level {
                step: step.clone(),
                unpacked: None,
                range: start..start + size,
            });
        }

        let unpacker = Unpacker {
            pool,
            blocking: Blocking::GiveUp,
            max_in_memory: BUDGET / 2,
            watch: None,
        };
        // The scan has held these bytes to the limits already.
        let unpacked = unpacker.unpack(packed, step, self.mapping(), &|_| Ok(()))?;
        Ok(Level {
            step: step.clone(),
            range: 0..unpacked.len(),
            unpacked: Some(unpacked),
        })
    }

    /// The bytes of the last level.
    fn bytes(&self) -> &[u8] {
        match self.last_unpacked() {
            Some(unpacked) => &unpacked[self.range()],
            None => &self.file[self.range()],
        }
    }

    /// The mapping that holds those bytes, unless they are in pooled memory.
    fn mapping(&self) -> Option<&Mapping> {
        match self.last_unpacked() {
            Some(unpacked) => unpacked.mapping(),
            None => Some(&self.file),
        }
    }

    fn range(&self) -> Range<usize> {
        match self.levels.last() {
            Some(level) => level.range.clone(),
            None => 0..self.file.len(),
        }
    }

    fn last_unpacked(&self) -> Option<&Unpacked<'a>> {
        let mut levels = self.levels.iter().rev();
        levels.find_map(|level| level.unpacked.as_ref())
    }
}
