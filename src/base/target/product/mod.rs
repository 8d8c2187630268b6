//! GPUs by the names under which they are sold, and by their PCI ids.

mod in_text;
mod ryzen;
mod words;

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

pub use self::in_text::{Mention, MentionKind, mentions_in};
use self::words::Name;
use super::{Gpu, Vendor, intel, known};
use crate::base::facts::products::{self as table, Row};

const MAX_SUGGESTIONS: usize = 3;
/// A name is suggested only if its Jaro-Winkler similarity is above this.
const MIN_SIMILARITY: f64 = 0.8;

/// The series whose products people call by their numbers alone.
const SERIES_OF_BARE_NUMBERS: [&str; 3] = ["rtx", "gtx", "rx"];

struct Product {
    gpu: Gpu,
    /// As the vendor writes it.
    title: &'static str,
    name: Name,
    is_chip: bool,
}

#[derive(Default)]
struct Index {
    by_model: HashMap<String, Vec<Product>>,
    /// The words that some name has before its model.
    leading_words: HashSet<String>,
    /// The words that some name has after its model.
    trailing_words: HashSet<String>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for row in table::rows() {
        for gpu in gpus_of(&row) {
            index.add(gpu, &row);
        }
    }
    index
});

/// The GPUs that a name may stand for.
pub struct Found {
    pub gpus: Vec<Gpu>,
    /// It is all of some product's name, so that no further word would tell the GPUs apart.
    pub is_whole_name: bool,
}

fn gpus_of(row: &Row) -> Vec<Gpu> {
    if row.target != table::INTEL {
        return Vec::from_iter(Gpu::of_target(row.target));
    }
    let ids = row.pci_ids.iter();
    ids.filter_map(|&id| by_pci_id(Vendor::Intel, id)).collect()
}

impl Index {
    fn add(&mut self, gpu: Gpu, row: &Row) {
        let Some(title) = row.name else {
            return;
        };
        let name = Name::of(title);
        let Some(model) = name.model().map(String::from) else {
            return;
        };

        let mut parts = name.words.splitn(2, |word| *word == model);
        let mut next_part = || parts.next().unwrap_or_default().to_vec();
        self.leading_words.extend(next_part());
        self.trailing_words.extend(next_part());
        self.by_model.entry(model).or_default().push(Product {
            gpu,
            title,
            name,
            is_chip: row.is_chip,
        });
    }

    fn products(&self) -> impl Iterator<Item = &Product> {
        self.by_model.values().flatten()
    }

    fn of_model(&self, model: &str) -> &[Product] {
        self.by_model.get(model).map_or(&[], Vec::as_slice)
    }

    /// The products that `name` may mean. People leave out the last letter of MI300X or K40m.
    fn candidates(&self, name: &Name, model: &str) -> Vec<&Product> {
        let mut found = Vec::from_iter(self.of_model(model));
        found.retain(|product| product.may_be_called(name));
        if found.is_empty() && (name.has("mi") || model.starts_with('k')) {
            for letter in 'a'..='z' {
                found.extend(self.of_model(&format!("{model}{letter}")));
            }
            found.retain(|product| product.may_be_called(name));
        }
        found
    }

    fn look_up(&self, name: &Name) -> Option<Found> {
        let mut best = self.candidates(name, name.model()?);
        let shared = |product: &Product| {
            let words = product.name.words.iter();
            words.filter(|word| name.has(word)).count()
        };
        let most = best.iter().map(|product| shared(product)).max()?;
        best.retain(|product| shared(product) == most);

        let is_whole = |product: &&Product| product.name.words.len() == most;
        let is_whole_name = best.iter().any(is_whole);
        if is_whole_name {
            best.retain(is_whole);
        }
        Some(Found {
            gpus: distinct_gpus(best),
            is_whole_name,
        })
    }
}

impl Product {
    fn may_be_called(&self, name: &Name) -> bool {
        // Vendors reuse one another's numbers.
        if name.vendor.is_some() && name.vendor != self.gpu.vendor() {
            return false;
        }
        if let [number] = &name.words[..]
            && words::is_number(number)
            && (name.vendor.is_none() || self.name.words.len() > 1)
        {
            return SERIES_OF_BARE_NUMBERS.iter().any(|it| self.name.has(it));
        }

        let mut series = name.words.iter().filter(|word| words::is_series(word));
        series.all(|word| self.name.has(word))
    }
}

fn distinct_gpus<'a>(products: impl IntoIterator<Item = &'a Product>) -> Vec<Gpu> {
    let mut gpus = Vec::from_iter(products.into_iter().map(|product| product.gpu.clone()));
    gpus.sort();
    gpus.dedup();
    gpus
}

/// The GPUs of the product called `text`, with or without its brand, in any letter case and spacing.
pub fn find(text: &str) -> Option<Found> {
    if let Some(found) = ryzen::find(text) {
        return Some(found);
    }

    // The lists have names such as `Instinct MI60 / MI50`.
    if let Some((first, second)) = text.split_once('/') {
        let mut found = find_one(first)?;
        found
            .gpus
            .extend(find_one(second).into_iter().flat_map(|it| it.gpus));
        found.gpus.sort();
        found.gpus.dedup();
        return Some(found);
    }
    find_one(text)
}

fn find_one(text: &str) -> Option<Found> {
    let name = Name::of(text);
    let model = name.model()?;
    let is_known = |word: &String| {
        word == model
            || words::is_memory_or_socket(word)
            || INDEX.leading_words.contains(word)
            || INDEX.trailing_words.contains(word)
    };
    if !name.words.iter().all(is_known) {
        return None;
    }
    INDEX.look_up(&name)
}

/// The one GPU that a driver means by `name`, which may have words of any kind around the product's.
pub fn find_in(name: &str) -> Option<Gpu> {
    let mut mentions = mentions_in(name).into_iter();
    let mention = mentions.find(|mention| mention.gpus.len() == 1)?;
    mention.gpus.into_iter().next()
}

/// The GPUs of NVIDIA's whose names nvidia-smi would cut short to `start`.
pub fn cut_short_to(start: &str) -> Vec<Gpu> {
    let start = start.to_ascii_lowercase();
    let start = start.strip_prefix("nvidia ").unwrap_or(&start);
    distinct_gpus(INDEX.products().filter(|product| {
        let own = product.title.get(..start.len());
        product.gpu.vendor() == Some(Vendor::Nvidia)
            && own.is_some_and(|own| own.eq_ignore_ascii_case(start))
    }))
}

pub fn by_pci_id(vendor: Vendor, id: u32) -> Option<Gpu> {
    static BY_ID: LazyLock<HashMap<(Option<Vendor>, u32), Gpu>> = LazyLock::new(|| {
        let mut gpus = HashMap::default();
        for row in table::rows() {
            if let Ok(gpu) = Gpu::of_target(row.target) {
                let key = |&id| ((gpu.vendor(), id), gpu.clone());
                gpus.extend(row.pci_ids.iter().map(key));
            }
        }
        gpus
    });

    if vendor == Vendor::Intel {
        let isa = intel::Isa::from_device_id(id);
        return isa.is_known().then_some(Gpu::Intel(isa));
    }
    BY_ID.get(&(Some(vendor), id)).cloned()
}

/// The names of the best-known products and of the targets that are most like `name`.
pub fn nearest(name: &str) -> Vec<String> {
    let gist = |text: &str| {
        let mut words = Name::of(text).words;
        words.retain(|word| !SERIES_OF_BARE_NUMBERS.contains(&word.as_str()));
        words.concat()
    };
    // In a number, the letter O is most likely a mistyped zero.
    let wanted = gist(name).replace("oo", "00");
    let mut candidates = Vec::new();
    for known in known::all() {
        let products = known.products.iter().map(ToString::to_string);
        for candidate in products.chain([known.gpu.to_string()]) {
            let similarity = strsim::jaro_winkler(&wanted, &gist(&candidate));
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
    use crate::base::wording::list_all;

    fn found(name: &str) -> String {
        find(name).map_or_else(String::new, |found| list_all(found.gpus))
    }

    #[test]
    fn every_listed_name_gives_its_gpu_alone_and_in_a_line() {
        for product in INDEX.products().filter(|product| !product.is_chip) {
            let name = format!("{} {}", product.gpu.vendor().unwrap(), product.title);
            let found = find(&name).unwrap_or_else(|| panic!("{name}"));
            assert!(found.is_whole_name, "{name}");
            assert!(found.gpus.contains(&product.gpu), "{name}");

            let mentions = mentions_in(&format!("Device: {name} (8192 MiB)"));
            let has_it = |mention: &Mention| mention.gpus.contains(&product.gpu);
            assert!(mentions.iter().any(has_it), "{name} in a line");
        }
    }

    #[test]
    fn the_names_that_are_shown_beside_a_gpu_give_that_gpu() {
        for known in known::all() {
            for name in known.products {
                let gpus = Gpu::all_called(name).unwrap();
                assert!(gpus.contains(&known.gpu), "{name}");
            }
        }
    }

    #[test]
    fn the_words_around_a_number_tell_the_chip() {
        for (name, expected) in [
            ("NVIDIA A40", "sm_86"),
            ("Intel Arc Pro A40", "acm-g11"),
            ("Radeon 860M", "gfx1152"),
            ("GeForce GTX 860M", "sm_30, sm_50"),
            ("RTX 3050", "sm_86"),
            ("RTX 3050 A", "sm_89"),
            ("Quadro RTX 6000", "sm_75"),
            ("rtx 6000 ada", "sm_89"),
            ("RTX 6000 Pro", "sm_120"),
            ("RTX 6000", "sm_75, sm_89, sm_120"),
            ("rx6800", "gfx1030"),
            ("RX 6800 M", "gfx1031"),
            ("Radeon 7800M", "gfx601, gfx1101"),
            ("MI300", "gfx942"),
            ("Instinct MI60 / MI50", "gfx906"),
            ("Radeon HD 5700", ""),
            ("A100 80 GB", "sm_80"),
            ("Ryzen AI Max+ PRO 395", "gfx1151"),
            ("AMD Ryzen 7 7840U", "gfx1103"),
            ("Ryzen 9 7945HX", "gfx1036"),
            ("Ryzen 9 5950X", ""),
            ("Ryzen 5 7500F", ""),
            ("GTX 570", ""),
            ("RTX 8000 Ada", ""),
            ("H100 A100", ""),
            ("1100", ""),
            ("Radeon Graphics", ""),
        ] {
            assert_eq!(found(name), expected, "{name}");
        }
    }
}
