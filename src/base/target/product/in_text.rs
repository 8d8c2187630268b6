//! Finds the names of products and chips in a line of any text.

use std::ops::Range;

use super::words::{self, Name, Word};
use super::{INDEX, distinct_gpus, ryzen};
use crate::base::target::{Gpu, Vendor};

/// No name has more words, with its brand and trademark signs.
const MAX_WORDS: usize = 12;
/// The words of a Ryzen's name up to its model, as in `Ryzen AI 9 HX PRO 370`.
const MAX_RYZEN_WORDS: usize = 7;

/// These start a name though they are no brand.
const OTHER_FIRST_WORDS: [&str; 4] = ["orin", "steam", "grid", "dgx"];
/// After one of these, a model is a GPU's even if it is not known.
#[rustfmt::skip]
const GPU_BRANDS: &[&str] = &["geforce", "quadro", "rtx", "gtx", "radeon", "instinct", "firepro", "arc", "iris", "uhd"];
/// What follows `Graphics` in the names of software.
const SOFTWARE: [&str; 5] = ["driver", "drivers", "compiler", "compute", "software"];

pub struct Mention {
    pub span: Range<usize>,
    pub vendor: Vendor,
    /// What it may be. None if kcheck does not know the product.
    pub gpus: Vec<Gpu>,
    pub kind: MentionKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MentionKind {
    Product,
    /// A name such as `Navi 31` or `AD102`.
    Chip,
    /// A model with no brand, such as `A100`, which may be something else.
    BareModel,
    /// A CPU that has a GPU in it, which need not be in use.
    Processor,
}

struct Line<'a> {
    text: &'a str,
    words: Vec<Word<'a>>,
    /// The vendors that it names.
    vendors: Vec<Vendor>,
}

pub fn mentions_in(line: &str) -> Vec<Mention> {
    let text = line.to_ascii_lowercase();
    let words = words::split(&text);
    let mut vendors = Vec::from_iter(words.iter().filter_map(|word| words::vendor_of(&word.text)));
    vendors.sort();
    vendors.dedup();
    let line = Line {
        text: &text,
        words,
        vendors,
    };

    let mut mentions = Vec::new();
    let mut covered = 0;
    for (index, word) in line.words.iter().enumerate() {
        if word.span.start >= covered
            && let Some(mention) = line.mention_at(index)
        {
            covered = mention.span.end;
            mentions.push(mention);
        }
    }
    mentions
}

impl Line<'_> {
    fn mention_at(&self, index: usize) -> Option<Mention> {
        let first = &*self.words[index].text;
        let is_branded = words::vendor_of(first).is_some() || OTHER_FIRST_WORDS.contains(&first);
        if !is_branded && !INDEX.by_model.contains_key(first) && first != "strix" {
            return None;
        }

        let phrase = self.phrase_from(index);
        if let Some(chip) = self.chip(phrase) {
            return Some(chip);
        }
        if phrase.iter().take(2).any(|word| word.text == "ryzen") {
            return self.processor(index);
        }
        // lspci has `Vega 10` for another chip than the product of that name.
        if first == "vega" {
            return None;
        }
        if is_branded {
            self.product(phrase)
        } else {
            self.bare_model(phrase)
        }
    }

    /// The words from `index` on that nothing but spaces, dashes and trademark signs keep apart.
    fn phrase_from(&self, index: usize) -> &[Word<'_>] {
        let words = &self.words[index..];
        let is_sign = |word: &Word| ["r", "tm", "pascal", "nvgpu"].contains(&&*word.text);
        let are_joined = |pair: &[Word]| {
            let gap = &self.text[pair[0].span.end..pair[1].span.start];
            let may_have_brackets = is_sign(&pair[0]) || is_sign(&pair[1]);
            let joins = |c| " -_+®™".contains(c) || (may_have_brackets && "()".contains(c));
            gap.chars().all(joins) && !gap.contains(" - ")
        };
        let pairs = words.windows(2).take(MAX_WORDS - 1);
        &words[..=pairs.take_while(|pair| are_joined(pair)).count()]
    }

    fn span_of(&self, words: &[Word]) -> Range<usize> {
        let span = words[0].span.start..words[words.len() - 1].span.end;
        let text = &self.text[span.clone()];
        let is_open = text.matches('(').count() > text.matches(')').count();
        if is_open && self.text[span.end..].starts_with(')') {
            return span.start..span.end + 1;
        }
        span
    }

    /// Many chips are called by plain words, so the line has to name their vendor too.
    fn chip(&self, phrase: &[Word]) -> Option<Mention> {
        for length in (1..=phrase.len().min(2)).rev() {
            let span = self.span_of(&phrase[..length]);
            let name = Name::of(&self.text[span.clone()]);
            let Some(model) = name.model().filter(|_| name.words.len() == length) else {
                continue;
            };

            let products = INDEX.of_model(model).iter();
            let gpus =
                distinct_gpus(products.filter(|it| it.is_chip && it.name.words == name.words));
            let vendor = gpus.first().and_then(Gpu::vendor);
            if let Some(vendor) = vendor.filter(|vendor| self.vendors.contains(vendor)) {
                return Some(Mention {
                    span,
                    vendor,
                    gpus,
                    kind: MentionKind::Chip,
                });
            }
        }
        None
    }

    /// A name such as `AMD Ryzen 7 7840HS w/ Radeon 780M Graphics`.
    fn processor(&self, index: usize) -> Option<Mention> {
        let phrase = self.phrase_from(index);
        let is_model = |word: &Word| word.text.len() > 1 && words::is_numbered_model(&word.text);
        let length = phrase.iter().take(MAX_RYZEN_WORDS).position(is_model)? + 1;
        let mut span = self.span_of(&phrase[..length]);
        let name = &self.text[span.clone()];
        let found = ryzen::find(name).or_else(|| INDEX.look_up(&Name::of(name)));
        let mut gpus = found.map(|found| found.gpus).unwrap_or_default();

        if let [with, radeon, next, ..] = &self.words[index + length..]
            && ["w", "with"].contains(&&*with.text)
            && radeon.text == "radeon"
            && !["rx", "pro", "ai"].contains(&&*next.text)
            && let Some(built_in) = self.product(self.phrase_from(index + length + 1))
        {
            span.end = built_in.span.end;
            if gpus.len() != 1 && built_in.gpus.len() == 1 {
                gpus = built_in.gpus;
            }
        }
        Some(Mention {
            span,
            vendor: Vendor::Amd,
            gpus,
            kind: MentionKind::Processor,
        })
    }

    fn product(&self, phrase: &[Word]) -> Option<Mention> {
        let words = self.words_of_name(phrase);
        let span = self.span_of(words);
        let name = Name::of(&self.text[span.clone()]);
        let has_gpu_brand = words.iter().any(|word| GPU_BRANDS.contains(&&*word.text));

        // `AMD 5600` is more likely a CPU, and `nvidia-580` is a package.
        let is_only_a_number = matches!(&name.words[..], [word] if words::is_number(word));
        if is_only_a_number
            && !has_gpu_brand
            && (name.vendor != Some(Vendor::Nvidia) || name.words[0].len() < 4)
        {
            return None;
        }

        let gpus = INDEX.look_up(&name).map(|found| found.gpus);
        if gpus.is_none() && !self.is_unknown_gpu(phrase, words.len(), has_gpu_brand) {
            return None;
        }
        let gpus = gpus.unwrap_or_default();
        Some(Mention {
            span,
            vendor: name.vendor.or_else(|| gpus.first()?.vendor())?,
            gpus,
            kind: MentionKind::Product,
        })
    }

    /// The start of `phrase` that is a name: brands and series, a model, and what may follow that.
    fn words_of_name<'p, 'w>(&self, phrase: &'p [Word<'w>]) -> &'p [Word<'w>] {
        let is_leading = |word: &&Word| {
            let text = &*word.text;
            words::is_idle(text) || INDEX.leading_words.contains(text) || text == "uhd"
        };
        let leading = phrase.iter().take_while(is_leading).count();
        let Some(model) = phrase.get(leading).filter(|word| self.is_model(word)) else {
            return &phrase[..leading.max(1)];
        };

        let namesakes = INDEX.of_model(&model.text);
        let belongs = |word: &Word| {
            let text = &*word.text;
            (words::is_idle(text) && words::vendor_of(text).is_none())
                || words::is_memory_or_socket(text)
                || words::SUFFIXES.contains(&text)
                || namesakes.iter().any(|product| product.name.has(text))
        };
        let rest = &phrase[leading + 1..];
        let mut trailing = rest.iter().take_while(|word| belongs(word)).count();
        // In `my RTX 3050 a week ago`, the letter is no part of the name.
        if trailing > 0 && trailing < rest.len() && rest[trailing - 1].text == "a" {
            trailing -= 1;
        }
        &phrase[..leading + 1 + trailing]
    }

    fn is_model(&self, word: &Word) -> bool {
        let mut next = self.text[word.span.end..].chars();
        let is_version =
            next.next() == Some('.') && next.next().is_some_and(|c| c.is_ascii_digit());
        let is_listed = INDEX.of_model(&word.text).iter().any(|it| !it.is_chip);
        !is_version && (is_listed || words::is_numbered_model(&word.text))
    }

    /// Whether the first `length` words name a GPU, though not one that is listed.
    fn is_unknown_gpu(&self, phrase: &[Word], length: usize, has_gpu_brand: bool) -> bool {
        let words = &phrase[..length];
        let text = &self.text[self.span_of(words)];
        let next = phrase.get(length).map_or("", |word| &word.text);
        if !text.contains(' ') {
            return false;
        }

        match words
            .iter()
            .find(|word| words::is_numbered_model(&word.text))
        {
            Some(_) if has_gpu_brand || text.contains("hd graphics") => true,
            Some(model) => {
                let digits = model.text.trim_matches(char::is_alphabetic);
                // The branches of the driver, toolkits and targets look like models.
                let is_software = ["r", "cu", "sm", "v"]
                    .iter()
                    .any(|it| model.text.strip_prefix(it) == Some(digits));
                words::vendor_of(&words[0].text) == Some(Vendor::Nvidia)
                    && model.text.starts_with(char::is_alphabetic)
                    && digits.len() >= 3
                    && words::is_number(digits)
                    && !is_software
            }
            None => {
                let is_as_drivers_say = has_gpu_brand || text.contains("(r)") || next == "device";
                text.ends_with("graphics") && is_as_drivers_say && !SOFTWARE.contains(&next)
            }
        }
    }

    /// A name such as `A100-SXM4-40GB` or `7900 XTX`.
    fn bare_model(&self, phrase: &[Word]) -> Option<Mention> {
        let words = self.words_of_name(phrase);
        let span = self.span_of(words);
        let model = &*words[0].text;
        let is_distinctive = if words::is_number(model) {
            words.len() > 1 && model.len() == 4 && words::SUFFIXES.contains(&&*words[1].text)
        } else {
            model.len() >= 4
                && model.starts_with(char::is_alphabetic)
                && words::is_numbered_model(model)
        };
        // Hashes, paths and the names of hosts have such letters and digits in them.
        let is_edge =
            |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "\"'`()[]|,;".contains(c));
        let after = self.text[span.end..].trim_start_matches('.');
        if !is_distinctive
            || !is_edge(self.text[..span.start].chars().next_back())
            || !is_edge(after.chars().next())
        {
            return None;
        }

        let gpus = INDEX.look_up(&Name::of(&self.text[span.clone()]))?.gpus;
        Some(Mention {
            span,
            vendor: gpus.first()?.vendor()?,
            gpus,
            kind: if words.len() > 1 {
                MentionKind::Product
            } else {
                MentionKind::BareModel
            },
        })
    }
}
