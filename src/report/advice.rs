//! What would help a kernel, in words.

use crate::base::wording::number;
use crate::model::occupancy::{Advice, Limit, Occupancy};

/// `shared_memory` is the vendor's word for it.
pub fn sentence(advice: Advice, shared_memory: &str) -> String {
    let rise = |to: Occupancy| format!("occupancy rises to {} of {}", to.waves, to.max_waves);
    match advice {
        Advice::WrongBlockSize {
            asked,
            bound,
            is_fixed,
        } => {
            let allowed = if is_fixed { "exactly" } else { "at most" };
            format!("it cannot be launched with {asked} threads: it takes {allowed} {bound}")
        }
        Advice::NoRoom(limit) => {
            let resource = match limit {
                Limit::SharedMemory => shared_memory,
                Limit::Barriers => "barriers",
                _ => "registers",
            };
            format!("it cannot be launched: one block needs more {resource} than the GPU has")
        }
        Advice::FewerRegisters { most, gives } => {
            format!("with at most {most} registers, {}", rise(gives))
        }
        Advice::LessSharedMemory { less_by, gives } => {
            format!(
                "with {} B less {shared_memory}, {}",
                number(less_by),
                rise(gives)
            )
        }
        Advice::LaunchBound { threads, registers } => format!(
            "__launch_bounds__({threads}) leaves room for the {registers} registers that it uses and spills"
        ),
    }
}
