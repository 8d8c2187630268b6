//! The names of targets, as builds write them into the names of files and folders.

use std::ops::Range;

use crate::base::facts;
use crate::base::target::{Gpu, Target, amd};

const PREFIXES: [&str; 4] = ["gfx", "sm_", "sm", "compute_"];
const FEATURES: [&str; 2] = ["sramecc", "xnack"];
/// `gfx9` and `gfx11` name families, and `gfx1` does not.
const FAMILIES_OF_ONE_DIGIT: [&str; 2] = ["gfx8", "gfx9"];
const GENERIC_SUFFIX: &str = "-generic";

/// Where `name` has a target such as `gfx90a-xnack+`, `gfx110X`, `gfx11-generic` or `sm90`.
pub fn target_span(name: &str) -> Option<Range<usize>> {
    let prefix = PREFIXES
        .iter()
        .find_map(|prefix| find_prefix(name, prefix))?;

    let mut rest = name[prefix.end..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    rest = without_generic_suffix(rest).unwrap_or(rest);
    for feature in FEATURES {
        rest = without_feature(rest, feature).unwrap_or(rest);
    }
    Some(prefix.start..name.len() - rest.len())
}

/// The processor that `name` has in it, without features.
pub fn processor(name: &str) -> Option<&str> {
    let target = &name[target_span(name)?];
    let starts = FEATURES.iter().filter_map(|feature| target.find(feature));
    match starts.min() {
        // A separator comes before the feature.
        Some(start) => Some(&target[..start - 1]),
        None => Some(target),
    }
}

/// The GPU that `name` has in it, if it has exactly one and kcheck knows that one.
pub fn only_gpu(name: &str) -> Option<Gpu> {
    let span = target_span(name)?;
    if target_span(&name[..span.start]).is_some() || target_span(&name[span.end..]).is_some() {
        return None;
    }

    let processor = processor(name)?;
    if let Some(digits) = processor.strip_prefix("sm") {
        let sm = digits.trim_matches(['_', 'a', 'f']).parse().ok()?;
        return facts::nvidia::by_sm(sm).map(|_| Gpu::Nvidia(sm));
    }
    let isa = amd::Isa::from_label(processor);
    (isa.is_known() && !isa.is_generic()).then_some(Gpu::Amd(isa))
}

/// Where `name` has `target` or its family, as `gfx110X`, `sm90` or `Sm100a` do, in any letter case.
pub fn span_of(name: &str, target: &Target) -> Option<Range<usize>> {
    let own = target.namesake()?.processor().replace('_', "");
    if let (Some(span), Some(named)) = (target_span(name), processor(name)) {
        let named = named.replace("compute", "sm").replace('_', "");
        let is_named = match target {
            Target::Amd(_) => {
                let family = named.trim_end_matches(['x', 'X']);
                let is_family =
                    family.len() > "gfx1".len() || FAMILIES_OF_ONE_DIGIT.contains(&family);
                (is_family && own.starts_with(family))
                    || named.starts_with(&own)
                    || target.suits(&Gpu::Amd(amd::Isa::from_label(&named)))
            }
            _ => named.trim_end_matches(char::is_alphabetic) == own,
        };
        return is_named.then_some(span);
    }

    // Only the code itself can vouch for a name such as `dg2`, or for one in the middle of a word.
    let spelling = target.to_string().replace('_', "");
    let lower_case = name.to_ascii_lowercase();
    [spelling, own].iter().find_map(|spelling| {
        let start = lower_case.find(spelling)?;
        let end = start + spelling.len();
        (!name[end..].starts_with(|c: char| c.is_ascii_digit())).then_some(start..end)
    })
}

/// Finds `prefix` where it starts a word and a digit follows it.
pub(super) fn find_prefix(name: &str, prefix: &str) -> Option<Range<usize>> {
    // Few names have it, and this test is much quicker than the search.
    if !name.contains(prefix) {
        return None;
    }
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
