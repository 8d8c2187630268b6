//! Formats that hold other formats. Each one only says where its children are.

mod aotriton;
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
mod listing;
mod offload_binary;
mod rpm;
mod sections;
mod sequence;
mod sycl;
mod tar;
mod windows;
mod zip;

pub use self::aotriton::CONTAINER as AOTRITON_STORE;
pub use self::child::{Child, Children, Grouping, Role, Tag};
pub use self::closed::{may_be_closed, may_be_disk_image};
pub use self::compressed::compression_of;
pub use self::layers::{ContainerImage, find_images, may_be_layer};
pub use self::listing::{Entry, EntryKind};
pub use self::sections::DEVICE_SECTIONS;
pub use self::tar::{
    lack_of_end as lack_of_tar_end, sniff as is_tar, whole_members as whole_tar_members,
};
use crate::base::bytes::Parsed;

pub const ALL: &[Container] = &[
    bundle::CONTAINER,
    fatbin::CONTAINER,
    offload_binary::CONTAINER,
    kpack::CONTAINER,
    aotriton::CONTAINER,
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

/// Whether `head` starts an archive of a kind that holds any files, and not just software.
pub fn is_plain_archive(head: &[u8]) -> bool {
    let kinds = [
        zip::CONTAINER,
        tar::CONTAINER,
        cpio::CONTAINER,
        compressed::CONTAINER,
    ];
    kinds.iter().any(|kind| (kind.sniff)(head))
}
