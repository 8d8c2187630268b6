//! The programming interfaces that load device code, with one descriptor for each.
//!
//! A rule that would otherwise ask for the vendor asks the descriptor.

mod choice;
pub mod cuda;
pub mod hip;
pub mod level_zero;
pub mod opencl;
mod support;
pub mod vulkan;

use foldhash::HashSet;

pub use self::choice::{Candidate, candidate_images, candidates};
pub use self::support::{Lack, Support, can_take, is_passed_over, support};
use crate::base::facts::{self, Feature, Platform, Versions};
use crate::base::names::NameId;
use crate::base::target::{Gpu, Target, Vendor};
use crate::model::{Device, DeviceFeature, Image, Inventory, OpenMp, Remedy, Resource};

/// Every API. Where several take the same code or drive the same GPU, the first is the usual one.
pub const ALL: &[&Api] = &[
    &hip::API,
    &cuda::API,
    &level_zero::API,
    &opencl::API,
    &vulkan::API,
];

/// All that the rules need to know about one API.
pub struct Api {
    /// Its name for `--backend`.
    pub name: &'static str,
    /// `None` if any vendor may have a driver for it.
    pub vendor: Option<Vendor>,
    /// The software whose version decides what it loads.
    pub platform: Option<Platform>,
    /// The file names of its library, the best first.
    pub library_names: &'static [&'static str],
    /// Whether it takes code for this target.
    pub loads: fn(&Target) -> bool,
    /// Whether it runs code on this GPU.
    pub drives: fn(&Gpu) -> bool,

    /// One of its modules can import what another exports.
    pub links_modules: bool,
    /// The name of the code that it compiles when that is loaded.
    pub portable_code: &'static str,
    /// Whether a runtime that picks this image by its label accepts the target in its header.
    pub label_agrees: fn(&Image, &Target) -> bool,
    /// The features of code for a target, given those that its readers and containers saw.
    pub features: fn(&Target, Vec<Feature>) -> Vec<Feature>,
    pub limits: fn(&Device) -> Limits,
    /// Whether a GPU and its driver have a feature that code uses.
    pub support: fn(&Device, &DeviceFeature) -> Support,
    pub overhead: Overhead,

    pub symptoms: Symptoms,
    /// The releases of its platform that know the GPU.
    pub releases_that_know: fn(&Gpu) -> Versions,
    /// Another GPU whose machine code this one runs too, and the releases that let it.
    pub stand_in: fn(&Gpu) -> Option<(Gpu, Versions)>,
    /// The compiler options that add these GPUs to a build.
    pub build_options: fn(&[&Gpu]) -> Vec<String>,
    pub explain_mismatch: fn(&Mismatch) -> Advice,
    /// How to supply a symbol of this name, if it comes from the API's own device libraries.
    pub library_fix: fn(&[u8]) -> Option<&'static str>,
}

/// What one kernel may use on a GPU. A limit is `None` if there is none or it is not known.
#[derive(Default, Clone, Copy)]
pub struct Limits {
    /// Bytes for each workgroup.
    pub shared_memory: Option<u32>,
    /// Bytes of scratch for each work-item, beside a dynamic stack.
    pub scratch: Option<u32>,
    /// The fewest work-items that can run in step.
    pub min_wave_size: Option<u8>,
    /// The work-items of one workgroup.
    pub workgroup_size: Option<u32>,
    /// The same along each axis.
    pub workgroup_extents: Option<[u32; 3]>,
    pub argument_bytes: Option<u32>,
    pub push_constant_bytes: Option<u32>,
    pub tensor_memory_columns: Option<u32>,
}

/// What the compiler or the runtime adds to the needs that a kernel's source declares.
pub struct Overhead {
    /// The sizes that the runtime's own arguments can have, after those of the kernel.
    pub hidden_argument_bytes: &'static [u32],
    /// Shared memory that a kernel's size may include and that does not count against the limit.
    pub reserved_shared_memory: u32,
    /// How much the shared memory of two builds of one kernel may differ.
    pub shared_memory_slack: u32,
}

/// What a user sees at run time. Each text follows the word "seen".
pub struct Symptoms {
    pub no_code: &'static str,
    pub runtime_too_old: &'static str,
    pub undefined_symbol: &'static str,
    /// The program asks for a kernel or variable that the image lacks.
    pub missing_symbol: &'static str,
    pub over_limit: fn(Resource) -> &'static str,
}

/// Code of which none runs on a GPU.
pub struct Mismatch<'a> {
    pub images: &'a [&'a Image],
    /// The targets of the images, in order and without repeats.
    pub targets: &'a [Target],
    pub device: &'a Device,
    /// The known GPUs that the code does run on.
    pub served: &'a [&'a Device],
}

/// Why code that looks right for a GPU is not, and the shortest way out.
pub struct Advice {
    pub details: Vec<String>,
    pub fix: Vec<Remedy>,
}

/// The symptom of a kernel that exceeds a limit, where that shows only at launch.
const REFUSED_LAUNCH: &str = "as a refused launch: \"invalid argument\" or \"out of resource\"";

impl Limits {
    pub fn of(&self, resource: Resource) -> Option<u32> {
        match resource {
            Resource::SharedMemory => self.shared_memory,
            Resource::Scratch => self.scratch,
            Resource::Wavefront => self.min_wave_size.map(u32::from),
            Resource::WorkgroupSize => self.workgroup_size,
            Resource::WorkgroupExtent(axis) => Some(self.workgroup_extents?[axis]),
            Resource::Arguments => self.argument_bytes,
            Resource::PushConstants => self.push_constant_bytes,
            Resource::TensorMemory => self.tensor_memory_columns,
        }
    }
}

impl Overhead {
    const NONE: Self = Self {
        hidden_argument_bytes: &[],
        reserved_shared_memory: 0,
        shared_memory_slack: 0,
    };
}

/// The API that usually loads code for `target`. Code for a CPU has none.
pub fn for_code(target: &Target) -> Option<&'static Api> {
    ALL.iter().copied().find(|api| (api.loads)(target))
}

/// The API of the GPU's own vendor.
pub fn for_gpu(gpu: &Gpu) -> &'static Api {
    let own = ALL.iter().copied().find(|api| (api.drives)(gpu));
    own.unwrap_or(&opencl::API)
}

pub fn for_vendor(vendor: Vendor) -> &'static Api {
    let own = ALL.iter().find(|api| api.vendor == Some(vendor));
    own.expect("each vendor has an API")
}

/// The releases that a machine with `gpu` can have. CUDA's come with the driver, and a GPU has a
/// first and a last one.
pub fn possible_releases(gpu: &Gpu) -> Versions {
    let Gpu::Nvidia(sm) = *gpu else {
        return Versions::ALL;
    };
    match facts::cuda::RELEASES_OF_OTHERS
        .iter()
        .find(|(other, _)| *other == sm)
    {
        Some(&(_, releases)) => releases,
        None => facts::cuda::branches_of(sm).map_or(Versions::ALL, |row| row.releases()),
    }
}

/// The API that usually loads code for `target` onto `gpu`.
pub fn for_code_on(target: &Target, gpu: &Gpu) -> &'static Api {
    let mut apis = ALL.iter().copied();
    let suitable = apis.find(|api| (api.loads)(target) && (api.drives)(gpu));
    suitable.unwrap_or_else(|| for_gpu(gpu))
}

/// The API whose runtime is a release of `platform`.
pub fn for_platform(platform: Platform) -> &'static Api {
    let mut apis = ALL.iter().copied();
    let own = apis.find(|api| api.platform == Some(platform));
    // Level Zero's own version says nothing about Intel's driver, so it names no platform.
    own.unwrap_or(&level_zero::API)
}

/// The software whose version decides whether code for `target` loads.
pub fn platform_of(target: &Target) -> Option<Platform> {
    for_code(target)?.platform
}

/// Whether a module for `target` can import what another exports.
pub fn links_modules(target: &Target) -> bool {
    for_code(target).is_some_and(|api| api.links_modules)
}

/// The names that one module can import from another.
pub fn module_exports(inventory: &Inventory) -> HashSet<NameId> {
    let mut exports = HashSet::default();
    for image in inventory.images.values() {
        if links_modules(&image.target) {
            exports.extend(&image.contents.exports);
        }
    }
    exports
}

/// The compiler options that add `gpus` to a build.
pub fn build_options(gpus: &[Gpu], openmp: Option<OpenMp>) -> Vec<String> {
    let mut options = Vec::new();
    for api in ALL {
        let own = Vec::from_iter(gpus.iter().filter(|gpu| for_gpu(gpu).name == api.name));
        if openmp == Some(OpenMp::Clang) && api.name == cuda::API.name {
            // CUDA's options are nvcc's, and clang names NVIDIA's GPUs as it does AMD's.
            options.extend(own.iter().map(|gpu| format!("--offload-arch={gpu}")));
        } else if !own.is_empty() {
            options.extend((api.build_options)(&own));
        }
    }
    // GPUs that differ only in a setting share their option.
    let mut seen = HashSet::default();
    options.retain(|option| seen.insert(option.clone()));
    options
}

/// The limits of `device` under the API that loads `image` onto it.
pub fn limits_for(image: &Image, device: &Device) -> Limits {
    (for_code_on(&image.target, &device.gpu).limits)(device)
}

/// The limits of `device` under the API of its own vendor.
pub fn limits(device: &Device) -> Limits {
    (for_gpu(&device.gpu).limits)(device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clangs_openmp_takes_none_of_nvccs_options() {
        let gpus: [Gpu; 2] = ["gfx90a", "sm_90"].map(|name| name.parse().unwrap());
        assert_eq!(
            build_options(&gpus, Some(OpenMp::Clang)),
            ["--offload-arch=gfx90a", "--offload-arch=sm_90"]
        );
        assert_eq!(
            build_options(&gpus, None),
            [
                "--offload-arch=gfx90a",
                "-gencode arch=compute_90,code=sm_90"
            ]
        );
    }
}
