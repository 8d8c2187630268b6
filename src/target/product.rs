//! GPUs by the names under which they are sold.

use super::{Gpu, known};

/// The words of brands, series and forms, none of which tells one chip from another.
#[rustfmt::skip]
const IGNORED_WORDS: &[&str] = &[
    "amd", "radeon", "instinct", "nvidia", "geforce", "tesla", "quadro", "intel", "arc", "r", "tm",
    "pro", "rx", "rtx", "gtx", "graphics", "gpu", "data", "center", "laptop", "generation", "super",
    "pcie", "nvl", "oam", "vf", "edition",
];

/// For each vendor, the words that mark a product as that vendor's.
const BRANDS: [&[&str]; 3] = [
    &["rx", "radeon", "amd"],
    &["rtx", "gtx", "geforce", "nvidia", "quadro"],
    &["arc", "intel"],
];

const MAX_SUGGESTIONS: usize = 3;
/// A name is suggested only if its Jaro-Winkler similarity is above this.
const MIN_SIMILARITY: f64 = 0.8;

/// The GPU of the product called `name`, with or without its brand, in any letter case and spacing.
pub fn find(name: &str) -> Option<Gpu> {
    let whole = words_of(name).concat();
    let model = model_of(name);

    let mut best = None;
    for known in known::all() {
        for product in known.products {
            if words_of(product).concat() == whole {
                return Some(known.gpu);
            }
            if best.is_none() && model_of(product) == model && brands_agree(name, product) {
                best = Some(known.gpu.clone());
            }
        }
    }
    best
}

/// Like [`find`], for a name that a driver gave and that may go on with words of any kind.
pub fn find_in(name: &str) -> Option<Gpu> {
    let words = words_of(name);
    (1..=words.len())
        .rev()
        .find_map(|length| find(&words[..length].join(" ")))
}

/// Vendors reuse numbers, so a series or a brand in the name must not be another's.
fn brands_agree(name: &str, product: &str) -> bool {
    let is_pro = |text: &str| words_of(text).iter().any(|word| word == "pro");
    match (brand_of(name), brand_of(product)) {
        // `Quadro RTX 6000` is not `RTX PRO 6000`.
        (Some(one), Some(other)) => one == other && (is_pro(name) || !is_pro(product)),
        _ => true,
    }
}

/// The index in [`BRANDS`] of the vendor that `name` mentions.
fn brand_of(name: &str) -> Option<usize> {
    let words = words_of(name);
    let is_mentioned = |brand: &&[&str]| words.iter().any(|word| brand.contains(&word.as_str()));
    BRANDS.iter().position(is_mentioned)
}

fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
        .collect()
}

/// The part of a name that tells the chip: `7900xtx` for `AMD Radeon RX 7900 XTX`.
fn model_of(name: &str) -> String {
    let mut words = words_of(name);
    words.retain(|word| !IGNORED_WORDS.contains(&word.as_str()) && !is_memory_or_socket(word));
    words.concat()
}

/// Such as `80gb`, `hbm3` or `sxm4`.
fn is_memory_or_socket(word: &str) -> bool {
    let size = word
        .strip_suffix("gb")
        .filter(|size| size.parse::<u32>().is_ok());
    size.is_some() || word.starts_with("hbm") || word.starts_with("sxm")
}

/// The names of the products and processors that are most like `name`.
pub fn nearest(name: &str) -> Vec<String> {
    // In a number, the letter O is most likely a mistyped zero.
    let wanted = model_of(name).replace("oo", "00");
    let mut candidates = Vec::new();
    for known in known::all() {
        let products = known.products.iter().map(ToString::to_string);
        for candidate in products.chain([known.gpu.to_string()]) {
            let similarity = strsim::jaro_winkler(&wanted, &model_of(&candidate));
            if similarity > MIN_SIMILARITY {
                candidates.push((similarity, candidate));
            }
        }
    }

    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
    candidates.truncate(MAX_SUGGESTIONS);
    candidates.into_iter().map(|(_, name)| name).collect()
}
