//! What glibc's dynamic linker, or Windows's loader, would do with a program, worked out without running it.

mod binary;
mod cache;
mod closure;
mod cpu;
mod file_system;
mod hip_version;
mod search;
mod versions;
mod windows;

pub use self::binary::Binary;
pub use self::closure::{Closure, Flaw, Member, RefusedFile};
pub use self::file_system::{FileSystem, Stored};
pub use self::hip_version::hip_versions;
pub use self::search::{FoundBy, Search};
