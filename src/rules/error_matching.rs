//! Reads an error message or a whole log: the rules that can explain it, and what it is about.

use std::collections::BTreeSet;

use super::{ALL, Rule};
use crate::api::{self, Api};
use crate::facts::errors::ErrorCode;
use crate::facts::runtime_files;
use crate::model::log_lines;
use crate::target::Gpu;

/// The words after which a number is an error code, and not a line number in a traceback.
const WORDS_BEFORE_A_CODE: [&str; 4] = ["error", "code", "status", "returned"];
/// What the names of libraries and code objects have in them.
const CODE_ENDINGS: [&str; 7] = [".so", ".hsaco", ".co", ".cubin", ".fatbin", ".spv", ".ptx"];
/// In a list of what the code was built for, the GPUs are not the user's.
const WORDS_OF_A_BUILD: [&str; 6] = [
    "supports",
    "available",
    "bundled",
    "compiled for",
    "built for",
    "capabilities",
];
/// Only the end of a longer log is read, since that is where a program tells why it stopped.
const MAX_BYTES: usize = 4 << 20;

pub struct Log<'a> {
    text: &'a str,
    /// In lower case, with one space between its words.
    flat: String,
    /// The numbers that are given as error codes.
    codes: BTreeSet<i64>,
    /// The APIs that it mentions or, if it mentions none, all.
    apis: Vec<&'static Api>,
}

impl<'a> Log<'a> {
    pub fn read(text: &'a str) -> Self {
        let start =
            (text.len().saturating_sub(MAX_BYTES)..).find(|&start| text.is_char_boundary(start));
        let text = &text[start.unwrap_or_default()..];
        let flat = Vec::from_iter(text.split_whitespace())
            .join(" ")
            .to_lowercase();

        let words: BTreeSet<&str> = flat.split(|c: char| !c.is_alphanumeric()).collect();
        let is_mentioned = |api: &&Api| {
            let starts_a_word = |start: &&str| {
                words
                    .range(*start..)
                    .next()
                    .is_some_and(|word| word == start || start.len() > 2 && word.starts_with(start))
            };
            api.log_words.iter().any(starts_a_word)
        };
        let mut apis: Vec<&Api> = api::ALL.iter().copied().filter(is_mentioned).collect();
        if apis.is_empty() {
            apis = api::ALL.to_vec();
        }
        Self {
            text,
            codes: codes_in(&flat),
            flat,
            apis,
        }
    }

    /// The rules that it points at. A sign that few rules share says the most, so their rules come first.
    pub fn suspects(&self) -> Vec<&'static Rule> {
        let errors = self.apis.iter().flat_map(|api| api.errors);
        let errors: Vec<&ErrorCode> = errors
            .filter(|error| self.codes.contains(&error.code) || self.has(error.name))
            .collect();

        let mut found = Vec::new();
        for rule in ALL {
            let patterns = rule
                .error_patterns
                .iter()
                .filter(|pattern| self.has(pattern));
            let by_words = patterns.map(|pattern| (rules_with(pattern), 0));
            let by_code = errors.iter().filter_map(|error| {
                Some((
                    error.rules.len(),
                    error.rules.iter().position(|&id| id == rule.id)?,
                ))
            });
            found.extend(by_words.chain(by_code).min().map(|rank| (rank, rule)));
        }
        found.sort_by_key(|&(rank, _)| rank);
        found.into_iter().map(|(_, rule)| rule).collect()
    }

    fn has(&self, words: &str) -> bool {
        self.flat.contains(&words.to_lowercase())
    }

    /// The last lines that have a known error or, if none has, the very last.
    pub fn telling_lines(&self, most: usize) -> Vec<String> {
        let lines = || log_lines(self.text).map(str::trim).rev();
        let known = lines().filter(|line| !Log::read(line).suspects().is_empty());
        let mut telling: Vec<String> = known.take(most).map(String::from).collect();
        if telling.is_empty() {
            telling.extend(lines().take(most).map(String::from));
        }
        telling.reverse();
        telling
    }

    /// The first library or code object that a line with a known error names.
    pub fn file(&self) -> Option<&'a str> {
        let is_code = |word: &&str| {
            let name = word.rsplit('/').next().unwrap_or_default();
            let has_ending =
                |ending: &&str| name.ends_with(ending) || name.contains(&format!("{ending}."));
            word.contains('/')
                && CODE_ENDINGS.iter().any(has_ending)
                && !runtime_files::is_runtime_part(name)
        };
        log_lines(self.text).find_map(|line| {
            let path = line
                .split(|c: char| c.is_whitespace() || "'\"`,:()[]".contains(c))
                .find(is_code)?;
            (!Log::read(line).suspects().is_empty()).then_some(path)
        })
    }

    /// The first GPU that it names as the user's.
    pub fn gpu(&self) -> Option<Gpu> {
        for line in log_lines(self.text).map(str::to_lowercase) {
            let end = WORDS_OF_A_BUILD
                .iter()
                .filter_map(|word| line.find(word))
                .min();
            let words =
                line[..end.unwrap_or(line.len())].split(|c: char| !c.is_alphanumeric() && c != '_');
            let mut names = words.filter_map(|word| {
                word.rsplit_once("_gfx")
                    .map_or(Some(word), |(before, _)| word.get(before.len() + 1..))
            });
            if let Some(gpu) = names.find_map(|name| {
                name.parse()
                    .ok()
                    .filter(|_| name.starts_with("gfx") || name.starts_with("sm_"))
            }) {
                return Some(gpu);
            }
        }
        None
    }

    /// The command that applies `rule`, with what the log tells filled in.
    pub fn command_for(&self, rule: &Rule) -> String {
        let Some(command @ ("check" | "load" | "inspect")) = rule.command.split(' ').nth(1) else {
            return rule.command.into();
        };
        if rule.command.contains('~') {
            return rule.command.into();
        }
        match (self.file(), self.gpu()) {
            (Some(file), Some(gpu)) if command == "check" => {
                format!("kcheck check {file} --gpu {gpu}")
            }
            (Some(file), _) => format!("kcheck {command} {file}"),
            (None, _) if command == "load" => rule.command.into(),
            // With no file to go by, the program itself shows which ones it loads.
            (None, _) => "kcheck run -- COMMAND".into(),
        }
    }
}

fn rules_with(pattern: &&str) -> usize {
    ALL.iter()
        .filter(|rule| rule.error_patterns.contains(pattern))
        .count()
}

fn codes_in(flat: &str) -> BTreeSet<i64> {
    /// No line number or size is as large as Level Zero's codes in decimal.
    const LEAST_LONG_CODE: i64 = 0x7000_0000;

    let words = flat.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
    let words: Vec<&str> = words
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty())
        .collect();

    let mut codes = BTreeSet::new();
    for (index, word) in words.iter().enumerate() {
        let before = &words[..index];
        let is_announced = before.last().is_some_and(|last| {
            WORDS_BEFORE_A_CODE
                .iter()
                .any(|ending| last.ends_with(ending))
        });
        let is_of_http = before
            .iter()
            .rev()
            .take(2)
            .any(|word| word.starts_with("http"));
        if let Some(digits) = word.strip_prefix("0x") {
            codes.extend(i64::from_str_radix(digits, 16));
        } else if let Ok(code) = word.parse::<i64>()
            && (words.len() == 1 || is_announced && !is_of_http || code >= LEAST_LONG_CODE)
        {
            codes.insert(code);
        }
    }
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_errors_names_only_real_rules() {
        for error in api::ALL.iter().flat_map(|api| api.errors) {
            for id in error.rules {
                assert!(super::super::rank(id).is_some(), "{}: {id}", error.name);
            }
        }
    }
}
