//! Finds targets in a line, and tells those of a GPU from those of a build.

use std::ops::Range;

use super::{leading_number, words};
use crate::base::facts::nvidia;
use crate::base::target::{Gpu, Vendor, amd, intel, product};

/// How many words before a target may say whose it is.
const CUE_WORDS: usize = 8;
/// No processor of AMD's has a longer name. rocm-smi has printed gfx90a as `gfx9010`.
const LAST_PLAUSIBLE: &str = "gfx1999";

/// After one of these, a target is one that code is built for or that a tool supports.
#[rustfmt::skip]
const BUILD_CUES: &[&str] = &[
    "support", "supports", "supported", "supporting", "built", "build", "building", "compiled", "compiling",
    "requires", "required", "require", "needs", "minimum", "maximum", "least", "available", "offload", "targets",
    "list", "archs", "architectures", "capabilities", "gencode", "mcpu", "dependencies",
];
const BUILD_SETTINGS: [&str; 4] = ["rocm_arch", "cuda_arch", "-arch=", "-arch "];
/// After one of these, it is the machine's after all.
const MACHINE_CUES: [&str; 7] = ["your", "found", "detected", "but", "device", "got", "is"];
const LOWER_BOUNDS: [&str; 6] = [
    "+ ",
    " or higher",
    " or later",
    " or newer",
    " or above",
    " and above",
];

/// What stands between `capability` and its number.
const LINKS: [&str; 4] = ["major/minor version number", "of", "is", "sm"];

pub struct Found {
    pub gpu: Gpu,
    pub span: Range<usize>,
    pub is_of_a_build: bool,
    /// It is a compute capability, which HIP makes up for AMD's GPUs too.
    pub is_capability: bool,
}

/// `line` is in lower case.
pub fn find(line: &str) -> Vec<Found> {
    let mut all: Vec<Found> = Vec::new();
    for (start, word) in words(line) {
        let after_last = all.last().map_or(0, |last| last.span.end);
        if start < after_last {
            continue;
        }
        let Some(mut found) = target_at(line, start, word) else {
            continue;
        };

        let before = &line[after_last..start];
        found.is_of_a_build |= follows_build_cue(before)
            || LOWER_BOUNDS
                .iter()
                .any(|it| line[found.span.end..].starts_with(it));
        // A machine's GPUs are never listed by their targets alone on one line.
        if let Some(last) = all.last_mut()
            && last.gpu.processor() != found.gpu.processor()
            && words(before).all(|(_, word)| ["and", "or", "ptx"].contains(&word))
        {
            last.is_of_a_build = true;
            found.is_of_a_build = true;
        }
        all.push(found);
    }
    all
}

fn target_at(line: &str, start: usize, word: &str) -> Option<Found> {
    let rest = &line[start..];
    let after_word = &rest[word.len()..];
    let (gpu, length) = match word {
        "gfx" => kernel_version(rest)?,
        _ if word.starts_with("gfx") => amd_target(rest, word)?,
        "intel" if rest.starts_with(intel::SYCL_PREFIX) => whole_target(rest)?,
        "capability" | "cc" | "cap" => return capability(line, start + word.len()),
        "compute" if after_word.starts_with([':', '=']) => {
            return capability(line, start + word.len());
        }
        "sm" if after_word.starts_with(' ') => return capability(line, start + word.len()),
        "major" => return major_and_minor(line, start),
        _ if word == "compute" || word.starts_with("sm") => whole_target(rest)?,
        _ => pci_id(line, start, word)?,
    };

    let span = start..start + length;
    (!is_in_a_name(line, &span)).then_some(Found {
        gpu,
        span,
        is_of_a_build: word == "compute",
        is_capability: false,
    })
}

/// Such as `gfx90a:sramecc+:xnack-`, or Mesa's `gfx1103_r1`.
fn amd_target(text: &str, processor: &str) -> Option<(Gpu, usize)> {
    let isa = amd::Isa::parse_gpu(processor).ok()?;
    let is_plausible = processor.len() == LAST_PLAUSIBLE.len() && processor <= LAST_PLAUSIBLE;
    if !isa.is_known() && !is_plausible {
        return None;
    }

    let mut length = processor.len();
    let endings = [":sramecc+", ":sramecc-", ":xnack+", ":xnack-"];
    while let Some(ending) = endings.iter().find(|it| text[length..].starts_with(**it)) {
        length += ending.len();
    }
    let gpu = Gpu::Amd(amd::Isa::from_label(&text[..length]));
    if text[length..].starts_with("_r1") || text[length..].starts_with("_r2") {
        length += "_r1".len();
    }
    Some((gpu, length))
}

/// The kernel's `gfx_target_version 110000`.
fn kernel_version(text: &str) -> Option<(Gpu, usize)> {
    let rest = text
        .strip_prefix("gfx_target_version")?
        .trim_start_matches([' ', ':', '=']);
    let number = leading_number(rest);
    let isa = amd::Isa::from_kernel_version(number.parse().ok()?);
    isa.is_known()
        .then_some((Gpu::Amd(isa), text.len() - rest.len() + number.len()))
}

/// Such as `sm_90a`, `sm90` or `intel_gpu_pvc`.
fn whole_target(text: &str) -> Option<(Gpu, usize)> {
    let name = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()?;
    let gpu = Gpu::of_target(name).ok()?;
    let is_known = match gpu {
        Gpu::Nvidia(sm) => name.contains('_') || nvidia::by_sm(sm).is_some(),
        _ => true,
    };
    is_known.then_some((gpu, name.len()))
}

/// Such as `10de:2684`, Windows's `VEN_10DE&DEV_2684`, or the `[0x56a0]` in a name of Intel's.
fn pci_id(line: &str, start: usize, word: &str) -> Option<(Gpu, usize)> {
    let (before, rest) = line.split_at(start);
    let (vendor, device) = match word {
        "ven" => rest.strip_prefix("ven_")?.get(..13)?.split_once("&dev_")?,
        "1002" | "10de" | "8086" => (word, rest[4..].strip_prefix(':')?.get(..4)?),
        // lspci says so of a GPU that is newer than its list.
        _ if before.ends_with("nvidia corporation device ") => ("10de", word),
        _ if before.ends_with("intel corporation device ") => ("8086", word),
        _ if before.ends_with("[amd/ati] device ") => ("1002", word),
        _ if before.ends_with("graphics [") => ("8086", word.strip_prefix("0x")?),
        _ => return None,
    };
    let vendor = Vendor::of_pci_id(u32::from_str_radix(vendor, 16).ok()?)?;
    // Intel's ids are known only by their start, which its other devices share.
    if vendor == Vendor::Intel
        && !["graphics", "vga", "display"]
            .iter()
            .any(|it| line.contains(it))
    {
        return None;
    }
    let gpu = product::by_pci_id(vendor, u32::from_str_radix(device, 16).ok()?)?;
    Some((gpu, word.len()))
}

/// The number from `start` on, as in `capability 8.9`, `capability: (8, 9)` or `compute=8.9`.
fn capability(line: &str, start: usize) -> Option<Found> {
    let is_mark = |c| " :=('\"".contains(c);
    let mut rest = line[start..].trim_start_matches(is_mark);
    if let Some(link) = LINKS.iter().find(|link| rest.starts_with(**link)) {
        rest = rest[link.len()..].trim_start_matches(is_mark);
    }

    let number = leading_number(rest);
    let (major, minor, length) = match number.split_once('.') {
        Some((major, minor)) => (major, minor, number.len()),
        None => {
            let minor = leading_number(rest[number.len()..].strip_prefix(", ")?);
            (number, minor, number.len() + 2 + minor.len())
        }
    };
    of_capability(major, minor, start..line.len() - rest.len() + length)
}

/// As in PyTorch's `major=8, minor=9`.
fn major_and_minor(line: &str, start: usize) -> Option<Found> {
    let rest = line[start..].strip_prefix("major=")?;
    let major = leading_number(rest);
    let minor = leading_number(rest[major.len()..].strip_prefix(", minor=")?);
    of_capability(major, minor, start..start + "major".len())
}

fn of_capability(major: &str, minor: &str, span: Range<usize>) -> Option<Found> {
    let sm = format!("{major}{minor}").parse().ok()?;
    (minor.len() == 1 && nvidia::by_sm(sm).is_some()).then_some(Found {
        gpu: Gpu::Nvidia(sm),
        span,
        is_of_a_build: false,
        is_capability: true,
    })
}

/// Whether the target is a part of the name of a file, a package or a kernel.
fn is_in_a_name(line: &str, span: &Range<usize>) -> bool {
    let before = &line[..span.start];
    let is_glued = |mut text: std::str::Chars, next: fn(&mut std::str::Chars) -> Option<char>| {
        next(&mut text).is_some_and(|c| "_-./".contains(c))
            && next(&mut text).is_some_and(|c| c.is_ascii_alphanumeric())
    };
    // Forums turn the two dashes after the triple into one.
    let has_triple = before.trim_end_matches('-').ends_with("amdhsa");
    (is_glued(before.chars(), |text| text.next_back()) && !has_triple)
        || is_glued(line[span.end..].chars(), |text| text.next())
            && !line[span.clone()].starts_with("ven")
}

/// The nearest cue decides. `not supported` speaks of the machine's GPU.
fn follows_build_cue(before: &str) -> bool {
    let before = before.rsplit(". ").next().unwrap_or(before);
    let last_key = before.trim_end().rsplit(' ').next().unwrap_or_default();
    if BUILD_SETTINGS
        .iter()
        .any(|it| last_key.contains(it) || before.ends_with(it))
    {
        return true;
    }

    let runs = before.rsplit(|c: char| !c.is_ascii_alphanumeric());
    let mut earlier = runs.filter(|word| !word.is_empty()).take(CUE_WORDS);
    while let Some(word) = earlier.next() {
        if BUILD_CUES.contains(&word) {
            return !earlier
                .next()
                .is_some_and(|it| ["not", "t", "no"].contains(&it));
        }
        if MACHINE_CUES.contains(&word) && (word != "is" || !before.contains("minimum")) {
            return false;
        }
    }
    false
}
