//! What kcheck knows about its inputs and the machine. It is plain data, with no I/O and no wire
//! formats. `docs/architecture.md` has a diagram and a glossary.

pub mod api;
pub mod builds;
// No call is recorded on Windows.
#[cfg_attr(windows, allow(dead_code))]
mod call;
mod claims;
mod demand;
mod device;
mod execution;
pub mod file_key;
mod filter;
mod finding;
mod group;
mod host;
mod image;
mod inventory;
pub mod jit;
mod load;
pub mod occupancy;
mod package;
pub mod pairing;
mod probe;
mod program;
mod remedy;
mod runtime;
mod side_files;
mod subject;
mod support;
mod symbol;
mod totals;
mod versioned_name;
mod vulkan;

pub use call::*;
pub use claims::*;
pub use demand::*;
pub use device::*;
pub use execution::*;
pub use filter::*;
pub use finding::*;
pub use group::*;
pub use host::*;
pub use image::*;
pub use inventory::*;
pub use jit::Jit;
pub use load::*;
pub use package::*;
pub use probe::*;
pub use program::*;
pub use remedy::*;
pub use runtime::*;
pub use side_files::*;
pub use subject::*;
pub use support::*;
pub use symbol::*;
pub use totals::*;
pub use vulkan::*;
