//! Pure checks on the inventory. Each rule is one file, which also holds its page of the manual.

mod affected;
mod bad_override;
mod compile_failed;
mod context;
mod duplicate_symbol;
mod empty_kernel;
mod entry_point_mismatch;
mod gpu_unavailable;
mod isa_mismatch;
mod kernel_dropped;
mod load_failed;
mod long_name;
mod malformed;
mod missing_device_symbol;
mod missing_feature;
mod missing_library;
mod missing_side_file;
mod no_device_code;
mod over_budget;
mod partial_coverage;
mod probes;
pub mod program_failed;
mod refusals;
mod resource_limit;
mod runner;
mod runtime_conflict;
mod runtime_mismatch;
mod runtime_too_old;
mod shared_handles;
mod stale_cache_entry;
pub mod support;
pub mod support_lost;
mod target_mislabelled;
mod terms;
mod toolkit_builds;
mod undefined_symbol;
mod unsupported;
mod unsupported_gpu;
pub mod unused_exception;
mod variable_registered_twice;
mod windows;

pub use self::context::Context;

pub use self::isa_mismatch::is_file_without_code;
pub use self::runner::{Results, run};
pub use self::terms::{OpenChoices, Terms, TermsByPackage, settle_terms};
pub use self::windows::ForWindows;
use crate::model::{Case, Level};

/// Every rule. Findings of one level are shown in this order: causes before their effects.
pub const ALL: &[Rule] = &[
    malformed::RULE,
    unsupported::RULE,
    missing_library::RULE,
    gpu_unavailable::RULE,
    bad_override::RULE,
    unsupported_gpu::RULE,
    no_device_code::RULE,
    isa_mismatch::RULE,
    missing_side_file::RULE,
    runtime_too_old::RULE,
    runtime_mismatch::RULE,
    runtime_conflict::RULE,
    partial_coverage::RULE,
    empty_kernel::RULE,
    target_mislabelled::RULE,
    undefined_symbol::RULE,
    variable_registered_twice::RULE,
    missing_device_symbol::RULE,
    entry_point_mismatch::RULE,
    missing_feature::RULE,
    resource_limit::RULE,
    stale_cache_entry::RULE,
    duplicate_symbol::RULE,
    long_name::RULE,
    over_budget::RULE,
    support_lost::RULE,
    compile_failed::RULE,
    load_failed::RULE,
    kernel_dropped::RULE,
    program_failed::RULE,
    unused_exception::RULE,
];

/// The rules that find that a GPU's code is absent.
pub const OF_COVERAGE: &[Rule] = &[
    isa_mismatch::RULE,
    missing_side_file::RULE,
    partial_coverage::RULE,
];

/// The rules that decide which releases of a runtime load the code on a GPU.
pub const OF_RUNTIMES: &[Rule] = &[
    unsupported_gpu::RULE,
    runtime_too_old::RULE,
    runtime_mismatch::RULE,
    variable_registered_twice::RULE,
];

/// One check, with its page of the manual.
pub struct Rule {
    pub id: &'static str,
    /// Its usual level. `levels` tells of the others.
    pub level: Level,
    /// Every kind of finding that it has.
    pub cases: &'static [&'static Case],
    pub summary: &'static str,
    pub levels: &'static str,
    pub cause: &'static str,
    pub symptom: &'static str,
    pub fix: &'static str,
    /// A command that applies it.
    pub command: &'static str,
    check: fn(&Context, &mut Results),
}

impl Rule {
    /// The title and the text of each part of its page.
    pub fn sections(&self) -> [(&'static str, String); 5] {
        [
            ("Level", self.levels.into()),
            ("Cause", self.cause.into()),
            ("At run time", self.symptom.into()),
            ("Fix", self.fix.into()),
            ("Run", format!("`{}`", self.command)),
        ]
    }
}

pub fn by_id(id: &str) -> Option<&'static Rule> {
    ALL.iter().find(|rule| rule.id == id)
}

pub fn ids() -> Vec<&'static str> {
    ALL.iter().map(|rule| rule.id).collect()
}
