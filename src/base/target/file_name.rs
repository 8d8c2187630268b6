//! The names of targets and toolkits, as builds write them into the names of files and folders.

use std::ops::Range;

use super::{Gpu, amd};
use crate::base::facts::{self, TOOLKIT_WORDS, Toolkit};

const PREFIXES: [&str; 4] = ["gfx", "sm_", "sm", "compute_"];
const FEATURES: [&str; 2] = ["sramecc", "xnack"];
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

/// The toolkit in a name such as `libquant_rocm62.so` or `cuda_v12`, and where its number is.
pub fn toolkit_span(name: &str) -> Option<(Range<usize>, Toolkit)> {
    for (word, platform) in TOOLKIT_WORDS {
        for separator in ["", "_", "-", "_v"] {
            let Some(prefix) = find_prefix(name, &format!("{word}{separator}")) else {
                continue;
            };
            let rest = &name[prefix.end..];
            let number = rest
                .split(|c: char| !c.is_ascii_digit() && c != '.')
                .next()?;
            let number = number.trim_end_matches('.');
            let span = prefix.end..prefix.end + number.len();
            return Some((span, Toolkit::parse(platform, number)?));
        }
    }
    None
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toolkits_are_read_as_packages_write_them() {
        let toolkit = |name| toolkit_span(name).map(|(_, toolkit)| toolkit.to_string());
        for (name, expected) in [
            ("libquant_rocm62.so", "ROCm 6.2"),
            ("libquant_rocm714.so", "ROCm 7.14"),
            ("libquant_rocm100.so", "ROCm 10.0"),
            ("rocm-6.4.1", "ROCm 6.4"),
            ("libquant_cuda118.so", "CUDA 11.8"),
            ("cuda_v12", "CUDA 12.0"),
            ("ops_cu130.so", "CUDA 13.0"),
        ] {
            assert_eq!(toolkit(name).as_deref(), Some(expected));
        }
        assert_eq!(toolkit("libcudart.so.12"), None);
        assert_eq!(toolkit("libicu72.so"), None);
    }
}
