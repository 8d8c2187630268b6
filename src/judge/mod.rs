//! From what was found to a verdict: the rules, and the policy that is applied to them.

pub mod config;
pub mod diagnosis;
pub mod gate;
pub mod matrix;
pub mod provenance;
pub mod rules;
