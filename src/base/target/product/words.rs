//! The words of a product's name, and what each says about the chip.

use std::borrow::Cow;
use std::ops::Range;

use crate::base::target::Vendor;

/// The words that tell the vendor and nothing more.
#[rustfmt::skip]
const BRANDS: [(Vendor, &[&str]); 3] = [
    (Vendor::Amd, &["amd", "ati", "radeon", "instinct", "ryzen"]),
    (Vendor::Nvidia, &["nvidia", "geforce", "tesla", "jetson"]),
    (Vendor::Intel, &["intel", "arc"]),
];

/// The series and generations. Their numbers repeat, so a name that has one of these words means
/// only products that have it too: a GTX 570 is no MX570.
#[rustfmt::skip]
const SERIES: [(Vendor, &[&str]); 3] = [
    (Vendor::Amd, &["rx", "hd", "mi", "wx", "vega", "navi", "firepro"]),
    (Vendor::Nvidia, &["rtx", "gtx", "gt", "mx", "ada", "blackwell"]),
    (Vendor::Intel, &["uhd", "flex"]),
];

/// The words that tell neither the vendor nor the chip.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "r", "tm", "graphics", "gpu", "series", "data", "center", "generation", "edition", "agx", "dgx", "hgx", "oam",
    "nvgpu",
];

/// Words that go with a model, and are none by themselves.
const QUALIFIERS: &[&str] = &["pro", "quadro", "embedded", "r5", "r7", "r9"];

/// What people write without a space before or after a model's number.
const PREFIXES: [&str; 9] = ["rtx", "gtx", "gt", "rx", "mx", "mi", "wx", "navi", "vega"];
pub const SUFFIXES: [&str; 7] = ["xtx", "xt", "gre", "ti", "super", "ada", "d"];
const CHIP_FORMS: [&str; 4] = ["m", "bm", "gl", "glm"];
/// What belongs to the number before it, even after a space.
const ENDINGS: [&str; 3] = ["m", "s", "gb"];

pub struct Word<'a> {
    pub text: Cow<'a, str>,
    pub span: Range<usize>,
}

/// The words of a text in lower case. `rx7900xt` is three, and `80 gb` is one.
pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let span = start..start + run.len();
        start = span.end + 1;
        if run.is_empty() {
            continue;
        }

        let run = &text[span.clone()];
        if let Some(last) = words.last_mut()
            && ENDINGS.contains(&run)
            && is_number(&last.text)
            && &text[last.span.end..span.start] == " "
        {
            last.text.to_mut().push_str(run);
            last.span.end = span.end;
            continue;
        }

        let mut at = span.start;
        for part in parts_of(run).into_iter().filter(|part| !part.is_empty()) {
            words.push(Word {
                text: part.into(),
                span: at..at + part.len(),
            });
            at += part.len();
        }
    }
    words
}

/// The series, the model and the suffix in one run of letters and digits.
fn parts_of(run: &str) -> [&str; 3] {
    let is_digit = |c: char| c.is_ascii_digit();
    let (Some(first), Some(last)) = (run.find(is_digit), run.rfind(is_digit)) else {
        return ["", run, ""];
    };

    // lspci has `TU117M` and `GV100GL` for the forms of NVIDIA's chips.
    if (first, last) == (2, 4) && CHIP_FORMS.contains(&&run[5..]) && !PREFIXES.contains(&&run[..2])
    {
        return ["", &run[..5], ""];
    }

    let start = if PREFIXES.contains(&&run[..first]) {
        first
    } else {
        0
    };
    let end = if SUFFIXES.contains(&&run[last + 1..]) {
        last + 1
    } else {
        run.len()
    };
    [&run[..start], &run[start..end], &run[end..]]
}

fn vendor_in(table: &[(Vendor, &[&str])], word: &str) -> Option<Vendor> {
    let (vendor, _) = table.iter().find(|(_, words)| words.contains(&word))?;
    Some(*vendor)
}

/// The vendor that alone uses this word.
pub fn vendor_of(word: &str) -> Option<Vendor> {
    match word {
        "quadro" | "titan" | "tegra" => Some(Vendor::Nvidia),
        "iris" => Some(Vendor::Intel),
        _ => vendor_in(&BRANDS, word).or_else(|| vendor_in(&SERIES, word)),
    }
}

pub fn is_series(word: &str) -> bool {
    vendor_in(&SERIES, word).is_some()
}

/// Whether two names that differ only in this word are the same.
pub fn is_idle(word: &str) -> bool {
    FILLERS.contains(&word) || vendor_in(&BRANDS, word).is_some()
}

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Such as `80gb`, `hbm3` or `sxm4`.
pub fn is_memory_or_socket(word: &str) -> bool {
    let size = word.strip_suffix("gb").or_else(|| word.strip_suffix('g'));
    size.is_some_and(|size| !size.is_empty() && is_number(size))
        || ["hbm", "sxm", "gddr", "pcie"]
            .iter()
            .any(|start| word.starts_with(start))
}

/// Whether it could be a model's number, such as `4090`, `h100` or `8060s`.
pub fn is_numbered_model(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
        && !is_memory_or_socket(word)
        && !QUALIFIERS.contains(&word)
}

/// A name without the words that say nothing of the chip.
pub struct Name {
    pub vendor: Option<Vendor>,
    pub words: Vec<String>,
}

impl Name {
    pub fn of(text: &str) -> Self {
        let text = text.to_ascii_lowercase();
        let all = split(&text);
        let telling = all.iter().filter(|word| !is_idle(&word.text));
        Self {
            vendor: all.iter().find_map(|word| vendor_of(&word.text)),
            words: telling.map(|word| word.text.to_string()).collect(),
        }
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// The word that tells the most: `7900` in RX 7900 XTX, or `titan` in TITAN V.
    pub fn model(&self) -> Option<&str> {
        let words = || self.words.iter().map(String::as_str);
        let is_own_word = |word: &&str| !is_series(word) && !QUALIFIERS.contains(word);
        // These series have products with no model.
        let is_enough = |word: &&str| ["vega", "uhd", "r5", "r7"].contains(word);
        words()
            .find(|word| is_numbered_model(word))
            .or_else(|| words().find(is_own_word))
            .or_else(|| words().find(is_enough))
    }
}
