//! What the names of files and folders suggest. No other code takes a meaning from a name.
//!
//! A name is only a hint, which the file's content has to confirm. `docs/names.md` lists them all.

mod files;
mod targets;
mod toolkits;

pub use self::files::*;
pub use self::targets::*;
pub use self::toolkits::*;
