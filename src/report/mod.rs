//! Shows results: to a person, to a program, or to a CI service.

mod advice;
pub mod bug_report;
pub mod changes;
mod finding_text;
pub mod github;
pub mod json_v1;
pub mod junit;
pub mod listing;
pub mod markdown;
pub mod matrix;
pub mod redaction;
mod remedies;
pub mod sarif;
mod summary;
mod table;
pub mod text;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
