//! Tests against real runtimes, compilers and vendors' tools. `.ci/run` installs them and runs these.

mod advice;
mod amd;
mod building;
mod compilers;
mod differential;
mod doctor;
mod hosts;
mod intel;
mod launches;
mod nvidia_gpu;
mod occupancy;
mod peers;
mod recording;
mod simulated;
#[path = "../support/mod.rs"]
mod support;
mod tuning;
mod vulkan;
