//! Formats that hold other formats. Each one only says where its children are.

mod ar;
mod bundle;
mod child;
mod closed;
mod compressed;
mod cpio;
mod embedded;
mod fatbin;
mod host_elf;
mod intel_program;
mod kpack;
mod layers;
mod offload_binary;
mod rpm;
mod sections;
mod sequence;
mod sycl;
mod tar;
mod windows;
mod zip;

pub use self::child::{Child, Children, Grouping, Role, Tag};
pub use self::layers::may_be_layer;
pub use self::sections::DEVICE_SECTIONS;
pub use self::tar::{sniff as is_tar, whole_members as whole_tar_members};
use crate::base::bytes::Parsed;

pub const ALL: &[Container] = &[
    bundle::CONTAINER,
    fatbin::CONTAINER,
    offload_binary::CONTAINER,
    kpack::CONTAINER,
    host_elf::CONTAINER,
    intel_program::CONTAINER,
    windows::CONTAINER,
    ar::CONTAINER,
    zip::CONTAINER,
    tar::CONTAINER,
    rpm::CONTAINER,
    cpio::CONTAINER,
    compressed::CONTAINER,
    closed::CONTAINER,
];

pub struct Container {
    pub name: &'static str,
    /// Whether the bytes start like this format. It sees at least their first `HEAD_SIZE`.
    pub sniff: fn(&[u8]) -> bool,
    /// Lists the children. Those that were added before an error are still read.
    pub children: fn(&[u8], &mut Children) -> Parsed<()>,
}

/// The container that `head` is the start of.
pub fn recognise(head: &[u8]) -> Option<&'static Container> {
    ALL.iter().find(|container| (container.sniff)(head))
}
