//! Leaves out the folders above the paths that the user gave.

use std::collections::BTreeMap;
use std::path::Path;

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
        self.whole
            .replace_all_with(text, &mut result, |found, path, result| {
                let before = text[..found.start()].chars().next_back();
                let after = text[found.end()..].chars().next();
                let is_whole_path = before.is_none_or(|c| " '\"(".contains(c))
                    && after.is_none_or(|c| " '\"),;:/".contains(c));

                result.push_str(if is_whole_path {
                    &self.short[found.pattern()]
                } else {
                    path
                });
                true
            });
        result
    }
}
