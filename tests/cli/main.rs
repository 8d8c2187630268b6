//! End-to-end tests that need no driver and no compiler but C's.

mod baseline;
mod cases;
mod ci_formats;
mod config;
mod damage;
mod dependencies;
mod diff;
mod embedded;
mod explain;
mod extract;
mod file_system;
mod formats;
mod gpus;
mod incidents;
mod kernels;
mod layering;
mod libraries;
mod limits;
mod output;
mod packaging;
mod pastes;
mod readme;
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
mod symbols;
mod verdicts;
mod vulkan;
mod workers;
