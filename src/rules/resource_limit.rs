use std::collections::BTreeMap;

use super::{Context, Results, Rule};
use crate::model::{Device, FileId, Finding, Kernel, Level, NodeId};
use crate::names::NameId;
use crate::target::Target;
use crate::text::{agree, count, number};

pub const RULE: Rule = Rule {
    id: "resource-limit",
    level: Level::Error,
    summary: "A kernel's static needs exceed the GPU's",
    levels: "Error. With no GPU known, a kernel is held to the limits of its own target.",
    cause: "More LDS or shared memory than a workgroup can have, more scratch than HIP allows beside a dynamic stack, \
        or wave32 code for a GPU that has only wave64. For Triton, the shared memory in the cache entry counts.",
    symptom: "The image loads and the launch fails: \"invalid argument\", \"No local memory available\" or Triton's \
        \"out of resource: shared memory\".",
    fix: "Use smaller blocks or tiles, or fewer pipeline stages.",
    command: "kcheck check LIBRARY",
    signs: &[
        "out of resource",
        "OutOfResources",
        "OUT_OF_RESOURCES",
        "No local memory available",
        "Scratch size exceeds",
        "INVALID_ALLOCATION",
        "IllegalState",
        "cannot be performed in the present state",
        "too many resources requested",
    ],
    check,
};

/// A cubin's shared section may include this much that the driver keeps for itself.
const RESERVED_SHARED_MEMORY: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resource {
    SharedMemory,
    Scratch,
    Wavefront,
}

#[derive(Default)]
struct Excess {
    most: u32,
    limit: u32,
    places: Vec<NodeId>,
    kernels: Vec<Option<NameId>>,
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let mut excesses = BTreeMap::<(FileId, &Target, Resource), Excess>::new();
    let mut record = |node: NodeId, gpu, name, (resource, need, limit): (Resource, u32, u32)| {
        let excess = excesses
            .entry((
                inventory.files[inventory.nodes[node].file].family,
                gpu,
                resource,
            ))
            .or_default();
        (excess.most, excess.limit) = (excess.most.max(need), limit);
        excess.places.push(node);
        excess.kernels.push(name);
    };
    for bundle in context.families.iter().flat_map(|family| &family.bundles) {
        for (image, device) in context.images_in_use(*bundle) {
            let gpu = device.map_or(&image.target, |device| &device.target);
            let limit = shared_memory_limit(gpu, device);
            if !image.contents.kernels.is_empty()
                && (limit.is_none() || !image.states_resources())
                && device.is_some()
            {
                results.skip(
                    None,
                    "the needs of PTX, SPIR-V and bitcode, or the limits of a GPU, are not known",
                );
            }
            for kernel in &image.contents.kernels {
                excess(kernel, gpu, limit)
                    .into_iter()
                    .for_each(|excess| record(image.node, gpu, Some(kernel.name), excess));
            }
        }
    }
    for entry in &inventory.cache_entries {
        let suits = |device: &&&Device| {
            entry
                .target
                .as_ref()
                .is_none_or(|target| target.suits(&device.target))
        };
        let known = context
            .devices
            .iter()
            .filter(suits)
            .map(|&device| (&device.target, Some(device)));
        for (gpu, device) in known.chain(
            entry
                .target
                .iter()
                .filter(|_| context.devices.is_empty())
                .map(|target| (target, None)),
        ) {
            if let Some(limit) =
                shared_memory_limit(gpu, device).filter(|&limit| entry.shared_memory > limit)
            {
                record(
                    entry.node,
                    gpu,
                    entry.kernel,
                    (Resource::SharedMemory, entry.shared_memory, limit),
                );
            }
        }
    }
    for (
        (_, gpu, resource),
        Excess {
            most,
            limit,
            places,
            kernels,
        },
    ) in excesses
    {
        let subject = format!(
            "{} {}",
            count(kernels.len(), "kernel"),
            agree(kernels.len(), "needs", "need up to")
        );
        let over = |what| {
            format!(
                "{subject} {} bytes of {what}, and {gpu} allows {}",
                number(most),
                number(limit)
            )
        };
        let (case, message, fix) = match resource {
            Resource::SharedMemory => (
                "shared-memory",
                over("shared memory (LDS)"),
                "use smaller blocks or tiles, or fewer pipeline stages",
            ),
            Resource::Scratch => (
                "scratch",
                over("scratch beside a dynamic stack"),
                "keep large arrays off the stack",
            ),
            Resource::Wavefront => (
                "wavefront",
                format!("there is wave32 code for {gpu}, which has only wave64"),
                "build with -mwavefrontsize64",
            ),
        };
        let finding = Finding::new(Level::Error, case, message)
            .at(places)
            .naming(kernels.into_iter().flatten());
        results.add(Finding {
            gpu: Some(gpu.clone()),
            ..finding
                .seen("as a refused launch: \"invalid argument\" or \"out of resource\"")
                .fix(fix)
        });
    }
}

fn shared_memory_limit(gpu: &Target, device: Option<&Device>) -> Option<u32> {
    device
        .and_then(|device| device.shared_memory)
        .or_else(|| gpu.shared_memory_limit())
}

/// The resource, the need and the limit.
fn excess(
    kernel: &Kernel,
    gpu: &Target,
    shared_memory_limit: Option<u32>,
) -> Option<(Resource, u32, u32)> {
    let reserved = if matches!(gpu, Target::Nvidia(_)) {
        RESERVED_SHARED_MEMORY
    } else {
        0
    };
    let over = |resource, need: u32, limit: Option<u32>| {
        limit
            .filter(|&limit| need > limit)
            .map(|limit| (resource, need, limit))
    };
    over(
        Resource::SharedMemory,
        kernel.shared_memory.saturating_sub(reserved),
        shared_memory_limit,
    )
    .or_else(|| match gpu {
        Target::Amd(isa) if kernel.wavefront_size == 32 && (6..10).contains(&isa.generation) => {
            Some((Resource::Wavefront, 32, 64))
        }
        Target::Amd(isa) if kernel.has_dynamic_stack => {
            over(Resource::Scratch, kernel.scratch, isa.scratch_limit())
        }
        _ => None,
    })
}
