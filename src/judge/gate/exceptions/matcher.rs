//! Finds the exceptions for a file or a name, without trying each exception on each of them.

use std::collections::BTreeSet;
use std::path::Path;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashSet};
use la_arena::ArenaMap;

use crate::base::names::{NameId, Wildcard};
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
    /// Finds a telling piece of each of `named`.
    pieces: AhoCorasick,
    named: Vec<usize>,
    /// The rules that have an exception with a name. The names of other rules need no demangling.
    rules_with_names: HashSet<&'a str>,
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

        let names = exceptions.iter().enumerate();
        let names =
            names.filter_map(|(index, it)| Some((index, it.name.as_ref()?.telling_piece())));
        let (named, pieces): (Vec<usize>, Vec<&str>) = names.unzip();
        Self {
            exceptions,
            inventory,
            general,
            by_file: match_files(config, inventory),
            pieces: AhoCorasick::new(pieces).expect("a config is far below the limit of 2 GiB"),
            rules_with_names: named.iter().map(|&index| exceptions[index].rule).collect(),
            named,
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
        let mut candidates = BTreeSet::new();
        for text in [&*names.mangled(name), &*names.demangled(name)] {
            let found = self.pieces.find_overlapping_iter(text);
            candidates.extend(found.map(|piece| self.named[piece.pattern()]));
        }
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
    let exceptions = config.exceptions.iter().enumerate();
    let patterns = exceptions.filter_map(|(index, it)| Some((index, it.path.as_ref()?)));
    let (owners, patterns): (Vec<usize>, _) = patterns.unzip();
    let matches = Wildcard::set(patterns);

    let mut by_file = ArenaMap::<FileId, BTreeSet<usize>>::new();
    for (id, file) in inventory.files.iter() {
        let node = &inventory.nodes[file.node];
        let mut matching = match node.parent {
            Some(parent) => by_file[inventory.nodes[parent].file].clone(),
            None => BTreeSet::new(),
        };

        for path in paths_of(node, config) {
            for ending in endings(&path.to_string()) {
                matching.extend(matches(ending).into_iter().map(|at| owners[at]));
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
