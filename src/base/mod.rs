//! What every layer builds on: bytes, object files, names, and the facts of GPUs and runtimes.

pub mod bytes;
pub mod conventions;
pub mod elf;
pub mod facts;
pub mod fingerprint;
pub mod linker;
pub mod names;
pub mod os;
pub mod path;
pub mod pe;
pub mod sorted_set;
pub mod target;
pub mod variables;
pub mod wording;
