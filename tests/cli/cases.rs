//! Each case of each rule has inputs that fire it, and near twins that do not.
//!
//! `tests/cases/RULE.txt` holds one paragraph for each pair: the case and its level, the command
//! that fires it, and the command of its twin.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Run, files_in, findings, items, kcheck, scripted};

/// Only Windows has these, so their pairs are in `tests/windows`.
const WINDOWS_CASES: [&str; 1] = ["hidden-dll"];

struct Pair {
    rule: String,
    case: String,
    level: String,
    fires: String,
    twin: String,
}

impl Pair {
    fn parse(rule: &str, paragraph: &str) -> Self {
        let lines: Vec<&str> = paragraph.lines().map(str::trim).collect();
        let (case, level) = lines[0].split_once(' ').unwrap();
        Self {
            rule: rule.into(),
            case: case.into(),
            level: level.into(),
            fires: lines[1].strip_prefix("fires").unwrap().trim().into(),
            twin: lines[2].strip_prefix("twin").unwrap().trim().into(),
        }
    }

    fn is_expected(&self, finding: &Value) -> bool {
        finding["rule"] == self.rule
            && finding["case"] == self.case
            && finding["level"] == self.level
    }

    /// Says what went wrong, if anything did. `runs` has the result of each line.
    fn complaint(&self, runs: &BTreeMap<&str, Run>) -> Option<String> {
        let fired = &runs[&*self.fires];
        let has_fired = items(&fired.json()["findings"])
            .iter()
            .any(|finding| self.is_expected(finding));
        if !has_fired || (fired.status == 1) != (self.level == "error") {
            return Some(format!(
                "no {} of {}/{} from {}: {:?}",
                self.level,
                self.rule,
                self.case,
                self.fires,
                findings(&fired.json())
            ));
        }

        let twin = &runs[&*self.twin];
        let is_quiet = |finding: &Value| finding["level"] == "note" && !self.is_expected(finding);
        if twin.status != 0 || !items(&twin.json()["findings"]).iter().all(is_quiet) {
            return Some(format!(
                "the twin of {}/{} is not quiet: {}: {:?}",
                self.rule,
                self.case,
                self.twin,
                findings(&twin.json())
            ));
        }
        None
    }
}

fn as_json(line: &str) -> Run {
    scripted(&with_flag(line, "--format=json")).run()
}

/// What follows `--` is the program's, so a flag goes before that.
pub fn with_flag(line: &str, flag: &str) -> String {
    match line.split_once(" -- ") {
        Some((own, command)) => format!("{own} {flag} -- {command}"),
        None => format!("{line} {flag}"),
    }
}

fn pairs() -> Vec<Pair> {
    let mut pairs = Vec::new();
    for path in files_in("tests/cases") {
        let rule = path.file_stem().unwrap().to_str().unwrap();
        for paragraph in std::fs::read_to_string(&path).unwrap().split("\n\n") {
            pairs.push(Pair::parse(rule, paragraph));
        }
    }
    pairs
}

#[test]
fn each_case_fires_and_its_twin_does_not() {
    let pairs = pairs();
    // Many pairs share a line, which is run once.
    let lines = BTreeSet::from_iter(pairs.iter().flat_map(|pair| [&*pair.fires, &*pair.twin]));
    let runs = lines
        .into_par_iter()
        .map(|line| (line, as_json(line)))
        .collect();

    let complaints = Vec::from_iter(pairs.iter().filter_map(|pair| pair.complaint(&runs)));
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn no_case_lacks_a_pair() {
    let pairs = pairs();
    for rule in items(&kcheck("explain").json()["rules"]) {
        for case in items(&rule["cases"]) {
            let is_tested = pairs
                .iter()
                .any(|pair| rule["rule"] == pair.rule && *case == pair.case);
            let is_tested = is_tested || WINDOWS_CASES.iter().any(|own| case == own);
            assert!(is_tested, "{} has no pair for {case}", rule["rule"]);
        }
    }
}

/// The lines that fire the cases of `rule`.
pub fn firing_lines(rule: &str) -> Vec<String> {
    let own = pairs().into_iter().filter(|pair| pair.rule == rule);
    own.map(|pair| pair.fires).collect()
}
