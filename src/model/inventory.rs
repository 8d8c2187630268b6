//! Everything found in the inputs, as coordinates and symbols. It holds no payloads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Host, Image, Requirement, Stage};
use crate::bytes::Fault;
use crate::bytes::codec::Extent;
use crate::names::{NameId, Names};
use crate::target::{Fit, Target, Vendor};

pub type NodeId = usize;
pub type FileId = usize;
pub type BundleId = usize;
pub type ImageId = usize;

/// In input order, so that it is the same on any number of threads.
#[derive(Default)]
pub struct Inventory {
    pub nodes: Vec<Node>,
    pub files: Vec<File>,
    pub bundles: Vec<Bundle>,
    pub images: Vec<Image>,
    pub hosts: Vec<Host>,
    pub problems: Vec<(NodeId, Fault)>,
    pub stores: Vec<Store>,
    pub cache_entries: Vec<CacheEntry>,
    pub names: Names,
}

/// A stretch of bytes that holds device code or tells of it. Parents come before children.
#[derive(Default)]
pub struct Node {
    pub parent: Option<NodeId>,
    /// Empty for a mere wrapper, such as the stream inside a gzip file.
    pub label: String,
    pub is_section: bool,
    pub format: &'static str,
    /// Where it is in its parent's unpacked bytes.
    pub extent: Extent,
    /// Unpacked.
    pub size: u64,
    /// The innermost file that it is or is in.
    pub file: FileId,
    /// Set on files on disk.
    pub origin: Option<Origin>,
}

#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub path: PathBuf,
    /// The path below the folder that was given, or else the file's name.
    pub relative: PathBuf,
}

/// A file on disk or in a package.
pub struct File {
    pub node: NodeId,
    pub bundles: Vec<BundleId>,
    /// Files that are one per target, and so judged together, name the first of them.
    pub family: FileId,
    /// Its code is kept in a [`Store`], or it is part of one.
    pub has_store: bool,
}

/// A file, or sibling files that are judged together.
pub struct Family {
    /// Of its first file.
    pub node: NodeId,
    pub files: Vec<FileId>,
    pub bundles: Vec<BundleId>,
}

/// Images of which a runtime picks one. A bare image is a bundle of its own.
pub struct Bundle {
    pub node: NodeId,
    pub images: Vec<ImageId>,
    /// In an object file, where a linker will see it before any runtime does.
    pub awaits_link: bool,
    /// Whether `node` holds the images and can be handed to a runtime as it is.
    pub is_whole: bool,
}

/// Per-GPU files that a library opens at run time.
pub struct Store {
    pub kind: StoreKind,
    /// The library that refers to them, or one of the files.
    pub node: NodeId,
    pub files: Vec<FileId>,
    /// Where the runtime looks, with `@GFXARCH@` for the GPU.
    pub pattern: String,
    /// Processors with a catalogue. `None` if the store needs none or one serves all.
    pub catalogued: Option<Vec<String>>,
    /// Files that a catalogue names and that are not there.
    pub absent: Vec<(Option<Target>, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StoreKind {
    Kpack,
    Tensile,
}

/// One compiled kernel in a Triton cache.
pub struct CacheEntry {
    pub node: NodeId,
    pub kernel: Option<NameId>,
    pub target: Option<Target>,
    /// Passed at launch, so the code object does not show it.
    pub shared_memory: u32,
    /// The code object that it points at, if that is gone.
    pub missing: Option<String>,
}

#[derive(Default, Clone)]
pub struct Totals<'a> {
    pub images: usize,
    pub kernels: usize,
    pub variables: usize,
    pub bytes: u64,
    /// The highest.
    pub requirement: Option<&'a Requirement>,
}

impl Inventory {
    /// The node's ancestors, outermost first, and the node.
    pub fn lineage(&self, node: NodeId) -> Vec<&Node> {
        let ids = std::iter::successors(Some(node), |&id| self.nodes[id].parent);
        let mut lineage: Vec<&Node> = ids.map(|id| &self.nodes[id]).collect();
        lineage.reverse();
        lineage
    }

    /// The packages around the node, outermost first, and its file.
    pub fn file_lineage(&self, node: NodeId) -> Vec<&Node> {
        let mut lineage = self.lineage(node);
        lineage.dedup_by_key(|step| step.file);
        lineage
    }

    /// The labels that lead to a node. In a package, sections are left out to keep them short.
    pub fn labels(&self, node: NodeId) -> Vec<&str> {
        let lineage = self.lineage(node);
        let is_packaged = lineage[0].file != self.nodes[node].file;
        let shown = lineage
            .into_iter()
            .filter(|step| !(step.label.is_empty() || is_packaged && step.is_section));
        shown.map(|step| step.label.as_str()).collect()
    }

    /// `demo.whl > lib/libdemo.so > bundle 2`
    pub fn location(&self, node: NodeId) -> String {
        self.labels(node).join(" > ")
    }

    /// The node of the file that `node` is in.
    pub fn file_node(&self, node: NodeId) -> NodeId {
        self.files[self.nodes[node].file].node
    }

    pub fn bundle_images(&self, bundle: BundleId) -> impl Iterator<Item = &Image> + Clone {
        self.bundles[bundle]
            .images
            .iter()
            .map(|&image| &self.images[image])
    }

    pub fn file_images(&self, file: FileId) -> impl Iterator<Item = &Image> + Clone {
        self.files[file]
            .bundles
            .iter()
            .flat_map(|&bundle| self.bundle_images(bundle))
    }

    pub fn files_with_code(&self) -> impl Iterator<Item = FileId> {
        (0..self.files.len()).filter(|&file| !self.files[file].bundles.is_empty())
    }

    /// Those with code.
    pub fn families(&self) -> Vec<Family> {
        let mut families = BTreeMap::new();
        for id in self.files_with_code() {
            let file = &self.files[id];
            let family = families.entry(file.family).or_insert(Family {
                node: file.node,
                files: Vec::new(),
                bundles: Vec::new(),
            });
            family.files.push(id);
            family.bundles.extend(&file.bundles);
        }
        families.into_values().collect()
    }

    /// Those whose GPUs the inputs have or refer to code for.
    pub fn vendors(&self) -> Vec<Vendor> {
        let mut vendors: BTreeSet<Vendor> = self
            .images
            .iter()
            .filter_map(|image| image.target.vendor())
            .collect();
        vendors.extend(self.stores.first().map(|_| Vendor::Amd));
        vendors.into_iter().collect()
    }

    /// What kept kcheck from its job, as opposed to faults of the inputs.
    pub fn unreadable(&self) -> impl Iterator<Item = (NodeId, &str)> {
        let unreadable = self
            .problems
            .iter()
            .filter(|(_, fault)| matches!(fault, Fault::Unreadable(_)));
        unreadable.map(|(node, fault)| (*node, fault.cause()))
    }

    /// Forgets the other images and symbols.
    pub fn narrow(
        &mut self,
        has_image: impl Fn(&Image) -> bool,
        has_name: impl Fn(NameId) -> bool,
    ) {
        let mut new_ids = Vec::new();
        for mut image in std::mem::take(&mut self.images) {
            new_ids.push(has_image(&image).then_some(self.images.len()));
            if has_image(&image) {
                let contents = &mut image.contents;
                let mut kernels = contents.kernels.iter();
                contents
                    .details
                    .retain(|_| kernels.next().is_some_and(|kernel| has_name(kernel.name)));
                contents.kernels.retain(|kernel| has_name(kernel.name));
                contents
                    .variables
                    .retain(|variable| has_name(variable.name));
                self.images.push(image);
            }
        }
        for bundle in &mut self.bundles {
            bundle.images = bundle
                .images
                .iter()
                .filter_map(|&image| new_ids[image])
                .collect();
        }
        self.drop_empty_bundles();
    }

    pub fn drop_empty_bundles(&mut self) {
        for file in &mut self.files {
            file.bundles
                .retain(|&bundle| !self.bundles[bundle].images.is_empty());
        }
    }

    pub fn is_empty_bundle(&self, bundle: BundleId) -> bool {
        self.bundle_images(bundle).all(Image::is_empty)
    }

    /// The image that a runtime picks from `bundle` for `gpu`: native, then generic, then
    /// compiled at load, and the first of equals.
    pub fn choose(&self, bundle: BundleId, gpu: &Target) -> Option<(&Image, Fit)> {
        let usable = |image: &&Image| {
            !image.is_spare
                && (image.contents.stage == Stage::Loadable || self.bundles[bundle].awaits_link)
        };
        let fitting = self
            .bundle_images(bundle)
            .filter(usable)
            .filter_map(|image| Some((image, image.target.fit(gpu)?)));
        fitting.min_by_key(|&(_, fit)| fit)
    }
}

impl<'a> Totals<'a> {
    pub fn of(images: impl IntoIterator<Item = &'a Image>) -> Self {
        let mut totals = Self::default();
        images.into_iter().for_each(|image| totals.add(image));
        totals
    }

    pub fn by_target(images: impl IntoIterator<Item = &'a Image>) -> BTreeMap<&'a Target, Self> {
        let mut targets = BTreeMap::<&Target, Self>::new();
        images
            .into_iter()
            .for_each(|image| targets.entry(&image.target).or_default().add(image));
        targets
    }

    fn add(&mut self, image: &'a Image) {
        self.images += 1;
        self.kernels += image.contents.kernels.len();
        self.variables += image.contents.variables.len();
        self.bytes += image.size;
        self.requirement = self.requirement.max(image.requirements.iter().max());
    }
}
