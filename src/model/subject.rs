//! What is judged, and the question that is asked of it.

use super::{Execution, Inventory, LoadResults, System};

/// The question, the files, the GPUs and runtimes, and all that was seen to happen.
#[derive(Default)]
pub struct Subject {
    pub question: Question,
    pub inventory: Inventory,
    pub system: System,
    /// What real runtimes did with the images, if they were asked.
    pub load: Option<LoadResults>,
}

#[derive(Default)]
pub enum Question {
    /// Will these files load on these GPUs?
    #[default]
    Files,
    /// Can programs use this machine's GPUs?
    Machine,
    /// Did this run of a program work, and if not, why?
    Program(Box<Execution>),
}

impl Question {
    pub fn is_about_files(&self) -> bool {
        matches!(self, Self::Files)
    }

    pub fn is_about_machine(&self) -> bool {
        matches!(self, Self::Machine)
    }

    pub fn execution(&self) -> Option<&Execution> {
        match self {
            Self::Program(execution) => Some(execution),
            Self::Files | Self::Machine => None,
        }
    }
}
