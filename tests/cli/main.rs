//! End-to-end tests that need no driver and no compiler but C's.

mod agreement;
mod baseline;
mod cases;
mod ci_formats;
mod config;
mod damage;
mod dependencies;
mod diff;
mod doctor;
mod embedded;
mod explain;
mod extract;
mod file_system;
mod fixes;
mod formats;
mod gpus;
mod harmless;
mod hosts;
mod images;
mod incidents;
mod kernels;
mod layering;
mod libraries;
mod limits;
mod output;
mod packaging;
mod pastes;
mod readme;
mod recording;

mod released;
mod report;
mod rules;
mod running;
mod schema;
mod show;
mod size;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;
mod support_record;
mod symbols;
mod verdicts;
mod vulkan;
mod workers;
