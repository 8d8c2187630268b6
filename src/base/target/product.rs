//! GPUs by the names under which they are sold.

use super::{Gpu, Vendor, known};

/// The words of brands, series and forms, none of which tells one chip from another.
#[rustfmt::skip]
const IGNORED_WORDS: &[&str] = &[
    "amd", "radeon", "instinct", "nvidia", "geforce", "tesla", "quadro", "intel", "arc", "r", "tm",
    "pro", "rx", "rtx", "gtx", "graphics", "gpu", "data", "center", "laptop", "generation", "super",
    "pcie", "nvl", "oam", "vf", "edition",
];

/// For each vendor, the words that mark a product as that vendor's.
const BRANDS: [(Vendor, &[&str]); 3] = [
    (Vendor::Amd, &["rx", "radeon", "amd"]),
    (
        Vendor::Nvidia,
        &["rtx", "gtx", "geforce", "nvidia", "quadro"],
    ),
    (Vendor::Intel, &["arc", "intel"]),
];

const MAX_SUGGESTIONS: usize = 3;
/// A name is suggested only if its Jaro-Winkler similarity is above this.
const MIN_SIMILARITY: f64 = 0.8;

/// The GPU of the product called `name`, with or without its brand, in any letter case and spacing.
pub fn find(name: &str) -> Option<Gpu> {
    let whole = words_of(name).concat();
    let model = model_of(name);
    let vendor = vendor_named_in(name);

    let mut best = None;
    for known in known::all() {
        // Vendors reuse one another's numbers.
        if vendor.is_some() && vendor != known.gpu.vendor() {
            continue;
        }
        for product in known.products {
            if words_of(product).concat() == whole {
                return Some(known.gpu);
            }
            if best.is_none() && model_of(product) == model && series_agree(name, product) {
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

/// A name with a brand has to say `PRO` if the product does: `Quadro RTX 6000` is no `RTX PRO 6000`.
fn series_agree(name: &str, product: &str) -> bool {
    let is_pro = |text: &str| words_of(text).iter().any(|word| word == "pro");
    let have_brands = vendor_named_in(name).is_some() && vendor_named_in(product).is_some();
    !have_brands || is_pro(name) || !is_pro(product)
}

fn vendor_named_in(name: &str) -> Option<Vendor> {
    let words = words_of(name);
    for (vendor, brand) in BRANDS {
        if words.iter().any(|word| brand.contains(&word.as_str())) {
            return Some(vendor);
        }
    }
    None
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_not_taken_for_another_vendors_with_the_same_number() {
        let vendor = |name| find(name).and_then(|gpu| gpu.vendor());
        assert_eq!(vendor("NVIDIA A40"), Some(Vendor::Nvidia));
        assert_ne!(vendor("Intel Arc Pro A40"), Some(Vendor::Nvidia));
        assert_eq!(vendor("Radeon 860M"), Some(Vendor::Amd));
        assert_ne!(vendor("GeForce GTX 860M"), Some(Vendor::Amd));
    }
}
