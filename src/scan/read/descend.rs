//! The recursion from a node to its children, on all cores.

use std::cell::Cell;
use std::sync::Arc;

use rayon::prelude::*;

use super::ahead::{Follower, ReadAhead};
use super::limits::Meter;
use super::unpack::{Unpacked, Unpacker, Watch, verify_checksum, verify_unread};
use super::{Found, Reader, lost, quick, recognise};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::mapping::{HUGE_PAGE, Mapping};
use crate::base::bytes::pool::{BUDGET, Blocking};
use crate::base::bytes::{Parsed, head_of, trim};
use crate::base::linker::Binary;
use crate::base::target::Target;
use crate::formats::container::{self, Child, Children, Grouping, Role, Tag};
use crate::formats::host::{self, Recovered};
use crate::formats::image::{self, Format, Sink};
use crate::formats::side;
use crate::model::Wanted;

/// A larger file of a package goes to a temporary file, where several threads can share it.
const MAX_POOLED_FILE: usize = 16 << 20;

/// To share out less than this among threads takes longer than to read it.
const MIN_SHARED_BYTES: usize = 64 << 10;

/// The pages of so many headers can wait to be counted until their children are read.
const FEW_CHILDREN: usize = 8;

/// The reading of one input.
pub struct Descent<'a> {
    pub reader: &'a Reader<'a>,
    pub meter: Meter,
    /// Of an archive, only the entries whose key starts with one of these. An empty list means all.
    pub key_prefixes: &'a [String],
    /// The user has named this very file, and so expects code in it.
    pub is_named: bool,
}

/// Where in the input a node is.
#[derive(Clone, Copy)]
struct Position<'a> {
    /// The mapping that holds its bytes, unless they are in pooled memory.
    mapping: Option<&'a Mapping>,
    /// A thread that holds pooled memory works alone: waiting for others could deadlock the pool.
    holds_buffer: bool,
    depth: usize,
    /// Its part of the input's size, for the progress bar.
    share: f64,
    /// Those of its children that were read while it was being unpacked.
    read_ahead: Option<&'a ReadAhead>,
}

impl Position<'_> {
    fn note_read(&self, bytes: usize) {
        if let Some(mapping) = self.mapping {
            mapping.note_read(bytes);
        }
    }

    /// The position of a child that has `size` of the `total` bytes of all children.
    fn below(self, size: usize, total: usize) -> Self {
        Self {
            depth: self.depth + 1,
            share: self.share * size as f64 / total.max(1) as f64,
            read_ahead: None,
            ..self
        }
    }
}

impl Descent<'_> {
    pub fn visit_input(&self, input: Child, data: &Mapping) -> Option<Found> {
        let position = Position {
            mapping: Some(data),
            holds_buffer: false,
            depth: 0,
            share: data.len() as f64,
            read_ahead: None,
        };
        self.visit(data, input, position)
    }

    /// Reads one child of `parent`. `None` if there is nothing to tell about it.
    fn visit(&self, parent: &[u8], child: Child, position: Position) -> Option<Found> {
        let packed = &parent[child.extent.range.clone()];
        let is_member = child.role == Role::File && position.depth > 0;
        if is_member && self.reader.options.exclusions.cover_member(&child.label) {
            self.finish(position);
            return None;
        }
        let mut found = Found::of(child);

        let can_be_opened = found.faults.is_empty()
            && found.child.role != Role::Opaque
            && !found.child.is_left_unread;
        if can_be_opened && let Err(fault) = self.open(packed, &mut found, position) {
            found.add_fault(fault);
        }
        // Children that lie in these very bytes have counted themselves.
        if found.children.is_empty() || found.child.extent.codec != Codec::Stored {
            position.note_read(packed.len());
        }

        // A labelled entry is an image even if it was not read, since a runtime would pick it.
        if found.child.target.is_some() && found.children.is_empty() {
            found.image.get_or_insert_default().is_left_unread = found.child.is_left_unread;
        }
        if found.child.is_data {
            found.forget_what_did_not_parse();
        }
        found.is_worth_keeping().then_some(found)
    }

    /// Unpacks the node's bytes, if they are packed and worth it, and reads them.
    fn open(&self, packed: &[u8], found: &mut Found, position: Position) -> Parsed<()> {
        self.meter.reach_depth(position.depth)?;
        let child = &found.child;
        let is_shipped = matches!(child.tag, Tag::Shipped);
        if child.extent.codec == Codec::Stored {
            if child.extent.crc32.is_some()
                && (is_shipped || recognise::is_worth_reading(&child.label, head_of(packed)))
            {
                verify_checksum(packed, &child.extent, position.mapping)?;
            }
            return self.read(packed, found, position);
        }

        let mut read_ahead = None;
        if child.role.may_hold_anything() {
            let head = child.extent.head(packed)?;
            if !recognise::is_worth_reading(&child.label, &head) {
                self.finish(position);
                if is_shipped {
                    let admit = |bytes| self.meter.add_bytes(bytes);
                    verify_unread(packed, &child.extent, position.mapping, &admit)?;
                }
                return Ok(());
            }
            read_ahead = ReadAhead::of(&head);
        }

        let unpacked = match &read_ahead {
            Some(results) if !position.holds_buffer => {
                self.unpack_and_read_ahead(packed, child, position, results)?
            }
            _ => self.unpack(packed, child, position, None)?,
        };

        let inside = Position {
            mapping: unpacked.mapping(),
            holds_buffer: position.holds_buffer || unpacked.mapping().is_none(),
            read_ahead: read_ahead.as_ref(),
            ..position
        };
        self.read(&unpacked, found, inside)
    }

    fn unpack(
        &self,
        packed: &[u8],
        child: &Child,
        position: Position,
        watch: Option<Watch>,
    ) -> Parsed<Unpacked<'_>> {
        let unpacker = Unpacker {
            pool: self.reader.pool,
            blocking: if position.holds_buffer {
                Blocking::GiveUp
            } else {
                Blocking::Wait
            },
            max_in_memory: if child.role.may_hold_anything() {
                MAX_POOLED_FILE
            } else {
                BUDGET
            },
            watch,
        };
        let admit = |bytes| self.meter.add_bytes(bytes);
        unpacker.unpack(packed, &child.extent, position.mapping, &admit)
    }

    /// Unpacks an archive, while other threads read the members that have come out.
    fn unpack_and_read_ahead(
        &self,
        packed: &[u8],
        child: &Child,
        position: Position,
        results: &ReadAhead,
    ) -> Parsed<Unpacked<'_>> {
        let visit = |archive: &Mapping, member: Child| {
            let below = Position {
                mapping: Some(archive),
                ..position.below(0, 0)
            };
            self.visit(archive, member, below)
        };

        let mut follower = Follower::new(results, &visit);
        rayon::in_place_scope(|scope| {
            let watch: Watch = &mut |file, size| follower.notice(file, size, scope);
            self.unpack(packed, child, position, Some(watch))
        })
    }

    /// Reads the node's unpacked bytes. A zebin is both an image and a container.
    fn read(&self, data: &[u8], found: &mut Found, position: Position) -> Parsed<()> {
        found.size = data.len();
        if let Some(lister) = found.child.lister.take() {
            return self.read_container(&lister, data, found, position);
        }

        let format = image::recognise(data);
        if let Some(format) = format {
            found.format = format.name;
            if let Err(fault) = self.read_image(format, data, found) {
                found.add_fault(fault);
            }
        }

        if let Some(container) = container::recognise(data) {
            found.format = format.map_or(container.name, |format| format.name);
            self.read_container(&container.children, data, found, position)?;
            self.read_file(data, found, position);
        } else {
            self.finish(position);
        }

        if found.format.is_empty() {
            return self.read_other(data, found);
        }
        let is_accounted_for =
            found.image.is_some() || !found.children.is_empty() || !found.faults.is_empty();
        if found.child.target.is_some() && !is_accounted_for {
            return recognise::judge_unrecognised(&found.child);
        }
        Ok(())
    }

    /// Reads what a container says as a whole file, once its children are known.
    fn read_file(&self, data: &[u8], found: &mut Found, position: Position) {
        found.binary = Binary::parse(data).map(Arc::new);
        if let Some(binary) = &found.binary {
            found.manifest = side::of_host(data, binary).map(Box::new);
        }
        if found.child.role == Role::File && !(self.is_named && position.depth == 0) {
            lost::excuse_test_data(found, data);
        }
    }

    fn read_image(&self, format: &Format, data: &[u8], found: &mut Found) -> Parsed<()> {
        let wanted = self.wanted(found.child.target.as_ref());
        let mut sink = Sink::new(self.reader.names, wanted, data.len());
        (format.read)(data, &mut sink)?;

        if sink.contents.target.is_some() {
            found.image = Some(Box::new(sink.finish()));
        }
        Ok(())
    }

    /// What to read of an image that its container labels with `label`.
    fn wanted(&self, label: Option<&Target>) -> Wanted {
        let options = self.reader.options;
        let mut wanted = options.wanted;
        if let Some(target) = label
            && !options.detailed_targets.is_empty()
        {
            let mut filters = options.detailed_targets.iter();
            wanted.details &= filters.any(|filter| target.is_selected_by(filter));
        }
        wanted
    }

    /// Reads bytes that are neither an image nor a container.
    fn read_other(&self, data: &[u8], found: &mut Found) -> Parsed<()> {
        if found.child.role == Role::File
            && let Some(fault) = lost::fault(&found.child.label, data)
        {
            return Err(fault);
        }
        if found.child.role.may_hold_anything()
            && let Some(side) = recognise::side_file(&found.child.label, data)
        {
            found.format = side.name;
            found.manifest = (side.read)(data, self.reader.names)?.map(Box::new);
            return Ok(());
        }
        recognise::judge_unrecognised(&found.child)
    }

    fn read_container(
        &self,
        list_children: &dyn Fn(&[u8], &mut Children) -> Parsed<()>,
        data: &[u8],
        found: &mut Found,
        position: Position,
    ) -> Parsed<()> {
        // Listing a child reads its header, which makes the pages around that resident.
        let listed = Cell::new(0);
        let admit = |size: usize| {
            listed.set(listed.get() + 1);
            if listed.get() > FEW_CHILDREN {
                position.note_read(size.min(HUGE_PAGE));
            }
            self.meter.add_entry()
        };
        let mut children = Children::new(&admit);
        if let Err(fault) = list_children(data, &mut children) {
            found.add_fault(fault);
        }
        found.grouping = children.grouping;
        found.listing = children.listing().into();

        children.keep_keys(self.key_prefixes);
        let mut list = children.list;
        if found.grouping == Grouping::Bundle {
            quick::leave_unread(&mut list, &self.reader.options.only_for);
        }
        self.read_children(data, list, children.has_host_code, found, position)?;
        if found.grouping == Grouping::Bundle {
            self.read_left_entries(data, &mut found.children, position);
        }
        Ok(())
    }

    fn read_left_entries(&self, data: &[u8], entries: &mut [Found], position: Position) {
        loop {
            let needed = quick::still_needed(entries, &self.reader.options.only_for);
            if needed.is_empty() {
                return;
            }
            for index in needed {
                let mut child = std::mem::take(&mut entries[index].child);
                child.is_left_unread = false;
                let found = self.visit(data, child, position.below(0, 0));
                entries[index] = found.unwrap_or_default();
            }
        }
    }

    fn read_children(
        &self,
        data: &[u8],
        list: Vec<Child>,
        has_host_code: bool,
        found: &mut Found,
        position: Position,
    ) -> Parsed<()> {
        // Entries that share a payload make it count once for each.
        let sizes = list.iter().map(|child| child.extent.range.len());
        let total = sizes.fold(0, usize::saturating_add);
        self.meter.add_bytes(total.saturating_sub(data.len()))?;
        if total == 0 {
            self.finish(position);
        }

        let visit = |child: Child| {
            let below = position.below(child.extent.range.len(), total);
            if let Some(found) = position.read_ahead.and_then(|members| members.take(&child)) {
                self.finish(below);
                return found;
            }
            self.visit(data, child, below)
        };
        let read_host = || has_host_code.then(|| self.read_host(data, position))?;

        let jobs = list.len() + usize::from(has_host_code);
        if position.holds_buffer || jobs < 2 || data.len() < MIN_SHARED_BYTES {
            found.host = read_host();
            found.children = list.into_iter().filter_map(visit).collect();
        } else {
            let visits = list.into_par_iter().with_max_len(1).filter_map(visit);
            (found.host, found.children) = rayon::join(read_host, || visits.collect());
        }
        trim(&mut found.children);

        if let Some(fault) = found.host.as_ref().and_then(|host| host.fault()) {
            found.add_fault(fault);
        }
        Ok(())
    }

    /// Only rules look at host code.
    fn read_host(&self, data: &[u8], position: Position) -> Option<Box<Recovered>> {
        let is_needed = self.reader.options.wanted.checks;
        is_needed.then(|| Box::new(host::read(data, position.mapping, self.reader.names)))
    }

    /// Counts a node that has no children to read as done.
    fn finish(&self, position: Position) {
        self.reader.progress.advance(position.share as u64);
    }
}
