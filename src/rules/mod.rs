//! Pure checks on the inventory. Each rule is one file, which also holds its page of the manual.

mod context;
mod duplicate_symbol;
mod entry_point_mismatch;
mod isa_mismatch;
mod kernel_dropped;
mod load_failed;
mod long_name;
mod malformed;
mod missing_device_symbol;
mod missing_side_file;
mod no_device_code;
mod over_budget;
mod partial_coverage;
mod resource_limit;
mod runtime_too_old;
mod stale_cache_entry;
mod target_mislabelled;
mod undefined_symbol;
mod unsupported;
pub mod unused_exception;
mod variable_registered_twice;

use rayon::prelude::*;

pub use self::context::Context;
use crate::model::{Finding, Level, NodeId, Skip};

/// Findings of one level are shown in this order: causes before their effects.
pub const ALL: &[Rule] = &[
    malformed::RULE,
    unsupported::RULE,
    no_device_code::RULE,
    isa_mismatch::RULE,
    missing_side_file::RULE,
    runtime_too_old::RULE,
    partial_coverage::RULE,
    target_mislabelled::RULE,
    undefined_symbol::RULE,
    variable_registered_twice::RULE,
    missing_device_symbol::RULE,
    entry_point_mismatch::RULE,
    resource_limit::RULE,
    stale_cache_entry::RULE,
    duplicate_symbol::RULE,
    long_name::RULE,
    over_budget::RULE,
    load_failed::RULE,
    kernel_dropped::RULE,
    unused_exception::RULE,
];

pub struct Rule {
    pub id: &'static str,
    /// The usual one; `levels` tells of the others.
    pub level: Level,
    pub summary: &'static str,
    pub levels: &'static str,
    pub cause: &'static str,
    pub symptom: &'static str,
    pub fix: &'static str,
    /// The command that shows it.
    pub command: &'static str,
    /// Words and codes in the run-time errors that it can be behind.
    pub signs: &'static [&'static str],
    check: fn(&Context, &mut Results),
}

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skip>,
}

impl Rule {
    pub fn sections(&self) -> [(&'static str, String); 5] {
        let texts = [
            ("Level", self.levels),
            ("Cause", self.cause),
            ("At run time", self.symptom),
            ("Fix", self.fix),
        ];
        let [levels, cause, symptom, fix] = texts.map(|(title, text)| (title, text.into()));
        [
            levels,
            cause,
            symptom,
            fix,
            ("Run", format!("`{}`", self.command)),
        ]
    }
}

impl Results {
    fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    fn skip(&mut self, place: Option<NodeId>, reason: impl Into<String>) {
        let skip = Skip {
            rule: "",
            place,
            reason: reason.into(),
        };
        if self.skipped.last() != Some(&skip) {
            self.skipped.push(skip);
        }
    }
}

pub fn ids() -> Vec<&'static str> {
    ALL.iter().map(|rule| rule.id).collect()
}

pub fn run(context: &Context) -> Results {
    let apply = |rule: &Rule| {
        let mut results = Results::default();
        (rule.check)(context, &mut results);
        results
            .skipped
            .iter_mut()
            .for_each(|skip| skip.rule = rule.id);
        for finding in &mut results.findings {
            finding.rule = rule.id;
            context.inventory.names.sort(&mut finding.symbols);
            let mut seen = foldhash::HashSet::default();
            finding.places.retain(|&place| seen.insert(place));
        }
        results
    };
    let mut all = Results::default();
    for results in ALL
        .par_iter()
        .with_max_len(1)
        .map(apply)
        .collect::<Vec<_>>()
    {
        all.findings.extend(results.findings);
        all.skipped.extend(results.skipped);
    }
    context.mark_spared(&mut all.findings);
    load_failed::name_causes(context.inventory, &mut all.findings);
    all
}

/// The rules whose signs occur in `text`, those with the most telling sign first.
pub fn behind(text: &str) -> Vec<&'static Rule> {
    let text = text
        .to_lowercase()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let is_word = |c: char| c.is_alphanumeric() || c == '.';
    let occurs = |sign: &&&str| match sign.parse::<i32>() {
        // A number counts only as a code, not as a line number in a traceback.
        Ok(_) => {
            let words: Vec<&str> = text
                .split(|c| !is_word(c) && c != '-')
                .filter(|word| !word.is_empty())
                .collect();
            let is_code = |pair: &[&str]| {
                pair[1] == **sign
                    && ["error", "code", "status", "returned"]
                        .iter()
                        .any(|word| pair[0].ends_with(word))
            };
            words == [**sign] || words.windows(2).any(is_code) && !text.contains("http error")
        }
        Err(_) => text.contains(&sign.to_lowercase()),
    };
    let sharers = |sign: &&str| ALL.iter().filter(|rule| rule.signs.contains(sign)).count();
    let mut found: Vec<_> = ALL
        .iter()
        .filter_map(|rule| Some((rule.signs.iter().filter(occurs).map(sharers).min()?, rule)))
        .collect();
    found.sort_by_key(|&(sharers, _)| sharers);
    found.into_iter().map(|(_, rule)| rule).collect()
}
