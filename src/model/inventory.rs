//! Everything found in the inputs, as coordinates and symbols. It holds no payloads.

use std::collections::BTreeSet;
use std::path::PathBuf;

use la_arena::{Arena, Idx};

use super::{
    CacheEntry, CompilingLibrary, ExternalCode, Group, GroupId, Host, Image, Package, PackageId,
    Programs, Runtime,
};
use crate::base::bytes::codec::Extent;
use crate::base::bytes::{Fault, FaultKind};
use crate::base::conventions::Toolkit;
use crate::base::names::Names;
use crate::base::path::SlashPath;
use crate::base::target::{Gpu, Vendor};

pub type NodeId = Idx<Node>;
pub type FileId = Idx<File>;
pub type BundleId = Idx<Bundle>;
pub type ImageId = Idx<Image>;

/// All that a scan has found. Nothing changes it once the scan has returned it.
///
/// Every list is in the order of the inputs, so that it is the same on any number of threads.
#[derive(Default)]
pub struct Inventory {
    pub nodes: Arena<Node>,
    pub files: Arena<File>,
    pub packages: Arena<Package>,
    pub groups: Arena<Group>,
    pub bundles: Arena<Bundle>,
    pub images: Arena<Image>,
    pub hosts: Vec<Host>,
    pub problems: Vec<Problem>,
    pub external_code: Vec<ExternalCode>,
    pub compiling_libraries: Vec<CompilingLibrary>,
    pub cache_entries: Vec<CacheEntry>,
    pub programs: Programs,
    pub names: Names,
}

/// A stretch of bytes that holds device code or tells of it. Parents come before their children.
pub struct Node {
    pub parent: Option<NodeId>,
    /// The label is empty for a mere wrapper, such as the stream inside a gzip file.
    pub label: String,
    pub is_section: bool,
    /// It is, or is in, code that a host file keeps as plain data and registers with no runtime.
    pub is_data: bool,
    /// The name of its format, which is empty if none was recognised.
    pub format: &'static str,
    /// Where it is in its parent's unpacked bytes.
    pub extent: Extent,
    /// Its unpacked size.
    pub size: u64,
    /// The innermost file that it is or is in.
    pub file: FileId,
    /// The image that it is, if any.
    pub image: Option<ImageId>,
    /// Where it is on disk, unless it is inside another node.
    pub origin: Option<Box<Origin>>,
}

/// Where a file is on disk, and how the scan came to it.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub path: PathBuf,
    /// The path below the folder that was given, or else the file's name.
    pub relative: SlashPath,
    /// The path that was given, and that led to it.
    pub root: PathBuf,
}

/// A file on disk or in a package.
pub struct File {
    pub node: NodeId,
    pub bundles: Vec<BundleId>,
    /// `None` if it has no code.
    pub group: Option<GroupId>,
    /// It is `None` only while the inventory is being built.
    pub package: Option<PackageId>,
    /// The CPU that it is for, as its header numbers it, if it is a program or a library.
    pub machine: Option<u16>,
    /// It keeps its code in an [`ExternalCode`], or is a part of one.
    pub uses_external_code: bool,
    /// The toolkit in its name, if its package has the same library for others too.
    pub toolkit: Option<Toolkit>,
    /// The GPU in its name, if a program would pick it by that.
    pub named_for: Option<Gpu>,
    /// The runtime that it gets from its own folder, package or image.
    pub runtime: Option<Box<Runtime>>,
}

/// The compiler that offloaded some OpenMP code.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OpenMp {
    Clang,
    Gcc,
}

/// Images of which a runtime picks one. A bare image is a bundle of its own.
pub struct Bundle {
    pub node: NodeId,
    pub images: Vec<ImageId>,
    /// A linker or OpenMP's runtime will see it before any GPU's runtime does.
    pub awaits_link: bool,
    /// A linked file registers it with OpenMP's runtime, which loads machine code as it is.
    pub openmp: Option<OpenMp>,
    /// `node` holds the images, and can be handed to a runtime as it is.
    pub is_whole: bool,
}

/// A node that could not be read, wholly or in part.
pub struct Problem {
    pub node: NodeId,
    pub fault: Fault,
}

impl Inventory {
    /// The node and then its ancestors.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&id| self.nodes[id].parent)
    }

    /// Whether `inner` is `outer` or lies in it.
    pub fn contains(&self, outer: NodeId, inner: NodeId) -> bool {
        self.ancestors(inner).any(|node| node == outer)
    }

    /// Whether one of the nodes contains the other.
    pub fn overlap(&self, one: NodeId, other: NodeId) -> bool {
        self.contains(one, other) || self.contains(other, one)
    }

    /// The file on disk that the node is or is in.
    pub fn outermost(&self, node: NodeId) -> &Node {
        &self.nodes[self.ancestors(node).last().unwrap_or(node)]
    }

    /// The node's ancestors, outermost first, and the node.
    pub fn lineage(&self, node: NodeId) -> Vec<&Node> {
        let mut lineage: Vec<&Node> = self.ancestors(node).map(|id| &self.nodes[id]).collect();
        lineage.reverse();
        lineage
    }

    /// The packages around the node, outermost first, and its file.
    pub fn file_lineage(&self, node: NodeId) -> Vec<&Node> {
        let mut lineage = self.lineage(node);
        lineage.dedup_by_key(|step| step.file);
        lineage
    }

    /// The way to a node, as in `demo.whl > lib/libdemo.so > bundle 2`.
    pub fn location(&self, node: NodeId) -> String {
        let lineage = self.lineage(node);
        let is_packaged = lineage[0].file != self.nodes[node].file;

        let mut labels = Vec::new();
        for step in lineage {
            // In a package, sections are left out to keep the location short.
            let is_left_out = step.label.is_empty() || is_packaged && step.is_section;
            if !is_left_out {
                labels.push(step.label.as_str());
            }
        }
        labels.join(" > ")
    }

    /// The file that `node` is or is in.
    pub fn file_of(&self, node: NodeId) -> &File {
        &self.files[self.nodes[node].file]
    }

    /// The node of the file that `node` is or is in.
    pub fn file_node(&self, node: NodeId) -> NodeId {
        self.file_of(node).node
    }

    /// The package that `node` is in.
    pub fn package_of(&self, node: NodeId) -> PackageId {
        self.file_of(node)
            .package
            .expect("every file is in a package")
    }

    /// Whether the package has or refers to code for the kind of GPU that `gpu` is.
    pub fn package_concerns(&self, package: PackageId, gpu: &Gpu) -> bool {
        let mut images = self.package_images(package);
        images.any(|image| image.target.concerns(gpu))
    }

    pub fn package_images(&self, package: PackageId) -> impl Iterator<Item = &Image> {
        let files = self.packages[package].files.iter();
        files.flat_map(|&file| self.file_images(file))
    }

    /// The files on disk that hold device code, however deep inside.
    pub fn files_on_disk(&self) -> impl Iterator<Item = NodeId> {
        let outermost = |file: FileId| self.ancestors(self.files[file].node).last();
        BTreeSet::from_iter(self.files_with_code().filter_map(outermost)).into_iter()
    }

    pub fn files_with_code(&self) -> impl Iterator<Item = FileId> {
        self.files
            .iter()
            .filter(|(_, file)| !file.bundles.is_empty())
            .map(|(id, _)| id)
    }

    pub fn bundle_images(&self, bundle: BundleId) -> impl Iterator<Item = &Image> + Clone {
        self.bundles[bundle]
            .images
            .iter()
            .map(|&image| &self.images[image])
    }

    pub fn images_of(&self, bundles: &[BundleId]) -> impl Iterator<Item = &Image> + Clone {
        bundles
            .iter()
            .flat_map(|&bundle| self.bundle_images(bundle))
    }

    pub fn file_images(&self, file: FileId) -> impl Iterator<Item = &Image> + Clone {
        self.images_of(&self.files[file].bundles)
    }

    /// Whether a file with code is device code alone, with no host code around it.
    pub fn is_bare(&self, file: FileId) -> bool {
        let file = &self.files[file];
        let bundle = &self.bundles[file.bundles[0]];
        let lineage = self.lineage(self.images[bundle.images[0]].node);
        bundle.node == file.node && !lineage.iter().any(|node| node.is_section)
    }

    /// Where the package, or the first of its files, is on disk.
    pub fn origin_of(&self, package: &Package) -> Option<&Origin> {
        self.outermost(package.node).origin.as_deref()
    }

    pub fn is_cache_entry(&self, node: NodeId) -> bool {
        self.cache_entries.iter().any(|entry| entry.node == node)
    }

    /// Whether the file is a library that can compile kernels as it runs.
    pub fn compiles_kernels(&self, file: FileId) -> bool {
        let mut libraries = self.compiling_libraries.iter();
        libraries.any(|library| self.nodes[library.node].file == file)
    }

    /// Whether the node is code that is kept as plain data, or a part of such code.
    pub fn is_data(&self, node: NodeId) -> bool {
        self.nodes[node].is_data
    }

    /// The file's bundles, without those that it keeps as plain data.
    pub fn registered_bundles(&self, file: FileId) -> impl Iterator<Item = BundleId> {
        let bundles = self.files[file].bundles.iter().copied();
        bundles.filter(|&bundle| !self.is_data(self.bundles[bundle].node))
    }

    /// The vendors whose GPUs the inputs have code for, or refer to code for.
    pub fn vendors(&self) -> Vec<Vendor> {
        let vendors = self
            .vendors_by_package()
            .into_iter()
            .map(|(_, vendor)| vendor);
        Vec::from_iter(BTreeSet::from_iter(vendors))
    }

    /// The node of each package, with each vendor whose GPUs it has or refers to code for.
    pub fn vendors_by_package(&self) -> BTreeSet<(NodeId, Vendor)> {
        let own = self
            .images
            .values()
            .filter_map(|image| Some((image.node, image.vendor()?)));
        let external = self
            .external_code
            .iter()
            .map(|code| (code.node, code.vendor()));
        let package_node = |node| self.packages[self.package_of(node)].node;
        own.chain(external)
            .map(|(node, vendor)| (package_node(node), vendor))
            .collect()
    }

    /// What kept kcheck from its job, as opposed to faults of the inputs.
    pub fn unreadable(&self) -> impl Iterator<Item = &Problem> {
        self.problems_of_kind(FaultKind::Unreadable)
    }

    /// Code in a form that kcheck does not read.
    pub fn unsupported(&self) -> impl Iterator<Item = &Problem> {
        self.problems_of_kind(FaultKind::Unsupported)
    }

    /// Files with the name of a library or code object, and nothing of its content.
    pub fn lost(&self) -> impl Iterator<Item = &Problem> {
        self.problems_of_kind(FaultKind::Lost)
    }

    /// Containers and images that are cut short or inconsistent.
    pub fn malformed(&self) -> impl Iterator<Item = &Problem> {
        self.problems_of_kind(FaultKind::Malformed)
    }

    fn problems_of_kind(&self, kind: FaultKind) -> impl Iterator<Item = &Problem> {
        let problems = self.problems.iter();
        problems.filter(move |problem| problem.fault.kind == kind)
    }

    /// Whether no image of the bundle has a kernel or a variable.
    pub fn is_empty_bundle(&self, bundle: BundleId) -> bool {
        self.bundle_images(bundle).all(Image::is_empty)
    }
}
