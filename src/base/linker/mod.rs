//! What glibc's dynamic linker would do with a program, worked out without running it.

mod binary;
mod cache;
mod closure;
mod hip_version;
mod search;

pub use self::binary::Binary;
pub use self::closure::{Closure, Member};
pub use self::hip_version::hip_versions;
pub use self::search::{FoundBy, Search};
