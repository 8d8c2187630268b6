//! What is learnt by looking at a machine: its GPUs, a program that runs, and test loads.

pub mod load;
pub mod observe;
pub mod system;
