//! Flattens the trees that the threads built into one inventory, in input order.

use foldhash::{HashMap, HashSet};

use super::descend::Found;
use crate::bytes::codec::Codec;
use crate::container::{Grouping, Role};
use crate::host::{BundlePlace, Recovered};
use crate::model::{
    Bundle, BundleId, Contents, File, FileId, Host, Image, Inventory, Node, NodeId, Platform,
    Registration, Requirement, Stage, VariableKind, Version,
};
use crate::names::{NameId, Names};
use crate::side::{self, Fact, Places};
use crate::target::nvidia::Form;
use crate::target::{Target, intel};
use crate::text::count;

#[derive(Default)]
struct Assembly {
    inventory: Inventory,
    facts: Vec<(NodeId, Fact)>,
    listings: Vec<(FileId, Vec<String>)>,
    hosts: Vec<(NodeId, Box<Recovered>)>,
    /// By host, and offset in it.
    bundle_offsets: HashMap<(NodeId, usize), BundleId>,
}

/// What a node takes over from its ancestors.
#[derive(Clone, Default)]
struct Inherited {
    parent: Option<NodeId>,
    bundle: Option<BundleId>,
    awaits_link: bool,
    for_gpu: Option<intel::Isa>,
    requirements: Vec<Requirement>,
    host_offset: Option<(NodeId, usize)>,
}

pub fn assemble(roots: Vec<Found>, names: Names) -> Inventory {
    let mut assembly = Assembly::default();
    roots
        .into_iter()
        .for_each(|root| assembly.add(root, Inherited::default()));
    let Assembly {
        mut inventory,
        facts,
        listings,
        hosts,
        bundle_offsets,
    } = assembly;
    inventory.names = names;
    for bundle in &mut inventory.bundles {
        let is_bitcode = |&image: &usize| {
            inventory.images[image].was_read()
                && inventory.images[image].contents.stage == Stage::Intermediate
        };
        bundle.awaits_link |= bundle.images.iter().all(is_bitcode);
    }
    inventory.drop_empty_bundles();
    let places = Places::new(&inventory, listings);
    let kpack_bundles = side::link(&mut inventory, &facts, &places);

    for (node, recovered) in hosts {
        let Recovered {
            mut linkage,
            registrations,
            unreached,
            mut gap,
        } = *recovered;
        linkage.variant_of =
            side::without_runtime_version(&inventory.nodes[inventory.file_node(node)].label);
        let bundle_at = |place| match place {
            BundlePlace::FileOffset(offset) => bundle_offsets.get(&(node, offset)),
            BundlePlace::KpackIndex(index) => {
                kpack_bundles.get(&(inventory.nodes[node].file, index))
            }
        };
        let placed: Vec<_> = registrations
            .iter()
            .filter_map(|&(registration, place)| Some((registration, *bundle_at(place)?)))
            .collect();
        if placed.len() < registrations.len() {
            gap.get_or_insert_with(|| "a bundle that it registers was not read".into());
        }
        // nvcc's link step adds an empty bundle that nothing registers.
        let is_empty =
            |place| bundle_at(place).is_some_and(|&bundle| inventory.is_empty_bundle(bundle));
        if let missed @ 1.. = unreached
            .into_iter()
            .filter(|&place| !is_empty(place))
            .count()
        {
            gap.get_or_insert_with(|| {
                format!(
                    "the constructors of {} were not found",
                    count(missed, "bundle")
                )
            });
        }
        mark_constants(&mut inventory, &placed);
        inventory.hosts.push(Host {
            node,
            linkage,
            registrations: placed,
            gap,
        });
    }
    inventory
}

/// On AMD a `__constant__` variable lies in a writable section, so only its registration tells.
fn mark_constants(inventory: &mut Inventory, registrations: &[(Registration, BundleId)]) {
    let mut constants = HashMap::<BundleId, HashSet<NameId>>::default();
    for (registration, bundle) in registrations
        .iter()
        .filter(|entry| entry.0.variable == Some(VariableKind::Constant))
    {
        constants
            .entry(*bundle)
            .or_default()
            .insert(registration.name);
    }
    for (bundle, names) in constants {
        for &image in &inventory.bundles[bundle].images {
            let variables = inventory.images[image].contents.variables.iter_mut();
            variables
                .filter(|variable| names.contains(&variable.name))
                .for_each(|variable| variable.kind = VariableKind::Constant);
        }
    }
}

impl Assembly {
    fn add(&mut self, found: Found, mut inherited: Inherited) {
        let Found {
            child,
            origin,
            format,
            size,
            grouping,
            image,
            host,
            fact,
            faults,
            children,
            listing,
        } = found;
        let inventory = &mut self.inventory;
        let node = inventory.nodes.len();
        let file = match inherited.parent {
            Some(parent) if child.role != Role::File => inventory.nodes[parent].file,
            _ => {
                let file = inventory.files.len();
                inventory.files.push(File {
                    node,
                    bundles: Vec::new(),
                    family: file,
                    has_store: false,
                });
                file
            }
        };
        let is_stored = child.extent.codec == Codec::Stored;
        inherited.host_offset = inherited
            .host_offset
            .filter(|_| is_stored)
            .map(|(host, offset)| (host, offset + child.extent.range.start));
        inherited.awaits_link |= child.awaits_link;
        inherited.for_gpu = child.for_gpu.or(inherited.for_gpu);
        inherited.requirements.extend(child.requirement);
        let (parent, is_section) = (inherited.parent, child.role == Role::Section);
        inventory.nodes.push(Node {
            parent,
            label: child.label,
            is_section,
            format,
            extent: child.extent,
            size: size as u64,
            file,
            origin,
        });
        inventory
            .problems
            .extend(faults.into_iter().map(|fault| (node, fault)));
        self.facts.extend(fact.map(|fact| (node, fact)));
        self.listings
            .extend((!listing.is_empty()).then_some((file, listing)));

        if inherited.bundle.is_none() && (grouping != Grouping::Independent || image.is_some()) {
            let bundle = inventory.bundles.len();
            inventory.bundles.push(Bundle {
                node,
                images: Vec::new(),
                awaits_link: false,
                is_whole: grouping != Grouping::Alternatives,
            });
            inventory.files[file].bundles.push(bundle);
            self.bundle_offsets
                .extend(inherited.host_offset.map(|offset| (offset, bundle)));
            inherited.bundle = Some(bundle);
        }
        if let Some((image, bundle)) = image.zip(inherited.bundle) {
            let (mut contents, requirement) = *image;
            let target = target(child.target, inherited.for_gpu, &contents);
            let is_spare = inherited.for_gpu.is_some() && target == Target::Spirv;
            if matches!(target, Target::Nvidia(isa) if isa.form == Form::Lto) {
                contents.stage = Stage::Intermediate;
            }
            let requirements = requirements(&target, inherited.requirements.clone(), requirement);
            inventory.bundles[bundle]
                .images
                .push(inventory.images.len());
            inventory.bundles[bundle].awaits_link |= inherited.awaits_link;
            inventory.images.push(Image {
                node,
                target,
                size: size as u64,
                is_spare,
                requirements,
                contents,
            });
        }
        if let Some(host) = host {
            self.hosts.push((node, host));
            inherited.host_offset = Some((node, 0));
        }
        inherited.parent = Some(node);
        children
            .into_iter()
            .for_each(|child| self.add(child, inherited.clone()));
    }
}

fn target(label: Option<Target>, for_gpu: Option<intel::Isa>, contents: &Contents) -> Target {
    match (label, &contents.target) {
        // The loader holds the GPU to these features, whatever the label says.
        (Some(Target::Amd(label)), Some(Target::Amd(own)))
            if contents.has_forced_features && label.processor == own.processor =>
        {
            Target::Amd(own.clone())
        }
        (None, Some(Target::Intel(own))) if own.is_only_a_core() => {
            Target::Intel(for_gpu.filter(intel::Isa::is_known).unwrap_or(*own))
        }
        (label, own) => label
            .or_else(|| own.clone())
            .unwrap_or(Target::Other("unknown".into())),
    }
}

fn requirements(
    target: &Target,
    mut all: Vec<Requirement>,
    own: Option<Requirement>,
) -> Vec<Requirement> {
    let is_compressed = !all.is_empty();
    all.extend(own);
    let since_6_4 = |reason| {
        Requirement::new(
            Platform::Rocm,
            Version(6, 4),
            reason,
            "build for each processor by name",
        )
    };
    match target {
        Target::AmdSpirv => all.push(since_6_4("amdgcnspirv")),
        // This came with 6.4.1, which a version of two numbers cannot tell from 6.4.0.
        Target::Amd(isa) if isa.is_generic() && is_compressed => {
            all.push(Requirement {
                proven: Some(Version(6, 5)),
                ..since_6_4("generic target in a compressed bundle, from 6.4.1")
            });
        }
        _ => {}
    }
    all.retain(|requirement| Some(requirement.platform) == Platform::of(target));
    all
}
