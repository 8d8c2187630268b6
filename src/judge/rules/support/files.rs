//! The names under which a record lists a package's files. They outlive a release.

use std::collections::BTreeSet;

use crate::base::conventions::target_span;
use crate::model::file_key::{self, FileKeys};
use crate::model::{FileId, Finding, GroupReason, Inventory, Package, PackageId, PackageKind};

pub struct FileNames<'a> {
    inventory: &'a Inventory,
    keys: FileKeys,
}

impl<'a> FileNames<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        Self {
            inventory,
            keys: file_key::all(inventory),
        }
    }

    /// The package's files that have kernels or shaders. A package that is itself one file lists none.
    pub fn with_code(&self, id: PackageId) -> BTreeSet<String> {
        let inventory = self.inventory;
        if self.is_one_file(&inventory.packages[id]) {
            return BTreeSet::new();
        }
        let bundles = super::kernels::with_shaders(inventory, id).into_iter();
        let files = BTreeSet::from_iter(
            bundles.map(|bundle| inventory.nodes[inventory.bundles[bundle].node].file),
        );
        files.into_iter().map(|file| self.of(file)).collect()
    }

    pub fn is_one_file(&self, package: &Package) -> bool {
        let origin = self.inventory.origin_of(package);
        package.kind == PackageKind::Path && origin.is_some_and(|origin| origin.path == origin.root)
    }

    /// `RULE in FILE`, for each of the finding's files in `package`.
    pub fn of_finding(&self, finding: &Finding, package: PackageId) -> BTreeSet<String> {
        let inventory = self.inventory;
        let places = finding
            .places
            .iter()
            .filter(|&&place| inventory.package_of(place) == package);
        let files = BTreeSet::from_iter(places.map(|&place| inventory.nodes[place].file));
        let name = |file| {
            if self.is_one_file(&inventory.packages[package]) {
                finding.rule.into()
            } else {
                format!("{} in {}", finding.rule, self.of(file))
            }
        };
        files.into_iter().map(name).collect()
    }

    /// A pattern for an exception's `path`, which fits the file in any release.
    pub fn pattern_of(&self, file: FileId) -> String {
        let name = self.of(file);
        let path = name
            .rsplit(file_key::STEP_SEPARATOR)
            .next()
            .unwrap_or_default();
        match path.rsplit_once('.') {
            Some((stem, ending)) if !ending.contains('/') => format!("{stem}.*"),
            _ => path.into(),
        }
    }

    /// The file's path in its package, without versions, hashes and Python's tags. Files that come
    /// in sets have one name: siblings with a star for the target, bare device code by its folder.
    pub fn of(&self, id: FileId) -> String {
        let inventory = self.inventory;
        let file = &inventory.files[id];
        let pattern = self.keys[id].clone().without_tags().pattern;
        let is_in_archive =
            inventory.packages[inventory.package_of(file.node)].kind == PackageKind::Archive;
        let mut name = match pattern.split_once(file_key::STEP_SEPARATOR) {
            Some((_, inside)) if is_in_archive => inside.to_owned(),
            _ => pattern,
        };

        let name_start = name.rfind(['/', ' ']).map_or(0, |separator| separator + 1);
        // Tags and hashes come and go between the stem and the ending, as in `_C.abi3.so`.
        if let (Some(first), Some(last)) = (name[name_start..].find('.'), name.rfind('.')) {
            name.replace_range(name_start + first..last, "");
        }

        let Some(group) = file.group else { return name };
        if inventory.is_bare(id) {
            name.replace_range(name_start.., "*");
        }
        if inventory.groups[group].reason != GroupReason::Alone {
            while let Some(span) = target_span(&name) {
                name.replace_range(span, "*");
            }
        }
        name
    }
}
