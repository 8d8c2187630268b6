use std::collections::BTreeMap;

use super::context::ImageInUse;
use super::{Context, Results, Rule};
use crate::api::{self, Limits};
use crate::model::{CacheEntry, Case, Device, Effect, Finding, Inventory, Kernel, Level, NodeId};
use crate::names::NameId;
use crate::target::{Gpu, Target};
use crate::wording::{agree, count, number};

pub const RULE: Rule = Rule {
    id: "resource-limit",
    level: Level::Error,
    cases: &[&SHARED_MEMORY, &SCRATCH, &WAVEFRONT],
    summary: "A kernel's static needs exceed the GPU's",
    levels: "Error. With no GPU known, a kernel is held to the limits of its own target.",
    cause: "More LDS or shared memory than a workgroup can have, more scratch than HIP allows \
        beside a dynamic stack, or wave32 code for a GPU that has only wave64. For Triton, the \
        shared memory in the cache entry counts.",
    symptom: "The image loads and the launch fails: \"invalid argument\", \"No local memory \
        available\" or Triton's \"out of resource: shared memory\".",
    fix: "Use smaller blocks or tiles, or fewer pipeline stages.",
    command: "kcheck check LIBRARY",
    error_patterns: &[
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

const SHARED_MEMORY: Case = Case::new("shared-memory", Level::Error, Effect::Fails)
    .with_headline("kernels need more shared memory (LDS) than there is on {gpus}");
const SCRATCH: Case = Case::new("scratch", Level::Error, Effect::Fails)
    .with_headline("kernels need more scratch beside a dynamic stack than there is on {gpus}");
const WAVEFRONT: Case = Case::new("wavefront", Level::Error, Effect::Fails);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resource {
    SharedMemory,
    Scratch,
    Wavefront,
}

/// One kernel's need for more than a GPU has.
struct Excess {
    resource: Resource,
    need: u32,
    limit: u32,
    place: NodeId,
    kernel: Option<NameId>,
}

/// The excesses that make one finding.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    group: NodeId,
    gpu: Gpu,
    resource: Resource,
}

struct Excesses<'a> {
    inventory: &'a Inventory,
    by_finding: BTreeMap<Key, Vec<Excess>>,
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let mut excesses = Excesses {
        inventory,
        by_finding: BTreeMap::new(),
    };
    for group in inventory.groups.values() {
        for in_use in context.images_in_use(&group.bundles) {
            let is_checked = excesses.check_image(in_use);
            if !is_checked && in_use.device.is_some() {
                results.skip(
                    None,
                    "the needs of PTX, SPIR-V and bitcode, or the limits of a GPU, are not known",
                );
            }
        }
    }
    for entry in &inventory.cache_entries {
        for device in devices_for(context, entry) {
            excesses.check_cache_entry(entry, &device);
        }
    }

    for (key, excesses) in excesses.by_finding {
        results.add(finding(key, &excesses));
    }
}

/// With no GPU known, code is held to the limits of the one that it was built for.
fn implied_device(target: &Target) -> Option<Device> {
    target.namesake().map(|gpu| Device::new(gpu, ""))
}

fn devices_for(context: &Context, entry: &CacheEntry) -> Vec<Device> {
    if context.devices.is_empty() {
        return Vec::from_iter(entry.target.as_ref().and_then(implied_device));
    }

    let suits = |device: &Device| {
        entry
            .target
            .as_ref()
            .is_none_or(|target| target.suits(&device.gpu))
    };
    context
        .devices
        .iter()
        .copied()
        .filter(|device| suits(device))
        .cloned()
        .collect()
}

impl Excesses<'_> {
    /// Returns whether all needs and limits were known.
    fn check_image(&mut self, ImageInUse { image, device }: ImageInUse) -> bool {
        let Some(device) = device.cloned().or_else(|| implied_device(&image.target)) else {
            return false;
        };
        let limits = api::limits(&device);
        let reserved = api::for_gpu(&device.gpu).overhead.reserved_shared_memory;

        let mut is_checked = true;
        for kernel in &image.contents.kernels {
            is_checked &= limits.shared_memory.is_some() && kernel.resources.is_some();
            if let Some(excess) = first_excess(kernel, image.node, &limits, reserved) {
                self.add(&device.gpu, excess);
            }
        }
        is_checked
    }

    fn check_cache_entry(&mut self, entry: &CacheEntry, device: &Device) {
        if let (Some(need), Some(limit)) = (entry.shared_memory, api::limits(device).shared_memory)
            && need > limit
        {
            let excess = Excess {
                resource: Resource::SharedMemory,
                need,
                limit,
                place: entry.node,
                kernel: entry.kernel,
            };
            self.add(&device.gpu, excess);
        }
    }

    fn add(&mut self, gpu: &Gpu, excess: Excess) {
        let file = self.inventory.file_of(excess.place);
        let key = Key {
            group: file
                .group
                .map_or(file.node, |group| self.inventory.groups[group].node),
            gpu: gpu.clone(),
            resource: excess.resource,
        };
        self.by_finding.entry(key).or_default().push(excess);
    }
}

fn first_excess(kernel: &Kernel, place: NodeId, limits: &Limits, reserved: u32) -> Option<Excess> {
    let resources = kernel.resources?;
    let excess = |resource, need, limit| Excess {
        resource,
        need,
        limit,
        place,
        kernel: Some(kernel.name),
    };

    let shared_memory = resources.shared_memory.saturating_sub(reserved);
    if let Some(limit) = limits.shared_memory
        && shared_memory > limit
    {
        return Some(excess(Resource::SharedMemory, shared_memory, limit));
    }
    if let (Some(size), Some(least)) = (kernel.wave_size, limits.min_wave_size)
        && size < least
    {
        return Some(excess(Resource::Wavefront, size.into(), least.into()));
    }
    if let Some(limit) = limits.scratch
        && resources.has_dynamic_stack
        && resources.scratch > limit
    {
        return Some(excess(Resource::Scratch, resources.scratch, limit));
    }
    None
}

fn finding(Key { gpu, resource, .. }: Key, excesses: &[Excess]) -> Finding {
    let need = number(excesses.iter().map(|excess| excess.need).max().unwrap_or(0));
    let limit = number(excesses[0].limit);
    let kernels_need = format!(
        "{} {}",
        count(excesses.len(), "kernel"),
        agree(excesses.len(), "needs", "need up to")
    );

    let mut finding = match resource {
        Resource::SharedMemory => {
            let message = format!(
                "{kernels_need} {need} bytes of shared memory (LDS), and {gpu} allows {limit}"
            );
            Finding::new(&SHARED_MEMORY, message)
                .fix("use smaller blocks or tiles, or fewer pipeline stages")
        }
        Resource::Scratch => {
            let message = format!(
                "{kernels_need} {need} bytes of scratch beside a dynamic stack, and {gpu} allows \
                    {limit}"
            );
            Finding::new(&SCRATCH, message).fix("keep large arrays off the stack")
        }
        Resource::Wavefront => {
            let message = format!("there is wave{need} code for {gpu}, which has only wave{limit}");
            Finding::new(&WAVEFRONT, message).fix(format!("build with -mwavefrontsize{limit}"))
        }
    };
    finding.gpu = Some(gpu);
    finding
        .at(excesses.iter().map(|excess| excess.place))
        .naming(excesses.iter().filter_map(|excess| excess.kernel))
        .seen("as a refused launch: \"invalid argument\" or \"out of resource\"")
}
