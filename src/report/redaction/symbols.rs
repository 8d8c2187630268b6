//! Hides the names of kernels and variables wherever they turn up, as in the name of a file.

use foldhash::HashSet;

use crate::base::names::NameId;
use crate::base::names::stable::pseudonym;
use crate::base::target::Gpu;
use crate::base::wording::file_name;
use crate::model::{Inventory, NodeId};

/// A shorter identifier tells nothing, and would match many words by chance.
const MIN_LENGTH: usize = 3;
/// The most parts of a word such as `my_kernel_v2` that are tried as one name.
const MAX_PARTS: usize = 16;
/// What a toolchain puts in front of a name to make a file's name of it.
const FILE_PREFIXES: [&str; 2] = ["__grp__", "lib"];

/// Every name and every identifier inside a mangled name, in lower case.
pub struct SymbolWords(HashSet<String>);

impl SymbolWords {
    pub fn of(inventory: &Inventory) -> Self {
        let mut words = Self(HashSet::default());
        for name in inventory.names.ids() {
            let name = inventory.names.mangled(name);
            for word in name.split(|c| !is_word_part(c)).chain(identifiers(&name)) {
                words.add(word);
            }
        }

        for entry in &inventory.cache_entries {
            words.add_file_name(inventory, entry.node, entry.kernel.into_iter());
        }
        for image in inventory.images.values() {
            words.add_file_name(inventory, image.node, image.kernel_names());
        }
        // Code that is kept as plain data is labelled with its symbol.
        for node in inventory.nodes.values().filter(|node| node.is_data) {
            if !node.label.contains(' ') {
                words.add(&node.label);
            }
        }
        words
    }

    fn add(&mut self, word: &str) {
        if word.len() >= MIN_LENGTH && word.contains(char::is_alphabetic) {
            self.0.insert(word.to_lowercase());
        }
    }

    /// A compiler such as Triton names a file after a part of its kernel's name.
    fn add_file_name(
        &mut self,
        inventory: &Inventory,
        node: NodeId,
        mut kernels: impl Iterator<Item = NameId>,
    ) {
        let path = &inventory.nodes[inventory.file_node(node)].label;
        let name = file_name(path);
        let stem = without_prefix(name.split('.').next().unwrap_or(name));
        if kernels.any(|kernel| inventory.names.mangled(kernel).starts_with(stem)) {
            self.add(stem);
        }
    }

    pub fn hide(&self, text: &str) -> String {
        let mut result = String::new();
        for piece in text.split_inclusive(|c| !is_word_part(c)) {
            let word = piece.trim_end_matches(|c| !is_word_part(c));
            result += &self.hide_in_word(word);
            result += &piece[word.len()..];
        }
        result
    }

    /// Replaces the longest runs of the word's parts that are names: `add` in `libadd_gfx90a`.
    fn hide_in_word(&self, word: &str) -> String {
        if self.is_name(word) {
            return pseudonym(word.as_bytes());
        }

        let stem = without_prefix(word);
        let parts: Vec<&str> = stem.split('_').collect();
        let mut shown = Vec::new();
        let mut rest = &parts[..];
        while let [first, ..] = rest {
            let mut lengths = (1..=rest.len().min(MAX_PARTS)).rev();
            let length = lengths.find(|&length| self.is_name(&rest[..length].join("_")));
            shown.push(match length {
                Some(length) => pseudonym(rest[..length].join("_").as_bytes()),
                None => (*first).to_owned(),
            });
            rest = &rest[length.unwrap_or(1)..];
        }
        format!("{}{}", &word[..word.len() - stem.len()], shown.join("_"))
    }

    fn is_name(&self, word: &str) -> bool {
        self.0.contains(&word.to_lowercase()) && Gpu::of_target(word).is_err()
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn without_prefix(name: &str) -> &str {
    let mut stems = FILE_PREFIXES.iter();
    let stem = stems.find_map(|prefix| name.strip_prefix(prefix));
    stem.unwrap_or(name)
}

/// The identifiers in a mangled name, each of which follows its length.
fn identifiers(mangled: &str) -> Vec<&str> {
    let mut found = Vec::new();
    if !mangled.starts_with("_Z") && !mangled.starts_with("_R") {
        return found;
    }

    let mut rest = mangled;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let digits = &rest[start..];
        rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let length = digits[..digits.len() - rest.len()].parse().unwrap_or(0);

        // A number may also be a value or a back-reference, so the search goes on inside.
        found.extend(rest.get(..length));
    }
    found
}
