//! Leaves out the folders above the paths that the user gave.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR_STR, Path};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::model::Inventory;

pub struct InputPaths {
    whole: AhoCorasick,
    /// The short form of each of `whole`.
    short: Vec<String>,
}

impl InputPaths {
    pub fn of(inventory: &Inventory) -> Self {
        let mut paths = BTreeMap::<&str, String>::new();
        for package in inventory.packages.values() {
            let name = Path::new(&package.name).file_name().unwrap_or(".".as_ref());
            paths.insert(&package.name, name.to_string_lossy().into());
        }
        for node in inventory.nodes.values() {
            if let Some(origin) = &node.origin {
                paths.insert(&node.label, origin.relative.to_string_lossy().into());
            }
        }
        paths.retain(|whole, _| whole.contains('/'));
        // Programs on Windows write the same paths with backslashes.
        let spellings = paths.into_iter().flat_map(|(whole, short)| {
            ["/", MAIN_SEPARATOR_STR]
                .map(|separator| (whole.replace('/', separator), short.clone()))
        });
        let paths = BTreeMap::from_iter(spellings);

        let whole = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(paths.keys())
            .expect("the paths are far below the limit of 2 GiB");
        Self {
            whole,
            short: paths.into_values().collect(),
        }
    }

    pub fn shorten(&self, text: &str) -> String {
        let mut result = String::new();
        let mut copied = 0;
        for found in self.whole.find_iter(text) {
            if is_whole_path(text, found.range()) {
                result.push_str(&text[copied..found.start()]);
                result.push_str(&self.short[found.pattern()]);
                copied = found.end();
            }
        }
        result + &text[copied..]
    }
}

/// Whether `range` of `text` starts where a path does, and ends where a path or a folder does.
fn is_whole_path(text: &str, range: Range<usize>) -> bool {
    let before = text[..range.start].chars().next_back();
    let after = text[range.end..].chars().next();
    before.is_none_or(|c| " '\"(".contains(c)) && after.is_none_or(|c| " '\"),;:/\\".contains(c))
}
