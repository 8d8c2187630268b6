//! Finds the rules that can explain an error message.

use super::{ALL, Rule};

/// The words after which a number is an error code, and not a line number in a traceback.
const WORDS_BEFORE_A_CODE: [&str; 4] = ["error", "code", "status", "returned"];

/// The rules with a pattern that occurs in `text`. A pattern that few rules share says the most, so
/// their rules come first.
pub fn rules_matching(text: &str) -> Vec<&'static Rule> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let text = words.join(" ").to_lowercase();

    let mut found = Vec::new();
    for rule in ALL {
        let patterns = rule
            .error_patterns
            .iter()
            .filter(|pattern| occurs(pattern, &text));
        if let Some(rivals) = patterns.map(rules_with).min() {
            found.push((rivals, rule));
        }
    }
    found.sort_by_key(|&(rivals, _)| rivals);
    found.into_iter().map(|(_, rule)| rule).collect()
}

fn rules_with(pattern: &&str) -> usize {
    ALL.iter()
        .filter(|rule| rule.error_patterns.contains(pattern))
        .count()
}

fn occurs(pattern: &str, text: &str) -> bool {
    if pattern.parse::<i32>().is_err() {
        return text.contains(&pattern.to_lowercase());
    }

    let is_separator = |c: char| !c.is_alphanumeric() && c != '.' && c != '-';
    let words: Vec<&str> = text
        .split(is_separator)
        .filter(|word| !word.is_empty())
        .collect();
    let is_code = |pair: &[&str]| {
        pair[1] == pattern
            && WORDS_BEFORE_A_CODE
                .iter()
                .any(|word| pair[0].ends_with(word))
    };
    words == [pattern] || words.windows(2).any(is_code) && !text.contains("http error")
}
