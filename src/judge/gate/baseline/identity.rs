//! A file as a baseline knows it, in a form that outlives a rebuild, a release and a new Python.

use std::collections::BTreeSet;

use la_arena::ArenaMap;

use crate::base::target::file_name::target_span;
use crate::model::file_key;
use crate::model::{FileId, Finding, Inventory, TENSILE_FOLDER};

const STEP_SEPARATOR: &str = " > ";
/// How the tag in the name of a Python extension module starts.
const EXTENSION_TAGS: [&str; 4] = [".cpython-", ".pypy", ".abi3", ".cp3"];

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// The path, with a star for each version, hash and tag.
    pub pattern: String,
    /// What the stars stand for.
    pub versions: BTreeSet<String>,
}

pub struct Identities<'a> {
    inventory: &'a Inventory,
    files: ArenaMap<FileId, Identity>,
    /// The identity for a finding that is about all inputs.
    nowhere: Identity,
}

impl Identity {
    /// Takes the tags of packages and Python modules out of a pattern that has no versions left.
    /// Doing so twice changes nothing, so it serves for entries of any version too.
    pub fn new(pattern: &str, versions: &BTreeSet<String>) -> Self {
        let mut versions = versions.clone();
        let pattern = without_gpu_folder(pattern);
        let steps = pattern.split(STEP_SEPARATOR);
        let steps: Vec<String> = steps
            .map(|step| without_tags(step, &mut versions))
            .collect();
        Self {
            pattern: steps.join(STEP_SEPARATOR),
            versions,
        }
    }
}

impl<'a> Identities<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let mut files = ArenaMap::new();
        for (id, key) in file_key::all(inventory) {
            files.insert(id, Identity::new(&key.pattern, &key.versions));
        }
        Self {
            inventory,
            files,
            nowhere: Identity::default(),
        }
    }

    /// Of several files the least counts, so that the order of the arguments does not matter.
    pub fn of(&self, finding: &Finding) -> &Identity {
        let files = finding
            .places
            .iter()
            .map(|&place| &self.files[self.inventory.nodes[place].file]);
        files.min().unwrap_or(&self.nowhere)
    }

    pub fn all(&self) -> impl Iterator<Item = &Identity> {
        self.files.values().chain([&self.nowhere])
    }
}

/// Version 1 named a Tensile folder after the first of its folders for each GPU.
fn without_gpu_folder(pattern: &str) -> String {
    if let Some(folder) = pattern.strip_suffix(&format!("/{TENSILE_FOLDER}")) {
        let (outer, name) = folder.split_at(folder.rfind(['/', ' ']).map_or(0, |end| end + 1));
        if target_span(name) == Some(0..name.len()) {
            return format!("{outer}{TENSILE_FOLDER}");
        }
    }
    pattern.into()
}

/// `path` with one star for the tags in its file name, which are added to `tags`.
fn without_tags(path: &str, tags: &mut BTreeSet<String>) -> String {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let (folder, name) = path.split_at(name_start);
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return path.into();
    };

    let tags_start = match extension {
        // The build number, the Python tag, the ABI tag and the platform follow the version.
        "whl" | "conda" | "deb" | "rpm" => stem.find('*'),
        "so" | "pyd" => EXTENSION_TAGS
            .iter()
            .find_map(|tag| stem.find(tag))
            .map(|dot| dot + 1),
        _ => None,
    };
    let Some(start) = tags_start else {
        return path.into();
    };

    let words = stem[start..]
        .split(['-', '*'])
        .filter(|word| !word.is_empty());
    tags.extend(words.map(String::from));
    format!("{folder}{}*.{extension}", &stem[..start])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(path: &str) -> String {
        Identity::new(&file_key::without_versions(path), &BTreeSet::new()).pattern
    }

    #[test]
    fn tags_go_and_names_stay() {
        for (path, expected) in [
            ("demo-1.0-cp311-cp311-linux_x86_64.whl", "demo-*.whl"),
            (
                "demo-1.1-2-cp312-abi3-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
                "demo-*.whl",
            ),
            ("demo/_C.cpython-311-x86_64-linux-gnu.so", "demo/_C.*.so"),
            ("demo/_C.abi3.so", "demo/_C.*.so"),
            ("demo-1.0-py311h1a2b3c4_0.conda", "demo-*.conda"),
            ("libdemo.so.1", "libdemo.so"),
        ] {
            assert_eq!(pattern(path), expected);
            assert_eq!(Identity::new(expected, &BTreeSet::new()).pattern, expected);
        }
    }
}
