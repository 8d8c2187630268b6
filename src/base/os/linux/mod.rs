mod files;
mod guard;
mod library;
mod pipes;
mod process_tree;
mod reaper;
mod worker;

pub use self::{files::*, guard::*, library::*, pipes::*, worker::*};
