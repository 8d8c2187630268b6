//! Reads an error message or a whole log: the rules that can explain it, and what it is about.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{ALL, Rule};
use crate::base::facts::errors::ErrorCode;
use crate::base::facts::runtime_files;
use crate::base::target::Gpu;
use crate::model::api::{self, Api};
use crate::model::log_lines;

/// The words after which a number is an error code, and not a line number in a traceback.
const WORDS_BEFORE_A_CODE: [&str; 4] = ["error", "code", "status", "returned"];
/// The extensions of libraries and code objects.
const CODE_EXTENSIONS: [&str; 7] = [".so", ".hsaco", ".co", ".cubin", ".fatbin", ".spv", ".ptx"];
/// The words that start a list of what the code was built for, whose GPUs are not the user's.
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
/// No line number or size is as large as Level Zero's codes in decimal.
const MIN_LONG_CODE: i64 = 0x7000_0000;

/// What a program printed, prepared for a search for known errors.
pub struct Log<'a> {
    text: &'a str,
    /// In lower case, with one space between its words.
    flat: String,
    /// The numbers that are given as error codes.
    codes: BTreeSet<i64>,
    /// The APIs that it mentions or, if it mentions none, all.
    apis: Vec<&'static Api>,
    file: OnceCell<Option<&'a str>>,
    gpu: OnceCell<Option<Gpu>>,
}

/// How well an error in a log points at a rule. The least is the best.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
struct Rank {
    /// How many rules can explain the error. One that few rules share says the most.
    rules: usize,
    /// Where the rule stands among those, if they are in an order.
    position: usize,
}

impl<'a> Log<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut start = text.len().saturating_sub(MAX_BYTES);
        while !text.is_char_boundary(start) {
            start += 1;
        }
        let text = &text[start..];

        let words: Vec<&str> = text.split_whitespace().collect();
        let flat = words.join(" ").to_lowercase();
        Self {
            text,
            codes: codes_in(&flat),
            apis: apis_in(&flat),
            flat,
            file: OnceCell::new(),
            gpu: OnceCell::new(),
        }
    }

    /// The rules that it points at, the likeliest first.
    pub fn suspects(&self) -> Vec<&'static Rule> {
        let mut errors = Vec::new();
        for error in self.apis.iter().flat_map(|api| api.errors) {
            if self.codes.contains(&error.code) || self.has(error.name) {
                errors.push(error);
            }
        }

        let mut found = Vec::new();
        for rule in ALL {
            if let Some(rank) = self.best_rank(rule, &errors) {
                found.push((rank, rule));
            }
        }
        found.sort_by_key(|&(rank, _)| rank);
        found.into_iter().map(|(_, rule)| rule).collect()
    }

    /// `None` if neither the log's words nor its `errors` point at `rule`.
    fn best_rank(&self, rule: &Rule, errors: &[&ErrorCode]) -> Option<Rank> {
        let mut ranks = Vec::new();
        for pattern in rule.error_patterns {
            if self.has(pattern) {
                let rules = count_rules_with(pattern);
                ranks.push(Rank { rules, position: 0 });
            }
        }
        for error in errors {
            if let Some(position) = error.rules.iter().position(|&id| id == rule.id) {
                let rules = error.rules.len();
                ranks.push(Rank { rules, position });
            }
        }
        ranks.into_iter().min()
    }

    fn has(&self, words: &str) -> bool {
        self.flat.contains(&words.to_lowercase())
    }

    /// The last lines that have a known error or, if none has, the very last.
    pub fn telling_lines(&self, most: usize) -> Vec<String> {
        let lines = || log_lines(self.text).map(str::trim).rev();
        let known = lines().filter(|line| has_known_error(line));
        let mut telling: Vec<String> = known.take(most).map(String::from).collect();
        if telling.is_empty() {
            telling.extend(lines().take(most).map(String::from));
        }
        telling.reverse();
        telling
    }

    /// The first library or code object that a line with a known error names.
    pub fn file(&self) -> Option<&'a str> {
        *self.file.get_or_init(|| self.find_file())
    }

    fn find_file(&self) -> Option<&'a str> {
        for line in log_lines(self.text) {
            let mut words = line.split(|c: char| c.is_whitespace() || "'\"`,:()[]".contains(c));
            if let Some(path) = words.find(|word| is_path_of_code(word))
                && has_known_error(line)
            {
                return Some(path);
            }
        }
        None
    }

    /// The first GPU that it names as the user's.
    pub fn gpu(&self) -> Option<Gpu> {
        let find = || log_lines(self.text).find_map(|line| users_gpu_in(&line.to_lowercase()));
        self.gpu.get_or_init(find).clone()
    }

    /// The command that applies `rule`, with what the log tells filled in.
    pub fn command_for(&self, rule: &Rule) -> String {
        let Some(command @ ("check" | "load" | "inspect")) = rule.command.split(' ').nth(1) else {
            return rule.command.into();
        };
        // Such a command names a fixed folder, and has nothing to fill in.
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

fn has_known_error(line: &str) -> bool {
    // One search rules out nearly every line, which spares a search for each error.
    static ERROR_WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let patterns = ALL.iter().flat_map(|rule| rule.error_patterns).copied();
        let errors = api::ALL.iter().flat_map(|api| api.errors);
        let words = patterns.chain(errors.map(|error| error.name));
        AhoCorasick::new(words.map(str::to_lowercase)).expect("the words are few and short")
    });

    let log = Log::read(line);
    (!log.codes.is_empty() || ERROR_WORDS.is_match(&log.flat)) && !log.suspects().is_empty()
}

fn count_rules_with(pattern: &str) -> usize {
    let has_it = |rule: &&Rule| rule.error_patterns.contains(&pattern);
    ALL.iter().filter(has_it).count()
}

/// Whether `word` is the path of a library or code object that is no part of a runtime.
fn is_path_of_code(word: &str) -> bool {
    let Some((_, name)) = word.rsplit_once('/') else {
        return false;
    };
    let has =
        |extension: &&str| name.ends_with(extension) || name.contains(&format!("{extension}."));
    CODE_EXTENSIONS.iter().any(has) && !runtime_files::is_runtime_part(name)
}

/// The first GPU in a line of lower case, before any list of what the code was built for.
fn users_gpu_in(line: &str) -> Option<Gpu> {
    let lists = WORDS_OF_A_BUILD.iter().filter_map(|word| line.find(word));
    let end = lists.min().unwrap_or(line.len());

    for word in line[..end].split(|c: char| !c.is_alphanumeric() && c != '_') {
        // The GPU may end a longer name, as in `TensileLibrary_lazy_gfx1100`.
        let start = word.rfind("_gfx").map_or(0, |underscore| underscore + 1);
        let name = &word[start..];
        if (name.starts_with("gfx") || name.starts_with("sm_"))
            && let Ok(gpu) = name.parse()
        {
            return Some(gpu);
        }
    }
    None
}

/// The APIs that the text mentions or, if it mentions none, all.
fn apis_in(flat: &str) -> Vec<&'static Api> {
    let words: BTreeSet<&str> = flat.split(|c: char| !c.is_alphanumeric()).collect();

    let mut apis = api::ALL.to_vec();
    apis.retain(|api| api.log_words.iter().any(|word| mentions(&words, word)));
    if apis.is_empty() {
        return api::ALL.to_vec();
    }
    apis
}

/// Whether one of `words` starts with `prefix`. A prefix of two letters has to be the whole word.
fn mentions(words: &BTreeSet<&str>, prefix: &str) -> bool {
    if prefix.len() <= 2 {
        return words.contains(prefix);
    }
    let next = words.range(prefix..).next();
    next.is_some_and(|word| word.starts_with(prefix))
}

/// The numbers in the text that are given as error codes.
fn codes_in(flat: &str) -> BTreeSet<i64> {
    let words = flat.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
    let words: Vec<&str> = words
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty())
        .collect();

    let mut codes = BTreeSet::new();
    for (index, word) in words.iter().enumerate() {
        if let Some(digits) = word.strip_prefix("0x") {
            codes.extend(i64::from_str_radix(digits, 16));
        } else if let Ok(code) = word.parse::<i64>()
            && (words.len() == 1 || announce_a_code(&words[..index]) || code >= MIN_LONG_CODE)
        {
            codes.insert(code);
        }
    }
    codes
}

/// Whether a number that follows these words is an error code, and not one of HTTP's.
fn announce_a_code(words: &[&str]) -> bool {
    let Some(last) = words.last() else {
        return false;
    };
    let mut last_two = words.iter().rev().take(2);
    let is_of_http = last_two.any(|word| word.starts_with("http"));
    !is_of_http && WORDS_BEFORE_A_CODE.iter().any(|word| last.ends_with(word))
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
