//! A name as the user gives it to `--name` or an exception.

use std::fmt;
use std::str::FromStr;

use rayon::prelude::*;

use super::outline::{self, is_word};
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
        let test = |name: &str| {
            name.contains(&self.text) || self.glob.as_ref().is_some_and(|glob| glob.is_match(name))
        };
        test(&names.mangled(id)) || test(&names.demangled(id))
    }

    /// Those of `candidates` that match. If none does, the text is taken for a name that another
    /// tool spelt its own way, or that kcheck shortened.
    pub fn select(&self, names: &Names, candidates: &[NameId]) -> Vec<NameId> {
        let selected = those(candidates, |id| self.matches(names, id));
        if !selected.is_empty() {
            return selected;
        }
        let (text, tag) = split_tag(without_descriptor_suffix(self.text.trim()));
        let selected = those(candidates, |id| names.bytes(id) == text.as_bytes());
        if !selected.is_empty() {
            return selected;
        }
        let text = text.strip_prefix("void ").unwrap_or(text);
        // Every spelling has the function's own name, which is much quicker to look for.
        let own_name = outline::family(text)
            .rsplit("::")
            .next()
            .unwrap_or_default();
        let own_name = own_name.split(|c| !is_word(c)).next().unwrap_or_default();
        let related = those(candidates, |id| {
            let name = names.demangled(id);
            name.contains(own_name) && tag.is_none_or(|tag| tag == shorten::tag(&name))
        });
        for keeps_scopes in [true, false] {
            let wanted = plain_spelling(text, keeps_scopes);
            let selected = those(&related, |id| {
                has_pieces(&plain_spelling(&names.demangled(id), keeps_scopes), &wanted)
            });
            if !selected.is_empty() {
                return selected;
            }
        }
        Vec::new()
    }

    /// Whether the text is the whole of the name, or the whole of it up to its parameters.
    pub fn is_whole(&self, names: &Names, id: NameId) -> bool {
        let text = without_descriptor_suffix(self.text.trim());
        let demangled = names.demangled(id);
        let function = outline::split_parameters(&demangled).0;
        [&*names.mangled(id), &demangled, function].contains(&text)
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

fn those(candidates: &[NameId], is_wanted: impl Fn(NameId) -> bool + Sync) -> Vec<NameId> {
    candidates
        .par_iter()
        .copied()
        .filter(|&id| is_wanted(id))
        .collect()
}

fn without_descriptor_suffix(text: &str) -> &str {
    let mut suffixes = DESCRIPTOR_SUFFIXES.iter();
    suffixes
        .find_map(|suffix| text.strip_suffix(suffix))
        .unwrap_or(text)
}

fn split_tag(text: &str) -> (&str, Option<&str>) {
    match text.rsplit_once(" #") {
        Some((name, tag)) if tag.chars().all(|c| c.is_ascii_hexdigit()) => (name, Some(tag)),
        _ => (text, None),
    }
}

/// The name without what tools disagree on: spaces, `const`, and how a constant shows its type.
fn plain_spelling(name: &str, keeps_scopes: bool) -> String {
    let mut name = name.to_string();
    for (spelling, plain) in SPELLINGS {
        name = name.replace(spelling, plain);
    }
    let name = outline::without_scopes(&name, |_, _| !keeps_scopes);
    let mut plain = String::new();
    for piece in name.split_inclusive(|c| !is_word(c)) {
        let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !is_word(c)).len());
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
    text.truncate(outline::split_parameters(text).0.len());
}

/// Whether the pieces between the ellipses of `wanted` are in `name`, in their order.
fn has_pieces(name: &str, wanted: &str) -> bool {
    if !wanted.contains('…') {
        return name.contains(wanted);
    }
    let mut rest = name;
    for piece in wanted.split('…') {
        let piece = piece.trim_matches(|c| !is_word(c));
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
        assert_eq!(plain_spelling(ours, true), "scale<float,64,1,-1>(float*)");
        assert_eq!(plain_spelling(nsight, true), "scale<float,64,1,-1>(float*)");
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
