//! Flattens the trees that the threads built into the lists of an inventory, in input order.

use foldhash::HashMap;
use la_arena::Arena;

use super::hosts::ReadHost;
use super::installation::Listing;
use super::{PlacedManifest, placeholder};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::release_memory_at_once;
use crate::base::facts::Feature;
use crate::base::target::{Target, Vendor, intel};
use crate::formats::container::{Child, EntryKind, Grouping, Role, Tag};
use crate::formats::host::BundlePlace;
use crate::formats::side::Manifest;
use crate::model::api;
use crate::model::{
    Bundle, BundleId, Contents, DeclaredNeeds, FileId, Image, Inventory, Node, NodeId, OpenMp,
    Problem, Stage,
};
use crate::scan::read::Found;

/// Trees with more nodes leave tens of megabytes of holes, all too small for the lists.
const MANY_NODES: usize = 100_000;

/// The bundle that each host means by each of its ways to name one.
pub type BundlePlaces = HashMap<(NodeId, BundlePlace), BundleId>;

#[derive(Default)]
pub struct Flattened {
    pub inventory: Inventory,
    pub manifests: Vec<PlacedManifest>,
    pub listings: Vec<Listing>,
    pub hosts: Vec<ReadHost>,
    pub bundle_places: BundlePlaces,
}

/// What a node takes over from its ancestors.
#[derive(Clone, Default)]
struct Inherited {
    parent: Option<NodeId>,
    bundle: Option<BundleId>,
    awaits_link: bool,
    is_data: bool,
    openmp: Option<OpenMp>,
    for_gpu: Option<intel::Isa>,
    declared: Option<Box<DeclaredNeeds>>,
    features: Vec<Feature>,
    in_host: Option<HostOffset>,
}

/// Where some bytes are in the host file around them.
#[derive(Clone, Copy)]
struct HostOffset {
    host: NodeId,
    offset: usize,
}

pub fn flatten(roots: Vec<Found>) -> Flattened {
    // The largest lists would need half as much again while they grow.
    let count = |counts| roots.iter().map(|root| root.count(counts)).sum();
    let nodes = count(|_| true);
    if nodes > MANY_NODES {
        release_memory_at_once();
    }
    let mut flattened = Flattened::default();
    flattened.inventory.nodes = Arena::with_capacity(nodes);
    flattened.inventory.images = Arena::with_capacity(count(|node| node.image.is_some()));
    for root in roots {
        flattened.add(root, Inherited::default());
    }

    let Inventory {
        files,
        bundles,
        images,
        ..
    } = &mut flattened.inventory;
    for bundle in bundles.values_mut() {
        let is_all_bitcode = bundle.images.iter().all(|&id| is_bitcode(&images[id]));
        bundle.awaits_link |= is_all_bitcode;
    }
    for file in files.values_mut() {
        file.bundles
            .retain(|&bundle| !bundles[bundle].images.is_empty());
    }
    flattened
}

fn is_bitcode(image: &Image) -> bool {
    image.was_read() && image.contents.stage == Stage::Intermediate
}

impl Inherited {
    /// Takes in what the container says of `child`.
    fn enter(&mut self, child: &Child) {
        self.awaits_link |= child.awaits_link;
        self.is_data |= child.is_data;
        self.features.extend(child.feature);
        match &child.tag {
            Tag::ForGpu(gpu) => self.for_gpu = Some(*gpu),
            Tag::Declares(needs) => self.declared = Some(needs.clone()),
            Tag::OpenMp(compiler) => {
                self.openmp = Some(*compiler);
                self.awaits_link = true;
                self.is_data = false;
            }
            _ => {}
        }

        // Host code cannot point into compressed data.
        if child.extent.codec != Codec::Stored {
            self.in_host = None;
        }
        if let Some(in_host) = &mut self.in_host {
            in_host.offset += child.extent.range.start;
        }
    }
}

impl Flattened {
    fn add(&mut self, found: Found, mut inherited: Inherited) {
        inherited.enter(&found.child);
        let file = self.file_for(found.child.role, inherited.parent);
        let node = self.inventory.nodes.alloc(Node {
            parent: inherited.parent,
            label: found.child.label,
            is_section: found.child.role == Role::Section,
            is_data: inherited.is_data,
            format: found.format,
            extent: found.child.extent,
            size: found.size as u64,
            file,
            image: None,
            origin: found.origin,
        });

        for fault in found.faults {
            self.inventory.problems.push(Problem { node, fault });
        }
        let key = match found.child.tag {
            Tag::Key(key) => Some(Manifest::KpackEntry(key)),
            _ => None,
        };
        if let Some(manifest) = found.manifest.map(|own| *own).or(key) {
            self.manifests.push(PlacedManifest { node, manifest });
        }
        if !found.listing.is_empty() {
            let entries = found.listing.into_iter();
            let entries = entries.filter(|entry| entry.kind != EntryKind::EmptyFile);
            self.listings.push(Listing {
                package: file,
                paths: entries.map(|entry| entry.path).collect(),
            });
        }
        if let Some(binary) = found.binary {
            self.inventory.files[file].machine = Some(binary.machine);
        }
        if let Some(runtime) = found.runtime {
            self.inventory.files[file].runtime = Some(runtime);
        }

        let starts_a_bundle = found.grouping != Grouping::Independent || found.image.is_some();
        if starts_a_bundle && inherited.bundle.is_none() {
            inherited.bundle = Some(self.add_bundle(node, found.grouping, inherited.in_host));
        }
        if let Some(contents) = found.image {
            self.add_image(node, found.child.target, contents, &inherited);
        }
        if let Some(recovered) = found.host {
            self.hosts.push(ReadHost {
                node,
                recovered: *recovered,
            });
            inherited.in_host = Some(HostOffset {
                host: node,
                offset: 0,
            });
        }

        inherited.parent = Some(node);
        for child in found.children {
            self.add(child, inherited.clone());
        }
    }

    /// The file of the node that is added next, which may be a new one.
    fn file_for(&mut self, role: Role, parent: Option<NodeId>) -> FileId {
        if let Some(parent) = parent
            && role != Role::File
        {
            return self.inventory.nodes[parent].file;
        }
        placeholder::next_file(&mut self.inventory)
    }

    fn add_bundle(
        &mut self,
        node: NodeId,
        grouping: Grouping,
        in_host: Option<HostOffset>,
    ) -> BundleId {
        let inventory = &mut self.inventory;
        let bundle = inventory.bundles.alloc(Bundle {
            node,
            images: Vec::new(),
            awaits_link: false,
            openmp: None,
            is_whole: grouping != Grouping::Alternatives,
        });
        let file = inventory.nodes[node].file;
        inventory.files[file].bundles.push(bundle);

        if let Some(HostOffset { host, offset }) = in_host {
            self.bundle_places
                .insert((host, BundlePlace::FileOffset(offset)), bundle);
        }
        bundle
    }

    fn add_image(
        &mut self,
        node: NodeId,
        label: Option<Target>,
        mut contents: Box<Contents>,
        inherited: &Inherited,
    ) {
        let target = selection_target(label, inherited.for_gpu, &contents);
        if target.is_link_input() {
            contents.stage = Stage::Intermediate;
        }
        if inherited.declared.is_some() {
            for import in &mut contents.imports {
                import.is_needed &= !import.is_from_sycl;
            }
        }

        let mut features = Vec::new();
        if let Some(api) = api::for_code(&target) {
            let seen = [&inherited.features[..], &contents.features].concat();
            features = (api.features)(&target, seen);
            features.retain(|feature| api::for_platform(feature.platform()).name == api.name);
        }

        // SYCL's images may be in offload binaries too.
        let openmp = inherited
            .openmp
            .filter(|_| matches!(target.vendor(), Some(Vendor::Amd | Vendor::Nvidia)));
        let is_link_input = contents.stage != Stage::Loadable;

        let inventory = &mut self.inventory;
        let image = inventory.images.alloc(Image {
            node,
            size: inventory.nodes[node].size,
            member_gpu: inherited.for_gpu,
            declared: inherited.declared.clone(),
            target,
            features,
            contents,
        });
        inventory.nodes[node].image = Some(image);

        let bundle = &mut inventory.bundles[inherited.bundle.expect("an image starts a bundle")];
        bundle.images.push(image);
        bundle.openmp = bundle.openmp.or(openmp);
        // A library links such data as it runs, as cuSPARSE does with the functions of its user.
        bundle.awaits_link |= inherited.awaits_link || inherited.is_data && is_link_input;
    }
}

/// The target by which a runtime selects an image, given the container's label.
fn selection_target(
    label: Option<Target>,
    for_gpu: Option<intel::Isa>,
    contents: &Contents,
) -> Target {
    match (label, &contents.target) {
        (Some(label), Some(own)) if contents.has_forced_features => label.with_features_of(own),
        (Some(label), Some(own)) if label.hides_suffix_of(own) => own.clone(),
        (Some(label), _) => label,
        (None, Some(own)) => own.narrowed_to(for_gpu),
        (None, None) => Target::Other("unknown".into()),
    }
}
