//! A name as the user gives it to `--name` or an exception.

use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;

use super::outline::{self, is_word_char};
use super::{NameId, Names, Wildcard, shorten};

/// AMD's tools print the name of a kernel's descriptor, which has one of these endings.
const DESCRIPTOR_SUFFIXES: [&str; 3] = [" [clone .kd]", " (.kd)", ".kd"];

/// Demanglers and profilers spell these differently. The second spelling stands for both.
const SPELLINGS: [(&str, &str); 4] = [
    ("(anonymous namespace)::", ""),
    ("<unnamed>::", ""),
    ("{anonymous}::", ""),
    ("...", "…"),
];

/// A part of the mangled or demangled name or, if it holds `*` or `?`, a pattern for the whole of
/// either.
#[derive(Debug, Clone)]
pub struct NamePattern {
    text: String,
    glob: Option<Wildcard>,
}

/// What becomes of each `scope::` in a name.
#[derive(Clone, Copy, PartialEq)]
enum Scopes {
    Keep,
    Drop,
}

impl FromStr for NamePattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut glob = None;
        if text.contains(['*', '?']) {
            // Brackets and braces are common in C++ names, so they stand for themselves.
            let escaped = globset::escape(text)
                .replace("[*]", "*")
                .replace("[?]", "?");
            glob = Some(escaped.parse()?);
        }
        Ok(Self {
            text: text.into(),
            glob,
        })
    }
}

impl NamePattern {
    pub fn matches(&self, names: &Names, id: NameId) -> bool {
        self.matches_text(&names.mangled(id)) || self.matches_text(&names.demangled(id))
    }

    /// A piece of plain text that every name which matches has in it. It may be empty.
    pub fn telling_piece(&self) -> &str {
        // Patterns that look alike mostly differ in a number or a hash.
        let rank = |piece: &&str| (piece.contains(|c: char| c.is_ascii_digit()), piece.len());
        let pieces = self.text.split(['*', '?', '\\', '/']);
        pieces.max_by_key(rank).unwrap_or_default()
    }

    fn matches_text(&self, name: &str) -> bool {
        name.contains(&self.text) || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
    }

    /// Those of `candidates` that match. If none does, the text is taken for a name that another
    /// tool spelt its own way, or that kcheck shortened.
    pub fn select(&self, names: &Names, candidates: &[NameId]) -> Vec<NameId> {
        let matching = filter(candidates, |id| self.matches(names, id));
        if !matching.is_empty() {
            return matching;
        }

        let (text, tag) = split_tag(without_descriptor_suffix(self.text.trim()));
        let equal = filter(candidates, |id| names.bytes(id) == text.as_bytes());
        if !equal.is_empty() {
            return equal;
        }

        // Every spelling has the function's own name, which is much quicker to look for.
        let text = text.strip_prefix("void ").unwrap_or(text);
        let function = function_name(text);
        let related = filter(candidates, |id| {
            let name = names.demangled(id);
            name.contains(function) && tag.is_none_or(|tag| tag == shorten::tag(&name))
        });
        select_by_plain_spelling(names, &related, text)
    }

    /// Whether the text is the whole of the name, or the whole of it up to its parameters.
    pub fn is_whole(&self, names: &Names, id: NameId) -> bool {
        let text = without_descriptor_suffix(self.text.trim());
        let demangled = names.demangled(id);
        let (function, _) = outline::split_parameters(&demangled);
        [&*names.mangled(id), &demangled, function].contains(&text)
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

fn filter(candidates: &[NameId], is_wanted: impl Fn(NameId) -> bool + Sync) -> Vec<NameId> {
    let ids = candidates.par_iter().copied();
    ids.filter(|&id| is_wanted(id)).collect()
}

/// The first word after the scopes of a function, such as `gemm` in `demo::gemm<float>`.
fn function_name(text: &str) -> &str {
    let family = outline::family(text);
    let unscoped = family.rsplit("::").next().unwrap_or_default();
    let mut words = unscoped.split(|c| !is_word_char(c));
    words.next().unwrap_or_default()
}

/// Scopes are left out of the comparison only if no candidate matches with them.
fn select_by_plain_spelling(names: &Names, candidates: &[NameId], text: &str) -> Vec<NameId> {
    for scopes in [Scopes::Keep, Scopes::Drop] {
        let wanted = plain_spelling(text, scopes);
        let selected = filter(candidates, |id| {
            has_pieces(&plain_spelling(&names.demangled(id), scopes), &wanted)
        });
        if !selected.is_empty() {
            return selected;
        }
    }
    Vec::new()
}

fn without_descriptor_suffix(text: &str) -> &str {
    let mut suffixes = DESCRIPTOR_SUFFIXES.iter();
    suffixes
        .find_map(|suffix| text.strip_suffix(suffix))
        .unwrap_or(text)
}

/// Splits off the tag, such as ` #1a2b`, that tells shortened names apart.
fn split_tag(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once(" #") {
        Some((name, tag)) if tag.chars().all(|c| c.is_ascii_hexdigit()) => (name, Some(tag)),
        _ => (text, None),
    }
}

/// The name without what tools disagree on: spaces, `const`, and how a constant shows its type.
fn plain_spelling(name: &str, scopes: Scopes) -> String {
    let mut name = name.to_string();
    for (spelling, plain) in SPELLINGS {
        name = name.replace(spelling, plain);
    }
    let name = outline::without_scopes(&name, |_, _| scopes == Scopes::Drop);

    let mut plain = String::new();
    for piece in name.split_inclusive(|c| !is_word_char(c)) {
        let word = piece.trim_end_matches(|c| !is_word_char(c));
        let separator = &piece[word.len()..];
        match word {
            "const" => {}
            "true" => plain.push('1'),
            "false" => plain.push('0'),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                drop_cast(&mut plain);
                plain.push_str(word.trim_end_matches(['u', 'l', 'U', 'L']));
            }
            _ => plain.push_str(word),
        }
        if separator == "-" {
            drop_cast(&mut plain);
        }
        plain.push_str(separator.trim());
    }
    plain
}

/// Takes a cast such as `(unsigned int)` off the end.
fn drop_cast(text: &mut String) {
    let (before, _cast) = outline::split_parameters(text);
    text.truncate(before.len());
}

/// Whether the pieces between the ellipses of `wanted` are in `name`, in their order.
fn has_pieces(name: &str, wanted: &str) -> bool {
    if !wanted.contains('…') {
        return name.contains(wanted);
    }

    let mut rest = name;
    for piece in wanted.split('…') {
        let piece = piece.trim_matches(|c| !is_word_char(c));
        let Some(start) = rest.find(piece) else {
            return false;
        };
        rest = &rest[start + piece.len()..];
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_that_spell_a_name_differently_agree() {
        let ours = "(anonymous namespace)::scale<float, 64u, true, -1>(float const*)";
        let nsight = "<unnamed>::scale<float, (unsigned int)64, (bool)1, (int)-1>(const float *)";
        assert_eq!(
            plain_spelling(ours, Scopes::Keep),
            "scale<float,64,1,-1>(float*)"
        );
        assert_eq!(
            plain_spelling(nsight, Scopes::Keep),
            "scale<float,64,1,-1>(float*)"
        );
    }

    #[test]
    fn an_ellipsis_stands_for_anything() {
        assert!(has_pieces(
            "sort<a<float>,256>(int)",
            "so…<…,float,…,256,…>"
        ));
        assert!(!has_pieces(
            "sort<a<double>,256>(int)",
            "so…<…,float,…,256,…>"
        ));
    }
}
