//! What kcheck knows about its inputs and the machine. It is plain data, with no I/O and no wire
//! formats. `docs/architecture.md` has a diagram and a glossary.

pub mod api;
pub mod builds;
mod claims;
mod demand;
mod device;
pub mod file_key;
mod filter;
mod finding;
mod group;
mod host;
mod image;
mod inventory;
mod load;
pub mod occupancy;
mod package;
pub mod pairing;
mod program;
mod remedy;
mod runtime;
mod side_files;
mod subject;
mod symbol;
mod totals;
mod versioned_name;
mod vulkan;

pub use claims::*;
pub use demand::*;
pub use device::*;
pub use filter::*;
pub use finding::*;
pub use group::*;
pub use host::*;
pub use image::*;
pub use inventory::*;
pub use load::*;
pub use package::*;
pub use program::*;
pub use remedy::*;
pub use runtime::*;
pub use side_files::*;
pub use subject::*;
pub use symbol::*;
pub use totals::*;
pub use vulkan::*;
