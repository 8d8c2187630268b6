//! Finds the exceptions for a file or a name, without trying each exception on each of them.

use std::collections::BTreeSet;
use std::path::Path;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};
use la_arena::ArenaMap;

use crate::base::names::NameId;
use crate::base::path::SlashPath;
use crate::judge::config::{Config, Exception};
use crate::model::{FileId, Finding, Inventory, Node, NodeId};

/// An index of the exceptions. It names each by its position in the config.
pub struct Matcher<'a> {
    exceptions: &'a [Exception],
    inventory: &'a Inventory,
    /// The exceptions with neither a path nor a name, by rule.
    general: HashMap<&'a str, Vec<usize>>,
    /// The exceptions whose path matches each file, or a package around it.
    by_file: ArenaMap<FileId, BTreeSet<usize>>,
    names: Prefilter,
    /// The rules that have an exception with a name. The names of other rules need no demangling.
    rules_with_names: HashSet<&'a str>,
}

/// Finds the patterns that can match a text, by a piece of plain text that each must find there.
struct Prefilter {
    /// `None` if there are too many patterns to index, so that all have to be tried.
    searcher: Option<AhoCorasick>,
    /// The exception of each piece.
    owners: Vec<usize>,
}

impl<'a> Matcher<'a> {
    pub fn new(config: &'a Config, inventory: &'a Inventory) -> Self {
        let exceptions = &config.exceptions[..];
        let mut general = HashMap::<&str, Vec<usize>>::default();
        for (index, exception) in exceptions.iter().enumerate() {
            if exception.path.is_none() && exception.name.is_none() {
                general.entry(exception.rule).or_default().push(index);
            }
        }

        let named = exceptions
            .iter()
            .filter(|exception| exception.name.is_some());
        Self {
            exceptions,
            inventory,
            general,
            by_file: match_files(config, inventory),
            names: Prefilter::new(exceptions, |exception| {
                exception.name.as_ref().map(ToString::to_string)
            }),
            rules_with_names: named.map(|exception| exception.rule).collect(),
        }
    }

    pub fn general(&self, rule: &str) -> Vec<usize> {
        self.general.get(rule).cloned().unwrap_or_default()
    }

    /// The exceptions for the file of `place` that are not limited to some names.
    pub fn for_place(&self, place: NodeId) -> Vec<usize> {
        let file = self.inventory.nodes[place].file;
        let of_file = self.by_file[file].iter().copied();
        of_file
            .filter(|&index| self.exceptions[index].name.is_none())
            .collect()
    }

    /// The exceptions for `name`, in one of the places of `finding`.
    pub fn for_name(&self, name: NameId, finding: &Finding) -> Vec<usize> {
        if !self.rules_with_names.contains(finding.rule) {
            return Vec::new();
        }

        let names = &self.inventory.names;
        let mut candidates = self.names.candidates(&names.mangled(name));
        candidates.extend(self.names.candidates(&names.demangled(name)));
        candidates.retain(|&index| {
            let pattern = self.exceptions[index].name.as_ref();
            pattern.is_some_and(|pattern| pattern.matches(names, name))
                && self.is_in_place(index, finding)
        });
        candidates.into_iter().collect()
    }

    fn is_in_place(&self, index: usize, finding: &Finding) -> bool {
        let is_at =
            |&place: &NodeId| self.by_file[self.inventory.nodes[place].file].contains(&index);
        self.exceptions[index].path.is_none() || finding.places.iter().any(is_at)
    }

    /// The exceptions whose path matches some file of the inputs.
    pub fn with_present_paths(&self) -> HashSet<usize> {
        self.by_file.values().flatten().copied().collect()
    }
}

fn match_files(config: &Config, inventory: &Inventory) -> ArenaMap<FileId, BTreeSet<usize>> {
    let prefilter = Prefilter::new(&config.exceptions, |exception| {
        exception.path.as_ref().map(ToString::to_string)
    });

    let mut by_file = ArenaMap::<FileId, BTreeSet<usize>>::new();
    for (id, file) in inventory.files.iter() {
        let node = &inventory.nodes[file.node];
        let mut matching = match node.parent {
            Some(parent) => by_file[inventory.nodes[parent].file].clone(),
            None => BTreeSet::new(),
        };

        for path in paths_of(node, config) {
            let path = path.to_string();
            for index in prefilter.candidates(&path) {
                if let Some(pattern) = &config.exceptions[index].path
                    && endings(&path).any(|ending| pattern.is_match(ending))
                {
                    matching.insert(index);
                }
            }
        }
        by_file.insert(id, matching);
    }
    by_file
}

/// The file's path in its package, or from the path that was given and from the config's folder.
/// What lies above those differs from machine to machine, so it never counts.
fn paths_of(node: &Node, config: &Config) -> Vec<SlashPath> {
    let Some(origin) = &node.origin else {
        return vec![SlashPath::new(&node.label)];
    };

    let mut paths = vec![origin.relative.clone()];
    if origin.path != origin.root
        && let Some(root_name) = origin.root.file_name()
    {
        paths.push(SlashPath::new(Path::new(root_name).join(&*origin.relative)));
    }

    let absolute = SlashPath::absolute(&origin.path);
    if let Some(folder) = &config.folder
        && let Ok(below) = absolute.strip_prefix(&*SlashPath::normalised(folder))
    {
        paths.push(SlashPath::new(below));
    }
    paths
}

/// The path from each of its folders on, since a pattern may start at any of them.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    let after_slashes = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    std::iter::once(path).chain(after_slashes)
}

impl Prefilter {
    fn new(exceptions: &[Exception], pattern_of: fn(&Exception) -> Option<String>) -> Self {
        let mut pieces = Vec::new();
        let mut owners = Vec::new();
        for (index, exception) in exceptions.iter().enumerate() {
            if let Some(pattern) = pattern_of(exception) {
                pieces.push(most_telling_piece(&pattern).to_owned());
                owners.push(index);
            }
        }
        Self {
            searcher: AhoCorasick::new(pieces).ok(),
            owners,
        }
    }

    fn candidates(&self, text: &str) -> BTreeSet<usize> {
        match &self.searcher {
            Some(searcher) => searcher
                .find_overlapping_iter(text)
                .map(|found| self.owners[found.pattern()])
                .collect(),
            None => self.owners.iter().copied().collect(),
        }
    }
}

/// A word that every text that `pattern` matches must have in it. It may be empty.
fn most_telling_piece(pattern: &str) -> &str {
    // Brackets and braces offer choices, so nothing from them on is certain.
    let certain = pattern.split(['[', '{', '\\']).next().unwrap_or_default();
    let words = certain.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');

    // Patterns that look alike mostly differ in a number or a hash.
    let rank = |word: &&str| (word.contains(|c: char| c.is_ascii_digit()), word.len());
    words.max_by_key(rank).unwrap_or_default()
}
