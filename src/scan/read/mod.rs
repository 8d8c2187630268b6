//! Goes down through the containers of one input to its images.

mod limits;
pub mod unpack;

use std::io::Read;

use rayon::prelude::*;

pub use self::limits::Limits;
use self::limits::Meter;
use self::unpack::Unpacker;
use super::discover::Input;
use super::{Options, Progress, open_file};
use crate::bytes::codec::Codec;
use crate::bytes::mapping::{HUGE_PAGE, Mapping};
use crate::bytes::pool::{BUDGET, Blocking, Pool};
use crate::bytes::{Fault, Parsed};
use crate::container::{self, Child, Children, Grouping, Role};
use crate::host::{self, Recovered};
use crate::image::{self, Sink};
use crate::model::{Contents, Needs, Origin};
use crate::names::Interner;
use crate::side::{self, Manifest, SideFile};
use crate::target::Target;

const HEAD_SIZE: usize = 4096;
/// A larger file of a package goes to a temporary file, where several threads can share it.
const LARGEST_POOLED_FILE: usize = 16 << 20;

/// A node with all that is below it. Nodes with nothing to tell are dropped.
#[derive(Default)]
pub struct Found {
    pub child: Child,
    pub origin: Option<Origin>,
    pub format: &'static str,
    pub size: usize,
    pub grouping: Grouping,
    pub image: Option<Box<Contents>>,
    pub host: Option<Box<Recovered>>,
    pub manifest: Option<Manifest>,
    pub faults: Vec<Fault>,
    pub children: Vec<Found>,
    /// Every path in a package, with or without device code, but for those of empty files.
    pub listing: Vec<String>,
}

impl Found {
    fn is_relevant(&self) -> bool {
        self.image.is_some()
            || self.manifest.is_some()
            || !self.faults.is_empty()
            || !self.children.is_empty()
    }
}

pub struct Reader<'a> {
    pub options: &'a Options,
    pub names: &'a Interner,
    pub pool: &'a Pool,
    pub progress: &'a dyn Progress,
}

/// Where in an input the scan is.
#[derive(Clone, Copy)]
struct Position<'a> {
    meter: &'a Meter,
    key_prefixes: &'a [String],
    mapping: Option<&'a Mapping>,
    /// A thread that holds pooled memory works alone: waiting for others could deadlock the pool.
    holds_loan: bool,
    depth: usize,
    /// This node's part of the input's size, for the progress bar.
    share: f64,
}

fn side_file(label: &str, head: &[u8]) -> Option<&'static SideFile> {
    let name = label.rsplit('/').next().unwrap_or(label);
    side::ALL
        .iter()
        .find(|side| (side.claims)(name, &head[..head.len().min(HEAD_SIZE)]))
}

fn is_worth_reading(label: &str, head: &[u8]) -> bool {
    container::ALL
        .iter()
        .any(|container| (container.sniff)(head))
        || image::ALL.iter().any(|format| (format.sniff)(head))
        || side_file(label, head).is_some()
}

impl Reader<'_> {
    pub fn read_input(&self, input: Input) -> Option<Found> {
        let label = input.origin.path.to_string_lossy().into_owned();
        let open = || -> std::io::Result<Option<Mapping>> {
            let file = open_file(&input.origin.path)?;
            let mut head = Vec::with_capacity(HEAD_SIZE);
            (&file).take(HEAD_SIZE as u64).read_to_end(&mut head)?;
            is_worth_reading(&label, &head)
                .then(|| Mapping::new(&file))
                .transpose()
        };
        let found = match input
            .error
            .map_or_else(|| open().map_err(|error| error.to_string()), Err)
        {
            Ok(Some(mapping)) => {
                self.read_bytes(label, &mapping, Some(&mapping), &input.key_prefixes)?
            }
            Ok(None) => {
                self.progress.advance(input.size);
                return None;
            }
            Err(cause) => Found {
                child: Child::new(Role::File, label, 0..0),
                faults: vec![Fault::unreadable(cause)],
                ..Found::default()
            },
        };
        Some(Found {
            origin: Some(input.origin),
            ..found
        })
    }

    pub fn read_bytes(
        &self,
        label: String,
        data: &[u8],
        mapping: Option<&Mapping>,
        key_prefixes: &[String],
    ) -> Option<Found> {
        let meter = Meter::new(self.options.limits, data.len());
        let position = Position {
            meter: &meter,
            key_prefixes,
            mapping,
            holds_loan: false,
            depth: 0,
            share: data.len() as f64,
        };
        let found = self.visit(data, Child::new(Role::File, label, 0..data.len()), position)?;
        // How far the threads got before a refusal is chance, so none of it is kept.
        Some(match meter.refusal() {
            Some(refusal) => Found {
                child: found.child,
                faults: vec![refusal.clone()],
                ..Found::default()
            },
            None => found,
        })
    }

    fn visit(&self, parent: &[u8], mut child: Child, position: Position) -> Option<Found> {
        let packed = &parent[child.extent.range.clone()];
        let fault = child.fault.take();
        let mut found = Found {
            size: packed.len(),
            manifest: child.key.take().map(Manifest::KpackEntry),
            child,
            ..Found::default()
        };
        let opened = match fault {
            Some(fault) => Err(fault),
            None if found.child.role == Role::Opaque => Ok(()),
            None => self.open(packed, &mut found, position),
        };
        found.faults.extend(opened.err());
        found.faults.dedup();
        // A labelled entry is an image even if it was not read, since a runtime would pick it.
        if found.child.target.is_some() && found.image.is_none() && found.children.is_empty() {
            if found.faults.is_empty()
                && found.child.role != Role::Opaque
                && !matches!(found.child.target, Some(Target::Other(_)))
            {
                found
                    .faults
                    .push(Fault::unsupported("an entry in an unknown format"));
            }
            found.image = Some(Box::default());
        }
        position
            .mapping
            .inspect(|mapping| mapping.note_read(packed.len()));
        found.is_relevant().then_some(found)
    }

    fn open(&self, packed: &[u8], found: &mut Found, position: Position) -> Parsed<()> {
        position.meter.reach_depth(position.depth)?;
        let Child {
            label,
            role,
            extent,
            ..
        } = &found.child;
        if extent.codec == Codec::Stored {
            return self.read(packed, found, position);
        }
        let may_be_anything = matches!(role, Role::File | Role::Member);
        if may_be_anything && !is_worth_reading(label, &extent.codec.head(packed, HEAD_SIZE)?) {
            self.progress.advance(position.share as u64);
            return Ok(());
        }
        let unpacker = Unpacker {
            patience: if position.holds_loan {
                Blocking::GiveUp
            } else {
                Blocking::Wait
            },
            most_in_memory: if may_be_anything {
                LARGEST_POOLED_FILE
            } else {
                BUDGET
            },
            admit: &|bytes| position.meter.add_bytes(bytes),
            source: position.mapping,
        };
        let unpacked = unpacker.unpack(self.pool, packed, extent)?;
        let holds_loan = position.holds_loan || unpacked.mapping().is_none();
        self.read(
            &unpacked,
            found,
            Position {
                mapping: unpacked.mapping(),
                holds_loan,
                ..position
            },
        )
    }

    fn read(&self, data: &[u8], found: &mut Found, position: Position) -> Parsed<()> {
        found.size = data.len();
        if let Some(format) = image::ALL.iter().find(|format| (format.sniff)(data)) {
            found.format = format.name;
            let mut sink = Sink::new(
                self.names,
                self.needs(found.child.target.as_ref()),
                data.len(),
            );
            match (format.read)(data, &mut sink) {
                Ok(()) => {
                    found.image = sink
                        .contents
                        .target
                        .is_some()
                        .then(|| Box::new(sink.contents))
                }
                Err(fault) => found.faults.push(fault),
            }
        }
        let admit = |size: usize| {
            position
                .mapping
                .inspect(|mapping| mapping.note_read(size.min(HUGE_PAGE)));
            position.meter.add_entry()
        };
        let mut children = Children::new(&admit);
        for container in container::ALL
            .iter()
            .filter(|container| (container.sniff)(data))
        {
            found.format = if found.format.is_empty() {
                container.name
            } else {
                found.format
            };
            found
                .faults
                .extend((container.children)(data, &mut children).err());
        }
        self.read_children(data, children, found, position)?;
        match (found.format, found.child.role) {
            ("", Role::File | Role::Member) => {
                if let Some(side) = side_file(&found.child.label, data) {
                    found.format = side.name;
                    found.manifest = (side.read)(data, self.names)?;
                }
                Ok(())
            }
            ("", Role::Section) => Err(Fault::malformed(
                "the section does not start with device code",
            )),
            ("", _) if found.child.target.is_none() => {
                Err(Fault::unsupported("device code in an unknown format"))
            }
            _ => Ok(()),
        }
    }

    fn read_children(
        &self,
        data: &[u8],
        children: Children,
        found: &mut Found,
        position: Position,
    ) -> Parsed<()> {
        let Children {
            mut list,
            grouping,
            has_host_code,
            links,
            ..
        } = children;
        found.grouping = grouping;
        found.listing = list
            .iter()
            .filter(|child| {
                child.role == Role::File
                    && child.extent.unpacked.unwrap_or(child.extent.range.len()) > 0
            })
            .map(|child| child.label.clone())
            .chain(links)
            .collect();
        let is_wanted = |key: &String| {
            position.key_prefixes.is_empty()
                || position
                    .key_prefixes
                    .iter()
                    .any(|prefix| key.starts_with(prefix))
        };
        list.retain(|child| child.key.as_ref().is_none_or(is_wanted));
        // Entries that share a payload make it count once for each.
        let total = list
            .iter()
            .map(|child| child.extent.range.len())
            .fold(0, usize::saturating_add);
        position.meter.add_bytes(total.saturating_sub(data.len()))?;
        if total == 0 {
            self.progress.advance(position.share as u64);
        }
        let visit = |child: Child| {
            let share = position.share * child.extent.range.len() as f64 / total.max(1) as f64;
            self.visit(
                data,
                child,
                Position {
                    depth: position.depth + 1,
                    share,
                    ..position
                },
            )
        };
        let host = || {
            (has_host_code && self.options.needs.checks)
                .then(|| Box::new(host::read(data, position.mapping, self.names)))
        };
        (found.host, found.children) = if position.holds_loan || list.len() < 2 && !has_host_code {
            (host(), list.into_iter().filter_map(visit).collect())
        } else {
            rayon::join(host, || {
                list.into_par_iter()
                    .with_max_len(1)
                    .filter_map(visit)
                    .collect()
            })
        };
        Ok(())
    }

    fn needs(&self, label: Option<&Target>) -> Needs {
        let Options {
            needs,
            detailed_targets,
            ..
        } = self.options;
        let is_shown = |target: &Target| {
            detailed_targets.is_empty()
                || detailed_targets
                    .iter()
                    .any(|filter| target.is_selected_by(filter))
        };
        Needs {
            details: needs.details && label.is_none_or(is_shown),
            ..*needs
        }
    }
}
