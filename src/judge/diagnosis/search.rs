//! Finds the catalogue's rows in a log, by their words or by their numbers.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::log::Log;
use super::pattern::{Match, Pattern};
use crate::base::facts::errors::{self, Family, KnownError, Printer, Weight};

/// A log may repeat one error without end, and the later ones add nothing.
const MAX_MATCHES_OF_A_PATTERN: usize = 64;
/// The words after which a number is an error code, and not a line number in a traceback.
const WORDS_BEFORE_A_CODE: [&str; 9] = [
    "error", "err", "code", "status", "returned", "result", "failed", "failure", "ret",
];
/// The words that show such a number to be a process's.
const WORDS_OF_OTHER_CODES: [&str; 4] = ["exit", "return", "process", "command"];
/// No line number or size is as large as Level Zero's codes.
const MIN_LONG_CODE: i64 = 0x7000_0000;

/// A place where a log has a row of the catalogue.
pub struct Hit {
    pub printer: &'static Printer,
    pub error: &'static KnownError,
    /// The pattern that was found, or the name of the code.
    pub words: &'static str,
    pub weight: Weight,
    pub span: Range<usize>,
    pub captures: Vec<(&'static str, Range<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Says,
    Plain,
    With,
}

struct Entry {
    printer: &'static Printer,
    error: &'static KnownError,
    role: Role,
    source: &'static str,
    pattern: Pattern,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for (printer, error) in errors::rows() {
        let lists = [
            (Role::Says, &error.says),
            (Role::Plain, &error.plain),
            (Role::With, &error.with),
        ];
        for (role, sources) in lists {
            entries.extend(sources.iter().map(|source| Entry {
                printer,
                error,
                role,
                source,
                pattern: Pattern::new(source),
            }));
        }
    }
    entries
});

static ANCHORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let anchors = ENTRIES.iter().map(|entry| &entry.pattern.anchor);
    AhoCorasick::new(anchors).expect("the patterns are few and short")
});

static CODES: LazyLock<BTreeSet<i64>> =
    LazyLock::new(|| errors::rows().filter_map(|(_, error)| error.code).collect());

/// The rows that the log has, in its order.
pub fn find(log: &Log) -> Vec<Hit> {
    // Reading the catalogue takes a while, and a program that passes has no error to look up.
    if log.text.is_empty() {
        return Vec::new();
    }
    let mut hits = by_words(log);
    let is_known = |hit: &&Hit| !hit.error.causes.is_empty() && hit.weight <= Weight::Effect;
    let worded_lines = hits.iter().filter(is_known);
    let worded_lines = Vec::from_iter(worded_lines.map(|hit| log.line_at(hit.span.start).start));
    for line in log.lines() {
        // The words say more than the number, whose meaning has changed between releases.
        if worded_lines.binary_search(&line.start).is_err() {
            add_codes(log, line, &mut hits);
        }
    }
    hits.sort_by_key(|hit| hit.span.start);
    hits
}

fn by_words(log: &Log) -> Vec<Hit> {
    let mut counts = vec![0; ENTRIES.len()];
    let mut matches: Vec<(usize, Match)> = Vec::new();
    for anchor in ANCHORS.find_overlapping_iter(&log.lower) {
        let index = anchor.pattern().as_usize();
        let entry = &ENTRIES[index];
        if counts[index] < MAX_MATCHES_OF_A_PATTERN
            && let Some(found) = entry.pattern.match_at(log, anchor.start())
            && (entry.role != Role::Plain || mentions_api(log, entry, &found))
        {
            counts[index] += 1;
            matches.push((index, found));
        }
    }
    matches.sort_by_key(|(index, found)| (found.span.start, Reverse(found.span.end), *index));

    let met = ENTRIES.iter().zip(counts);
    let met = met.filter(|(entry, count)| entry.role == Role::With && *count > 0);
    let met = Vec::from_iter(met.map(|(entry, _)| entry.error));

    let mut hits = Vec::new();
    let mut widest = 0..0;
    for (index, Match { span, captures }) in matches {
        let Entry {
            printer,
            error,
            role,
            source,
            ..
        } = ENTRIES[index];
        let applies = error.with.is_empty() || met.iter().any(|&row| std::ptr::eq(row, error));
        if role == Role::With || !applies {
            continue;
        }

        // Of two errors, one of which is a part of the other's words, the longer is meant. A proof
        // is kept, since the longer is then only the general form of it.
        if !error.causes.is_empty() && error.weight != Weight::Guess {
            if span.end > widest.end {
                widest = span.clone();
            } else if span != widest && error.weight != Weight::Proof {
                continue;
            }
        }
        hits.push(Hit {
            printer,
            error,
            words: source,
            weight: error.weight,
            span,
            captures,
        });
    }
    hits
}

/// Whether everyday words stand close together, as words of their own, on a line about a GPU.
fn mentions_api(log: &Log, entry: &Entry, found: &Match) -> bool {
    const MAX_PHRASE_BYTES: usize = 70;

    let bytes = log.lower.as_bytes();
    let start = found.span.start;
    let starts_in_a_word = start > 0
        && bytes[start - 1..=start]
            .iter()
            .all(u8::is_ascii_alphanumeric);
    if starts_in_a_word || found.span.len() > MAX_PHRASE_BYTES {
        return false;
    }

    let mut line = log.around(&found.span);
    // The line may have been wrapped just after "CUDA error:".
    if line.start == start && log.lower[..start].ends_with(": ") {
        line.start = log.around(&(start - 2..start - 1)).start;
    }
    match entry.printer.family {
        Some(family) => log.mentions(line, family),
        None => log.mentions_a_gpu(line),
    }
}

/// Adds the numbers in `line` that are given as an API's error codes.
fn add_codes(log: &Log, line: Range<usize>, hits: &mut Vec<Hit>) {
    const MAX_HITS: usize = 100_000;
    /// A question as short as `error 209` needs to name no API.
    const MAX_BARE_BYTES: usize = 20;

    // A web server's codes look like an API's, and its address may have a vendor's name.
    if log.lower[line.clone()].contains("http") {
        return;
    }

    let is_bare = log.lower.len() <= MAX_BARE_BYTES;
    let mut before = ["", "", ""];
    let mut offset = line.start;
    for piece in log.lower.as_bytes()[line].split(|&byte| !is_in_word(byte)) {
        let span = offset..offset + piece.len();
        offset = span.end + 1;
        if piece.is_empty() {
            continue;
        }

        let word = log.lower[span.clone()].trim_end_matches('.');
        if let Some(code) = number(word)
            && hits.len() < MAX_HITS
            && CODES.contains(&code)
        {
            let is_plain_to_see = code >= MIN_LONG_CODE || is_bare && before[2].is_empty();
            if is_plain_to_see || announce_a_code(before) || follows_a_call(log, &span, before[2]) {
                let names_its_api = |&family: &Family| log.mentions(log.around(&span), family);
                let mut families = Vec::from_iter(Family::ALL.into_iter().filter(names_its_api));
                if is_plain_to_see || is_bare && families.is_empty() {
                    families = Family::ALL.into();
                }
                let rows = families
                    .into_iter()
                    .filter_map(|family| errors::by_code(family, code));
                hits.extend(rows.map(|(printer, error)| Hit {
                    printer,
                    error,
                    words: &error.says[0],
                    weight: error.weight.max(Weight::Effect),
                    span: span.clone(),
                    captures: Vec::new(),
                }));
            }
        }
        before = [before[1], before[2], word];
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'-'
}

fn number(word: &str) -> Option<i64> {
    match word.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

/// Whether a number that follows these words is an API's error code.
fn announce_a_code(words: [&str; 3]) -> bool {
    let is_of_another = |word: &&str| {
        let mut starts = WORDS_OF_OTHER_CODES.iter();
        *word != "returned" && starts.any(|start| word.starts_with(start))
    };
    let mut endings = WORDS_BEFORE_A_CODE.iter();
    endings.any(|ending| words[2].ends_with(ending)) && !words.iter().any(is_of_another)
}

/// Whether the number at `span` is what an API's `function` gave, as in `hipInit(): 101` or
/// `clBuildProgram(-11)`. In brackets, only a negative number is no argument.
fn follows_a_call(log: &Log, span: &Range<usize>, function: &str) -> bool {
    let before = &log.lower[..span.start];
    let is_negative = log.lower[span.start..].starts_with('-');
    let name = match before.strip_suffix("(): ") {
        Some(name) => name,
        None if is_negative => before.trim_end_matches([' ', '(', ':', '=']),
        None => return false,
    };
    // A bare `cl -1` or `vulkan -1` is an option, and a function's name has capitals.
    name.ends_with(function) && {
        let name = name.len() - function.len()..name.len();
        let is_camel_case = log.text[name.clone()].starts_with(char::is_lowercase)
            && log.text[name.clone()] != *function;
        is_camel_case && log.mentions_a_gpu(name)
    }
}
