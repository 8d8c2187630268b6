//! What a container says about the things in it.

use std::ops::Range;
use std::sync::Arc;

use super::{Entry, EntryKind};
use crate::base::bytes::codec::{Codec, Extent};
use crate::base::bytes::{Fault, Parsed};
use crate::base::facts::Feature;
use crate::base::target::{Target, intel};
use crate::base::variables::Variables;
use crate::base::wording::size;
use crate::model::{DeclaredNeeds, OpenMp};

/// This is four times what Linux allows.
const MAX_PATH_LENGTH: usize = 16 << 10;

/// What a container lists, and what it says about the list as a whole.
pub struct Children<'a> {
    pub list: Vec<Child>,
    pub grouping: Grouping,
    /// Host code in these bytes registers the children with a runtime.
    pub has_host_code: bool,
    /// Paths that exist in a package without being files of their own.
    pub(super) links: Vec<Entry>,
    /// It is told of each child's size. An error ends the listing.
    admit: &'a dyn Fn(usize) -> Parsed<()>,
}

/// How the images below a container relate to one another.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Grouping {
    #[default]
    Independent,
    /// One of them is picked by a runtime that is given these very bytes.
    Bundle,
    /// One of them is picked by a linker or a library.
    Alternatives,
}

/// A stretch of bytes in a container.
#[derive(Default)]
pub struct Child {
    pub label: String,
    pub role: Role,
    pub extent: Extent,
    /// What the container says that it was built for.
    pub target: Option<Target>,
    pub tag: Tag,
    /// A linker will see it before any runtime does.
    pub awaits_link: bool,
    /// A search of plain data found it, so it may turn out to be no code.
    pub is_data: bool,
    /// What a runtime must know in order to unpack it.
    pub feature: Option<Feature>,
    /// Why it cannot be read, if the container knows already.
    pub fault: Option<Box<Fault>>,
    /// How to list its own children, if its unpacked bytes have no header to tell by.
    pub lister: Option<Lister>,
    /// A quick scan lists it without opening it.
    pub is_left_unread: bool,
}

/// What only one kind of container says of a child. The recursion passes it on unread.
#[derive(Default)]
pub enum Tag {
    #[default]
    None,
    /// In ocloc's archives, the GPU for which the driver opens this member.
    ForGpu(intel::Isa),
    /// In a SYCL library, what it needs of a GPU.
    Declares(Box<DeclaredNeeds>),
    /// The name by which a library asks an archive for it.
    Key(String),
    /// It is a layer of a container image, and its siblings are the other layers. The image
    /// starts its programs with these variables.
    Layer(Arc<Variables>),
    /// It is, or holds, the linked code that a host file registers with OpenMP's runtime.
    OpenMp(OpenMp),
    /// Its archive ships code, so it is held against its checksum whatever it seems to be.
    Shipped,
}

/// Lists the children in some bytes, as [`super::Container::children`] does.
pub type Lister = Box<dyn Fn(&[u8], &mut Children) -> Parsed<()> + Send + Sync>;

/// What a child is to its container.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Role {
    /// A file of a package, labelled with its path.
    #[default]
    File,
    /// A part of a file.
    Member,
    /// A host file's section for device code.
    Section,
    /// Device code.
    Payload,
    /// Device code in a closed format, to be listed and not opened.
    Opaque,
}

impl Tag {
    pub fn is_layer(&self) -> bool {
        matches!(self, Self::Layer(_))
    }
}

impl Role {
    /// Whether it is no fault if the child holds something other than device code.
    pub fn may_hold_anything(self) -> bool {
        matches!(self, Self::File | Self::Member)
    }
}

impl Child {
    pub fn new(role: Role, label: impl Into<String>, range: Range<usize>) -> Self {
        Self {
            role,
            label: label.into(),
            extent: Extent {
                range,
                ..Extent::default()
            },
            ..Self::default()
        }
    }

    /// A child that a table points at. If `range` is an error, only this child is lost.
    pub(super) fn listed(
        role: Role,
        label: impl Into<String>,
        range: Parsed<Range<usize>>,
    ) -> Self {
        match range {
            Ok(range) => Self::new(role, label, range),
            Err(fault) => Self::new(role, label, 0..0).with_fault(fault),
        }
    }

    /// Device code that a table lists for `target`.
    pub(super) fn entry(target: Target, range: Parsed<Range<usize>>) -> Self {
        let mut child = Self::listed(Role::Payload, target.to_string(), range);
        child.target = Some(target);
        child
    }

    pub(super) fn packed(mut self, codec: Codec, unpacked: Option<usize>) -> Self {
        self.extent.codec = codec;
        self.extent.unpacked = unpacked;
        self
    }

    pub(super) fn awaiting_link(mut self) -> Self {
        self.awaits_link = true;
        self
    }

    pub(super) fn with_fault(mut self, fault: Fault) -> Self {
        self.fault = Some(fault.into());
        self
    }
}

impl<'a> Children<'a> {
    pub fn new(admit: &'a dyn Fn(usize) -> Parsed<()>) -> Self {
        Self {
            list: Vec::new(),
            grouping: Grouping::Independent,
            has_host_code: false,
            links: Vec::new(),
            admit,
        }
    }

    pub(super) fn add(&mut self, child: Child) -> Parsed<()> {
        expect_possible_path(&child.label)?;
        (self.admit)(child.extent.range.len())?;
        self.list.push(child);
        Ok(())
    }

    pub(super) fn add_link(&mut self, path: String, kind: EntryKind) -> Parsed<()> {
        expect_possible_path(&path)?;
        if let EntryKind::Symlink(target) | EntryKind::HardLink(target) = &kind {
            expect_possible_path(target)?;
        }
        (self.admit)(0)?;
        self.links.push(Entry { path, kind });
        Ok(())
    }

    /// Tells of bytes that were read in search of children.
    pub(super) fn note_searched(&self, size: usize) -> Parsed<()> {
        (self.admit)(size)
    }

    /// Leaves out the children with a key that starts with none of `prefixes`, if there are any.
    pub fn keep_keys(&mut self, prefixes: &[String]) {
        self.list.retain(|child| match &child.tag {
            Tag::Key(key) if !prefixes.is_empty() => {
                prefixes.iter().any(|prefix| key.starts_with(prefix))
            }
            _ => true,
        });
    }

    /// Every path in a package: its files, and then its folders and links.
    pub fn listing(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for child in self.list.iter().filter(|child| child.role == Role::File) {
            let kind = match child.extent.unpacked.unwrap_or(child.extent.range.len()) {
                0 => EntryKind::EmptyFile,
                _ => EntryKind::File,
            };
            let path = child.label.clone();
            entries.push(Entry { path, kind });
        }
        entries.extend_from_slice(&self.links);
        entries
    }

    /// A label for the next child, such as `bundle 2`.
    pub(super) fn next_label(&self, noun: &str) -> String {
        format!("{noun} {}", self.list.len() + 1)
    }
}

fn expect_possible_path(path: &str) -> Parsed<()> {
    if path.len() > MAX_PATH_LENGTH {
        return Err(name_too_long());
    }
    Ok(())
}

pub(super) fn name_too_long() -> Fault {
    Fault::unreadable(format!(
        "a member's name is over the limit of {}",
        size(MAX_PATH_LENGTH as u64)
    ))
}
