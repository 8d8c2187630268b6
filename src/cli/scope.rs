//! What a scan reads: which linked libraries, and whether the code for all GPUs.

use clap::Args;

use super::pipeline::Machine;
use crate::scan::Links;

#[derive(Args)]
pub struct Dependencies {
    /// Also read the libraries that each input links, as is always done for a program that is named
    #[arg(long)]
    deps: bool,
}

#[derive(Default)]
pub struct Scope {
    pub links: Links,
    /// Unpack only the code that the GPUs would get.
    pub is_quick: bool,
}

impl Dependencies {
    pub fn scope(&self, machine: &Machine) -> Scope {
        self.scope_for(machine.is_local())
    }

    /// For a command that always uses this machine's GPUs.
    pub fn local_scope(&self) -> Scope {
        self.scope_for(true)
    }

    fn scope_for(&self, is_for_this_machine: bool) -> Scope {
        let links = if self.deps {
            Links::OfAll
        } else {
            Links::OfExecutables {
                is_for_this_machine,
            }
        };
        Scope {
            links,
            is_quick: false,
        }
    }
}
