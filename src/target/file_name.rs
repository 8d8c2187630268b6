//! The names of targets, as builds write them into the names of files and folders.

use std::ops::Range;

const PREFIXES: [&str; 4] = ["gfx", "sm_", "sm", "compute_"];
const GENERIC_SUFFIX: &str = "-generic";

/// Where `name` has a target such as `gfx90a-xnack+`, `gfx110X`, `gfx11-generic` or `sm90`.
pub fn target_span(name: &str) -> Option<Range<usize>> {
    let prefix = PREFIXES
        .iter()
        .find_map(|prefix| find_prefix(name, prefix))?;

    let mut rest = name[prefix.end..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    rest = without_generic_suffix(rest).unwrap_or(rest);
    for feature in ["sramecc", "xnack"] {
        rest = without_feature(rest, feature).unwrap_or(rest);
    }
    Some(prefix.start..name.len() - rest.len())
}

/// The processor that `name` has in it, without features.
pub fn processor(name: &str) -> Option<&str> {
    let target = &name[target_span(name)?];
    let feature = ["sramecc", "xnack"]
        .iter()
        .filter_map(|feature| target.find(feature))
        .min();
    Some(feature.map_or(target, |start| &target[..start - 1]))
}

/// Finds `prefix` where it starts a word and a digit follows it.
fn find_prefix(name: &str, prefix: &str) -> Option<Range<usize>> {
    for (start, _) in name.match_indices(prefix) {
        let end = start + prefix.len();
        let starts_a_word = !name[..start].ends_with(char::is_alphabetic);
        if starts_a_word && name[end..].starts_with(|c: char| c.is_ascii_digit()) {
            return Some(start..end);
        }
    }
    None
}

/// A generic target may have one more digit before its suffix, as `gfx10-3-generic` has.
fn without_generic_suffix(rest: &str) -> Option<&str> {
    if let Some(after) = rest.strip_prefix(GENERIC_SUFFIX) {
        return Some(after);
    }
    let after_digit = rest
        .strip_prefix('-')?
        .strip_prefix(|c: char| c.is_ascii_digit())?;
    after_digit.strip_prefix(GENERIC_SUFFIX)
}

fn without_feature<'a>(rest: &'a str, feature: &str) -> Option<&'a str> {
    rest.strip_prefix(['-', ':', '_'])?
        .strip_prefix(feature)?
        .strip_prefix(['+', '-'])
}
