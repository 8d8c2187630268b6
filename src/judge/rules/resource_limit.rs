use std::collections::BTreeMap;

use super::context::ImageInUse;
use super::{Context, Results, Rule};
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target, Vendor};
use crate::base::wording::{agree, count, number};
use crate::model::api::{self, Api, Limits};
use crate::model::{
    CacheEntry, Case, Demand, Device, Effect, Finding, Image, Kernel, Level, NodeId, Resource,
};

pub const RULE: Rule = Rule {
    id: "resource-limit",
    level: Level::Error,
    cases: &[
        &SHARED_MEMORY,
        &SCRATCH,
        &WAVEFRONT,
        &WORKGROUP_SIZE,
        &ARGUMENTS,
        &PUSH_CONSTANTS,
        &TENSOR_MEMORY,
        &super::program_failed::LAUNCH,
    ],
    summary: "A kernel's static needs, or a launch that was seen, exceed what is allowed",
    levels: "Error. With no GPU known, a kernel is checked against the limits of its own target. A \
        note for variants among which a library chooses.",
    cause: "More LDS, shared or local memory than a workgroup can have, more scratch than HIP \
        allows for a kernel with a dynamic stack, wave32 code for a GPU that has only wave64, or a \
        required workgroup or a list of arguments that is too large. For Triton, the shared memory, \
        tensor memory and threads in the cache entry count. In SPIR-V, only the variables that a kernel reaches count. A \
        shader's push constants count too.",
    symptom: "The image loads and the launch fails: \"invalid argument\", \"No local memory \
        available\" or Triton's \"out of resource: shared memory\". Intel's driver refuses the \
        module or the kernel, with 0x70000003, 0x70000004 or 0x78000013.",
    fix: "Use smaller blocks or tiles, or fewer pipeline stages. Pass large arguments in a buffer.",
    command: "kcheck check LIBRARY",
    check,
};

const SHARED_MEMORY: Case = Case::new("shared-memory", Level::Error, Effect::Fails)
    .with_headline("kernels need more shared memory than there is on {gpus}");
const SCRATCH: Case = Case::new("scratch", Level::Error, Effect::Fails)
    .with_headline("kernels need more scratch beside a dynamic stack than there is on {gpus}");
const WAVEFRONT: Case = Case::new("wavefront", Level::Error, Effect::Fails);
const WORKGROUP_SIZE: Case = Case::new("workgroup-size", Level::Error, Effect::Fails)
    .with_headline("kernels require larger workgroups than there are on {gpus}");
const ARGUMENTS: Case = Case::new("arguments", Level::Error, Effect::Fails)
    .with_headline("kernels have more bytes of arguments than are allowed on {gpus}");
const PUSH_CONSTANTS: Case = Case::new("push-constants", Level::Error, Effect::Fails)
    .with_headline("shaders have more bytes of push constants than are allowed on {gpus}");
const TENSOR_MEMORY: Case = Case::new("tensor-memory", Level::Error, Effect::Fails)
    .with_headline("kernels need more tensor memory than there is on {gpus}");

const NOT_KNOWN: &str = "the needs of PTX and bitcode, or the limits of a GPU, are not known";
const SET_AT_RUN_TIME: &str = "a size is set by a specialization constant, as the program runs";

/// One kernel's need for more than a GPU has.
struct Excess {
    resource: Resource,
    need: u64,
    limit: u32,
    place: NodeId,
    kernel: Option<NameId>,
}

/// What the excesses of one finding have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    group: NodeId,
    gpu: Gpu,
    resource: Resource,
    is_variant: bool,
    symptom: &'static str,
}

/// The excesses so far, sorted into the findings that they will make.
struct Excesses<'a, 'b> {
    context: &'a Context<'b>,
    by_finding: BTreeMap<FindingKey, Vec<Excess>>,
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let mut excesses = Excesses {
        context,
        by_finding: BTreeMap::new(),
    };
    for group in inventory.groups.values() {
        let bundles = [group.bundles.as_slice(), &group.data].concat();
        for ImageInUse { image, device } in context.images_in_use(&bundles) {
            if let Some(device) = device {
                excesses.check_image(image, device);
                record_gaps(context, image, device, results);
            } else if let Some(device) = implied_device(&image.target) {
                excesses.check_image(image, &device);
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

/// Records the needs of `image` that could not be held against a limit.
fn record_gaps(context: &Context, image: &Image, device: &Device, results: &mut Results) {
    let contents = &image.contents;
    let limits = api::limits_for(image, device);

    let is_measured = |kernel: &Kernel| kernel.resources.is_some() || !contents.demands.is_empty();
    let is_checked = limits.shared_memory.is_some() && contents.kernels.iter().all(is_measured);
    if !is_checked && !contents.kernels.is_empty() {
        // Only a variant's needs, or those that the real driver is asked about, change no verdict.
        if context.load.is_some() || context.is_variant(image, device) {
            results.skip(None, NOT_KNOWN);
        } else {
            results.ask_user(None, NOT_KNOWN);
        }
    }

    for demand in &contents.demands {
        if demand.amount.is_none() && limits.of(demand.resource).is_some() {
            context.leave_unjudged(results, image, device, SET_AT_RUN_TIME);
        }
    }
}

/// With no GPU known, code is held to the limits of the one that it was built for.
fn implied_device(target: &Target) -> Option<Device> {
    target.namesake().map(|gpu| Device::new(gpu, ""))
}

/// The GPUs that may launch the kernel of a cache entry.
fn devices_for(context: &Context, entry: &CacheEntry) -> Vec<Device> {
    let target = entry.target.as_ref();
    let mut devices = context.devices_for(entry.node).to_vec();
    if devices.is_empty() {
        return Vec::from_iter(target.and_then(implied_device));
    }

    devices.retain(|device| target.is_none_or(|target| target.suits(&device.gpu)));
    devices
}

impl Excesses<'_, '_> {
    fn check_image(&mut self, image: &Image, device: &Device) {
        let api = api::for_code_on(&image.target, &device.gpu);
        let limits = (api.limits)(device);
        let reserved = api.overhead.reserved_shared_memory;

        let mut found = Vec::new();
        for kernel in &image.contents.kernels {
            found.extend(first_excess(kernel, image.node, &limits, reserved));
        }
        for demand in &image.contents.demands {
            if let (Some(need), Some(limit)) = (demand.amount, limits.of(demand.resource))
                && need > limit.into()
                && !is_axis_of_large_workgroup(demand, found.last())
            {
                found.push(Excess {
                    resource: demand.resource,
                    need,
                    limit,
                    place: image.node,
                    kernel: Some(demand.kernel),
                });
            }
        }

        let is_variant = self.context.is_variant(image, device);
        for excess in found {
            self.add(api, &device.gpu, excess, is_variant);
        }
    }

    fn check_cache_entry(&mut self, entry: &CacheEntry, device: &Device) {
        let limits = api::limits(device);
        for (resource, need, limit) in [
            (
                Resource::SharedMemory,
                entry.shared_memory,
                limits.shared_memory,
            ),
            (
                Resource::TensorMemory,
                entry.tensor_memory,
                limits.tensor_memory_columns,
            ),
            (Resource::WorkgroupSize, entry.threads, entry.max_threads),
        ] {
            if let (Some(need), Some(limit)) = (need, limit)
                && need > limit
            {
                let excess = Excess {
                    resource,
                    need: need.into(),
                    limit,
                    place: entry.node,
                    kernel: entry.kernel,
                };
                self.add(api::for_gpu(&device.gpu), &device.gpu, excess, false);
            }
        }
    }

    fn add(&mut self, api: &Api, gpu: &Gpu, excess: Excess, is_variant: bool) {
        let inventory = self.context.inventory;
        let file = inventory.file_of(excess.place);
        let group = file.group.map(|group| inventory.groups[group].node);
        let key = FindingKey {
            group: group.unwrap_or(file.node),
            gpu: gpu.clone(),
            resource: excess.resource,
            is_variant,
            symptom: (api.symptoms.over_limit)(excess.resource),
        };
        self.by_finding.entry(key).or_default().push(excess);
    }
}

/// A workgroup that is too large as a whole needs no second finding for one of its axes.
fn is_axis_of_large_workgroup(demand: &Demand, last: Option<&Excess>) -> bool {
    matches!(demand.resource, Resource::WorkgroupExtent(_))
        && last.is_some_and(|last| {
            last.resource == Resource::WorkgroupSize && last.kernel == Some(demand.kernel)
        })
}

/// The first limit that a kernel of machine code exceeds.
fn first_excess(kernel: &Kernel, place: NodeId, limits: &Limits, reserved: u32) -> Option<Excess> {
    let resources = kernel.resources?;
    let excess = |resource, need: u32, limit| Excess {
        resource,
        need: need.into(),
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

fn finding(key: FindingKey, excesses: &[Excess]) -> Finding {
    let gpu = key.gpu;
    let need = number(excesses.iter().map(|excess| excess.need).max().unwrap_or(0));
    let limit = number(excesses[0].limit);
    let kernels_need = format!(
        "{} {}",
        count(excesses.len(), "kernel"),
        agree(excesses.len(), "needs", "need up to")
    );

    let mut finding = match key.resource {
        Resource::SharedMemory => {
            let memory = match gpu.vendor() {
                Some(Vendor::Amd) => "shared memory (LDS)",
                _ => "shared memory",
            };
            let message =
                format!("{kernels_need} {need} bytes of {memory}, and {gpu} allows {limit}");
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
        Resource::WorkgroupSize => {
            let message = format!(
                "{kernels_need} {need} work-items in a workgroup, and {gpu} allows {limit}"
            );
            Finding::new(&WORKGROUP_SIZE, message).fix("require a smaller workgroup")
        }
        Resource::WorkgroupExtent(axis) => {
            let axis = ["x", "y", "z"][axis];
            let message =
                format!("{kernels_need} {need} work-items along {axis}, and {gpu} allows {limit}");
            Finding::new(&WORKGROUP_SIZE, message).fix("give the workgroup another shape")
        }
        Resource::PushConstants => {
            let message =
                format!("{kernels_need} {need} bytes of push constants, and {gpu} allows {limit}");
            Finding::new(&PUSH_CONSTANTS, message).fix("pass them in a uniform buffer")
        }
        Resource::TensorMemory => {
            let message =
                format!("{kernels_need} {need} columns of tensor memory, and {gpu} allows {limit}");
            Finding::new(&TENSOR_MEMORY, message).fix("use smaller tiles, or fewer pipeline stages")
        }
        Resource::Arguments => {
            let message =
                format!("{kernels_need} {need} bytes of arguments, and {gpu} allows {limit}");
            Finding::new(&ARGUMENTS, message).fix("pass large arguments in a buffer")
        }
    };

    finding.gpu = Some(gpu);
    if key.is_variant {
        finding = finding.with_level(Level::Note);
    }
    finding
        .at(excesses.iter().map(|excess| excess.place))
        .naming(excesses.iter().filter_map(|excess| excess.kernel))
        .seen(key.symptom)
}
