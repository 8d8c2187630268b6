mod files;
mod guard;
mod library;
mod process_tree;
mod reaper;
mod worker;

pub use self::{files::*, guard::*, library::*, worker::*};
