//! Questions about the code that need no verdict.

pub mod diff;
pub mod extract;
pub mod show;
pub mod size;
