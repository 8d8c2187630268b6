//! Reads an error message or a whole log: the rules that can explain it, and what it is about.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{ALL, Rule};
use crate::base::facts::errors::{CATALOGUE, Family};
use crate::base::facts::runtime_files;
use crate::base::target::Gpu;
use crate::base::wording::shell_word;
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
        let families = self.apis.iter().map(|api| api.errors).chain([Family::Any]);
        let mut errors = Vec::from_iter(families.flat_map(|family| &CATALOGUE[&family]));
        errors.retain(|error| {
            error.code.is_some_and(|code| self.codes.contains(&code))
                || error.says.iter().any(|words| self.has(words))
        });
        // An error that few rules share says the most.
        errors.sort_by_key(|error| error.causes.len());

        let mut rules: Vec<&Rule> = Vec::new();
        for id in errors.iter().flat_map(|error| &error.causes) {
            if !rules.iter().any(|rule| rule.id == id) {
                rules.extend(ALL.iter().find(|rule| rule.id == id));
            }
        }
        rules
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

    /// The command that tells the causes apart, with what the log tells filled in.
    pub fn command(&self, likeliest: &Rule) -> String {
        match (likeliest.id, self.file().map(shell_word), self.gpu()) {
            (
                "gpu-unavailable" | "unsupported-gpu" | "bad-override" | "stale-cache-entry"
                | "load-failed",
                ..,
            ) => likeliest.command.into(),
            (_, Some(file), Some(gpu)) => format!("kcheck check {file} --gpu {gpu}"),
            (_, Some(file), None) => format!("kcheck check {file}"),
            // With no file to go by, the program itself shows which ones it loads.
            (_, None, _) => "kcheck run -- COMMAND".into(),
        }
    }
}

fn has_known_error(line: &str) -> bool {
    // One search rules out nearly every line, which spares a search for each error.
    static ERROR_WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = CATALOGUE.values().flatten().flat_map(|error| &error.says);
        AhoCorasick::new(words.map(|words| words.to_lowercase()))
            .expect("the words are few and short")
    });

    let log = Log::read(line);
    (!log.codes.is_empty() || ERROR_WORDS.is_match(&log.flat)) && !log.suspects().is_empty()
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
        for id in CATALOGUE.values().flatten().flat_map(|error| &error.causes) {
            assert!(super::super::rank(id).is_some(), "{id}");
        }
    }
}
