//! What kcheck knows about its inputs and the machine. Plain data: no I/O, no wire formats.

mod device;
pub mod file_key;
mod finding;
mod host;
mod image;
mod inventory;
mod load;
mod runtime;

pub use device::*;
pub use finding::*;
pub use host::*;
pub use image::*;
pub use inventory::*;
pub use load::*;
pub use runtime::*;
