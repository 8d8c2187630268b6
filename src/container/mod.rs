//! Formats that hold other formats. Each one only says where its children are.

mod ar;
mod bundle;
mod compressed;
mod fatbin;
mod host_elf;
mod intel_program;
mod kpack;
mod offload_binary;
mod sections;
mod sycl;
mod tar;
mod windows;
mod zip;

use std::ops::Range;

use crate::bytes::codec::{Codec, Extent};
use crate::bytes::{Fault, Parsed, malformed, skip_padding};
use crate::facts::Feature;
use crate::target::{Target, intel};

/// Every container whose `sniff` accepts some bytes gets to list children in them.
pub const ALL: &[Container] = &[
    bundle::CONTAINER,
    fatbin::CONTAINER,
    offload_binary::CONTAINER,
    kpack::CONTAINER,
    host_elf::CONTAINER,
    sycl::CONTAINER,
    intel_program::CONTAINER,
    windows::CONTAINER,
    ar::CONTAINER,
    zip::CONTAINER,
    tar::CONTAINER,
    compressed::CONTAINER,
];

pub struct Container {
    pub name: &'static str,
    /// Sees at least the first 4 KiB, if there are so many.
    pub sniff: fn(&[u8]) -> bool,
    /// Children that were added before an error are still read.
    pub children: fn(&[u8], &mut Children) -> Parsed<()>,
}

pub struct Children<'a> {
    pub list: Vec<Child>,
    pub grouping: Grouping,
    /// Host code in these bytes registers the children with a runtime.
    pub has_host_code: bool,
    /// Paths that exist in a package without being files of their own.
    pub links: Vec<String>,
    /// Told of each child's size; an error ends the listing.
    admit: &'a dyn Fn(usize) -> Parsed<()>,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Grouping {
    #[default]
    Independent,
    /// One of the images below is picked by a runtime that is given these very bytes.
    Bundle,
    /// One of the images below is picked by a linker or a library.
    Alternatives,
}

#[derive(Default)]
pub struct Child {
    pub label: String,
    pub role: Role,
    pub extent: Extent,
    /// What the container says that it was built for.
    pub target: Option<Target>,
    /// In ocloc's archives: the GPU for which the driver opens this member.
    pub for_gpu: Option<intel::Isa>,
    pub awaits_link: bool,
    /// What the way that it is stored asks of a runtime.
    pub feature: Option<Feature>,
    /// The name by which a library asks an archive for it.
    pub key: Option<String>,
    /// Why it cannot be read, if the container knows already.
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Role {
    /// A file of a package, labelled with its path. It may hold anything.
    #[default]
    File,
    /// A part of a file. It may hold anything.
    Member,
    /// A host file's section for device code.
    Section,
    /// Device code.
    Payload,
    /// Device code in a closed format, to be listed and not opened.
    Opaque,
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

    /// Device code for `target`. If `range` is an error, only this child is lost.
    fn entry(target: Target, range: Parsed<Range<usize>>) -> Self {
        let child = Self::new(
            Role::Payload,
            target.to_string(),
            range.clone().unwrap_or_default(),
        );
        Self {
            target: Some(target),
            fault: range.err(),
            ..child
        }
    }

    fn packed(mut self, codec: Codec, unpacked: Option<usize>) -> Self {
        self.extent = Extent {
            codec,
            unpacked,
            ..self.extent
        };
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

    fn add(&mut self, child: Child) -> Parsed<()> {
        (self.admit)(child.extent.range.len())?;
        self.list.push(child);
        Ok(())
    }
}

/// Containers of one kind that a linker has put end to end, one for each source file.
struct Sequence {
    noun: &'static str,
    sniff: fn(&[u8]) -> bool,
    length: fn(&[u8]) -> Parsed<usize>,
    entries: fn(&[u8], &mut Children) -> Parsed<()>,
}

impl Sequence {
    /// Walks by size and never searches, since a magic number can occur inside a payload.
    fn children(&self, data: &[u8], children: &mut Children) -> Parsed<()> {
        let mut start = 0;
        while start < data.len() {
            let rest = &data[start..];
            if !(self.sniff)(rest) {
                return malformed(format!(
                    "the bytes at offset {start} are neither padding nor a {}",
                    self.noun
                ));
            }
            // One that is cut short takes the rest, and reports its own fault when it is read.
            let end = start
                + (self.length)(rest)
                    .unwrap_or(rest.len())
                    .clamp(1, rest.len());
            let next = skip_padding(data, end);
            if start == 0 && next == data.len() {
                children.grouping = Grouping::Bundle;
                return (self.entries)(data, children);
            }
            let label = format!("{} {}", self.noun, children.list.len() + 1);
            children.add(Child::new(Role::Payload, label, start..end))?;
            start = next;
        }
        Ok(())
    }
}
