//! What code is built for, what a GPU is, and which code runs on which GPU.

pub mod amd;
mod code;
mod gpu;
pub mod intel;
pub mod known;
mod list;
pub mod nvidia;
pub mod product;

use std::fmt;

pub use self::code::{Fit, Target};
pub use self::gpu::Gpu;
pub use self::list::GpuList;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Vendor {
    Amd,
    Nvidia,
    Intel,
}

impl Vendor {
    pub const ALL: [Self; 3] = [Self::Amd, Self::Nvidia, Self::Intel];

    pub fn pci_id(self) -> u32 {
        match self {
            Self::Amd => 0x1002,
            Self::Nvidia => 0x10de,
            Self::Intel => 0x8086,
        }
    }

    pub fn of_pci_id(id: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|vendor| vendor.pci_id() == id)
    }
}

impl fmt::Display for Vendor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Amd => "AMD",
            Self::Nvidia => "NVIDIA",
            Self::Intel => "Intel",
        })
    }
}
