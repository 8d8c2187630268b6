//! The files that Tensile opens once it has read a top-level catalogue.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::conventions::processor;
use crate::base::target::Target;
use crate::formats::side::library::Mapping;
use crate::formats::side::tensile::{
    Catalogue, HELPERS_STEM, MAPPING_ENDING, MAPPING_STEM, SHARED_MAPPING, ZLIB_ENDING, plain_name,
    top_level_suffix,
};
use crate::model::{FileId, Inventory, NeededFile};
use crate::scan::link::installation::{Installation, InstalledPath};

/// What Tensile tries before the extension of a code object, and the feature that each stands for.
const XNACK_VARIANTS: [(&str, &str); 3] =
    [("", ""), ("-xnack-", ":xnack-"), ("-xnack+", ":xnack+")];

pub struct NeededFiles<'a> {
    pub inventory: &'a Inventory,
    pub installation: &'a Installation,
    pub catalogues: &'a BTreeMap<FileId, &'a Catalogue>,
    pub mapping: Option<Mapping>,
}

impl NeededFiles<'_> {
    /// The needed files that are not there for every GPU that the catalogue in `file` serves.
    pub fn of_top_level(&self, file: FileId) -> Vec<NeededFile> {
        let path = self.installation.path(file);
        let name = path.name();
        let suffix = plain_name(top_level_suffix(&name).unwrap_or_default());
        let gpu = processor(&name);
        let placeholders = match self.catalogues.get(&file) {
            Some(catalogue) => BTreeSet::from_iter(&catalogue.placeholders),
            None => BTreeSet::new(),
        };

        let mut needed = Vec::new();
        for stem in &placeholders {
            let name = format!("{stem}{suffix}");
            let listed = self.catalogue_at(&path.beside(&name));
            let listed = listed.or(self.catalogue_at(&path.beside(format!("{name}{ZLIB_ENDING}"))));
            needed.extend(self.plain_file(path, name, gpu));
            if let Some(gpu) = gpu {
                for names in code_objects(stem, gpu, listed) {
                    needed.extend(self.code_object(path, &names, gpu));
                }
            }
        }

        if let Some(gpu) = gpu {
            let helpers = format!("{HELPERS_STEM}{gpu}.hsaco");
            needed.extend(self.code_object(path, &[helpers], gpu));
            if let Some(mapping) = self.mapping
                && !placeholders.is_empty()
            {
                needed.extend(self.plain_file(path, mapping_name(mapping, gpu), Some(gpu)));
            }
        }
        needed
    }

    fn catalogue_at(&self, path: &InstalledPath) -> Option<&Catalogue> {
        let file = self.installation.file_at(path)?;
        self.catalogues.get(&file).copied()
    }

    /// The need for a file called `name`, unless one is beside `catalogue`.
    fn plain_file(
        &self,
        catalogue: &InstalledPath,
        name: String,
        gpu: Option<&str>,
    ) -> Option<NeededFile> {
        let exists = |name: &str| self.installation.exists(&catalogue.beside(name));
        if exists(&name) || exists(&format!("{name}{ZLIB_ENDING}")) {
            return None;
        }
        Some(NeededFile {
            name,
            target: gpu.map(Target::amd),
            present_for: Vec::new(),
        })
    }

    /// The need for a code object, unless one of `names` is beside `catalogue` and has code for
    /// `gpu` whatever its features.
    fn code_object(
        &self,
        catalogue: &InstalledPath,
        names: &[String],
        gpu: &str,
    ) -> Option<NeededFile> {
        let mut present_for = Vec::new();
        for name in names {
            let (stem, extension) = name.rsplit_once('.')?;
            for (variant, feature) in XNACK_VARIANTS {
                let path = catalogue.beside(format!("{stem}{variant}.{extension}"));
                let target = Target::amd(&format!("{gpu}{feature}"));
                if self.has_code_for(&path, &target) {
                    present_for.push(target);
                }
            }
        }

        let target = Target::amd(gpu);
        if present_for.contains(&target) {
            return None;
        }
        Some(NeededFile {
            name: names[0].clone(),
            target: Some(target),
            present_for,
        })
    }

    /// A file that is damaged or was not read counts, since other rules tell of it.
    fn has_code_for(&self, path: &InstalledPath, target: &Target) -> bool {
        let (Some(file), Some(gpu)) = (self.installation.file_at(path), target.namesake()) else {
            return self.installation.exists(path);
        };
        if self.inventory.files[file].bundles.is_empty() {
            return self.installation.exists(path);
        }

        let mut images = self.inventory.file_images(file);
        images.any(|image| !image.was_read() || image.target.suits(&gpu))
    }
}

/// The code objects that hold the kernels of the catalogue `stem`. Each may have one of several names.
fn code_objects(stem: &str, gpu: &str, listed: Option<&Catalogue>) -> Vec<Vec<String>> {
    let assembly = format!("{stem}.co");
    // A fallback catalogue serves all GPUs, and has a code object for each.
    let source = if processor(stem).is_some() {
        format!("{stem}.hsaco")
    } else {
        format!("{stem}_{gpu}.hsaco")
    };

    let mut objects = Vec::new();
    if listed.is_some_and(|catalogue| catalogue.has_assembly_kernels) {
        objects.push(vec![assembly.clone()]);
    }
    if listed.is_some_and(|catalogue| catalogue.has_source_kernels) {
        objects.push(vec![source.clone()]);
    }
    if objects.is_empty() {
        objects.push(vec![assembly, source]);
    }
    objects
}

fn mapping_name(mapping: Mapping, gpu: &str) -> String {
    match mapping {
        Mapping::Shared => SHARED_MAPPING.into(),
        Mapping::ForEachGpu => format!("{MAPPING_STEM}_{gpu}{MAPPING_ENDING}"),
    }
}
