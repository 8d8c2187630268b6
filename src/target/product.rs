//! GPUs by the names under which they are sold.

use super::{Gpu, known};

/// The words of brands, series and forms, none of which tells one chip from another.
const IDLE_WORDS: [&str; 27] = [
    "amd",
    "radeon",
    "instinct",
    "nvidia",
    "geforce",
    "tesla",
    "quadro",
    "intel",
    "arc",
    "r",
    "tm",
    "pro",
    "rx",
    "rtx",
    "gtx",
    "graphics",
    "gpu",
    "data",
    "center",
    "laptop",
    "generation",
    "super",
    "pcie",
    "nvl",
    "oam",
    "vf",
    "edition",
];

/// The GPU of the product called `name`, with or without its brand, in any letter case and spacing.
pub fn find(name: &str) -> Option<Gpu> {
    let words = telling_words(name);
    let whole = squeezed(&words_of(name));

    let mut best = None;
    for known in known::all() {
        for product in known.products {
            if squeezed(&words_of(product)) == whole {
                return Some(known.gpu);
            }
            if squeezed(&telling_words(product)) == squeezed(&words)
                && has_its_series(name, product)
            {
                best = best.or(Some(known.gpu.clone()));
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
fn has_its_series(name: &str, product: &str) -> bool {
    const SERIES: [&[&str]; 3] = [
        &["rx", "radeon", "amd"],
        &["rtx", "gtx", "geforce", "nvidia", "quadro"],
        &["arc", "intel"],
    ];

    let series_of = |text: &str| {
        let words = words_of(text);
        SERIES
            .iter()
            .position(|series| words.iter().any(|word| series.contains(&word.as_str())))
    };
    let is_pro = |text: &str| words_of(text).iter().any(|word| word == "pro");
    match (series_of(name), series_of(product)) {
        // `Quadro RTX 6000` is not `RTX PRO 6000`.
        (Some(one), Some(other)) => one == other && (is_pro(name) || !is_pro(product)),
        _ => true,
    }
}

fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
        .collect()
}

fn telling_words(name: &str) -> Vec<String> {
    let mut words = words_of(name);
    words.retain(|word| !IDLE_WORDS.contains(&word.as_str()) && !is_memory_or_socket(word));
    words
}

/// Such as `80gb`, `hbm3` or `sxm4`.
fn is_memory_or_socket(word: &str) -> bool {
    let size = word
        .strip_suffix("gb")
        .filter(|size| size.parse::<u32>().is_ok());
    size.is_some() || word.starts_with("hbm") || word.starts_with("sxm")
}

fn squeezed(words: &[String]) -> String {
    words.concat()
}

/// The names of the products and processors that are most like `name`.
pub fn nearest(name: &str) -> Vec<String> {
    const MOST: usize = 3;
    const LEAST_LIKENESS: f64 = 0.8;

    // In a number, the letter is most likely a mistyped digit.
    let wanted = squeezed(&telling_words(name)).replace("oo", "00");
    let mut candidates = Vec::new();
    for known in known::all() {
        let products = known.products.iter().map(ToString::to_string);
        for candidate in products.chain([known.gpu.to_string()]) {
            let likeness = strsim::jaro_winkler(&wanted, &squeezed(&telling_words(&candidate)));
            if likeness > LEAST_LIKENESS {
                candidates.push((likeness, candidate));
            }
        }
    }
    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
    candidates
        .into_iter()
        .take(MOST)
        .map(|(_, name)| name)
        .collect()
}
