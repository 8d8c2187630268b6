//! The lists that `inspect` adds.

use std::borrow::Cow;

use serde::Serialize;

use super::Stream;
use crate::model::occupancy::{self, Advice, Launch};
use crate::model::{self, Filter, Inventory, Stage};
use crate::report::listing::Listing;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Image<'a> {
    location: String,
    target: String,
    format: &'static str,
    /// Of the format.
    version: &'a str,
    compiler: Option<&'a str>,
    size: u64,
    /// False if it is listed without having been looked into.
    read: bool,
    linked: bool,
    /// A host file keeps it as plain data, and registers it with no runtime.
    kept_as_data: bool,
    kernels: usize,
    variables: usize,
    /// Mangled. In a linked image, only those that it uses and that the runtime does not supply.
    imports: Vec<Cow<'a, str>>,
    capabilities: &'a [String],
    /// Those of SPIR-V.
    extensions: &'a [String],
    shader: Option<ShaderInterface<'a>>,
}

/// What the shaders of a module expect a program to supply.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct ShaderInterface<'a> {
    bindings: Vec<Binding>,
    /// In bytes. Null if there are none, or if their size is not fixed.
    push_constants: Option<u64>,
    /// Their ids.
    specialization_constants: &'a [u32],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Binding {
    set: u32,
    binding: u32,
    kind: &'static str,
    /// Null for an array whose length the program chooses.
    count: Option<u32>,
}

impl From<&model::Binding> for Binding {
    fn from(binding: &model::Binding) -> Self {
        Self {
            set: binding.set,
            binding: binding.number,
            kind: binding.kind.name(),
            count: binding.count,
        }
    }
}

impl<'a> From<&'a model::ShaderInterface> for ShaderInterface<'a> {
    fn from(interface: &'a model::ShaderInterface) -> Self {
        Self {
            bindings: interface.bindings.iter().map(Into::into).collect(),
            push_constants: interface.push_constant_bytes,
            specialization_constants: &interface.specialization_constants,
        }
    }
}

/// A null means that the format does not say.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kernel<'a> {
    name: Cow<'a, str>,
    mangled: Cow<'a, str>,
    target: String,
    location: String,
    /// A shader's execution model, such as GLCompute.
    stage: Option<String>,
    arguments: Option<Vec<Argument>>,
    /// With those that the runtime adds.
    argument_bytes: u32,
    registers: Option<u32>,
    /// AMD's AGPRs, which `registers` takes into account.
    accumulation_registers: Option<u16>,
    scalar_registers: Option<u32>,
    /// Vector registers. On NVIDIA, a quarter of the bytes of spill stores.
    spills: Option<u32>,
    scalar_spills: Option<u32>,
    /// LDS on AMD. It includes `dynamic_shared_memory`.
    shared_memory: Option<u32>,
    /// What the kernel's cache entry passes it at launch.
    dynamic_shared_memory: Option<u32>,
    /// Bytes for each work-item.
    scratch: Option<u32>,
    dynamic_stack: bool,
    wavefront_size: Option<u8>,
    workgroup_size: Option<u32>,
    code_size: Option<u32>,
    /// It calls the host, which takes PCIe atomics on an AMD GPU.
    needs_hostcall: bool,
    occupancy: Option<Occupancy>,
    /// False if --block-size or --dynamic-shared asks for more than it can have.
    can_launch: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Occupancy {
    /// Waves per SIMD on AMD, and warps per SM on NVIDIA.
    waves: u32,
    max_waves: u32,
    /// shared-memory, registers, scalar-registers, block-size or barriers. Null if the GPU is full.
    limit: Option<&'static str>,
    /// The threads in a block for which this holds.
    block_size: u32,
}

impl From<occupancy::Occupancy> for Occupancy {
    fn from(occupancy: occupancy::Occupancy) -> Self {
        Self {
            waves: occupancy.waves,
            max_waves: occupancy.max_waves,
            limit: occupancy.limit.map(occupancy::Limit::id),
            block_size: occupancy.block_size,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Argument {
    size: u32,
    /// pointer, value, handle or unknown.
    kind: &'static str,
    offset: Option<u16>,
}

impl From<&model::Argument> for Argument {
    fn from(argument: &model::Argument) -> Self {
        Self {
            size: argument.size,
            kind: argument.kind.name(),
            offset: argument.offset,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Variable<'a> {
    name: Cow<'a, str>,
    mangled: Cow<'a, str>,
    target: String,
    location: String,
    size: Option<u64>,
    /// global, constant or managed.
    kind: &'static str,
}

impl<'a> Image<'a> {
    pub(super) fn all(inventory: &'a Inventory, filter: &'a Filter) -> Stream<'a, Self> {
        let images = filter.images(inventory);
        Stream::new(images.map(|image| Self::new(inventory, image, filter)))
    }

    fn new(inventory: &'a Inventory, image: &'a model::Image, filter: &Filter) -> Self {
        let contents = &image.contents;
        let totals = filter.totals([image]);
        let imports = image.open_imports();
        let mut imports = Vec::from_iter(imports.map(|name| inventory.names.mangled(name)));
        imports.sort();

        Self {
            location: inventory.location(image.node),
            target: image.target.to_string(),
            format: inventory.nodes[image.node].format,
            version: &contents.version,
            compiler: contents.compiler.as_deref(),
            size: image.size,
            read: image.was_read(),
            linked: contents.stage == Stage::Loadable,
            kept_as_data: inventory.is_data(image.node),
            kernels: totals.kernels,
            variables: totals.variables,
            imports,
            capabilities: &contents.capabilities,
            extensions: &contents.extensions,
            shader: contents.interface.as_deref().map(Into::into),
        }
    }
}

impl<'a> Kernel<'a> {
    pub(super) fn all(inventory: &'a Inventory, listing: &'a Listing) -> Stream<'a, Self> {
        let mut rows = listing.kernels(inventory);
        rows.truncate(listing.max_rows());
        listing.prepare(inventory, rows.iter().map(|(_, kernel)| kernel.name));
        Stream::new(rows.into_iter().map(|(image, kernel)| Self {
            name: listing.name(inventory, kernel.name),
            ..Self::new(inventory, image, kernel, listing.launch)
        }))
    }

    pub(super) fn new(
        inventory: &'a Inventory,
        image: &model::Image,
        kernel: &model::Kernel,
        launch: Launch,
    ) -> Self {
        let detail = kernel.detail();
        let arguments = detail.arguments.as_ref();
        let occupancy = occupancy::of(&image.target, kernel, launch);
        Self {
            name: inventory.names.demangled(kernel.name),
            mangled: inventory.names.mangled(kernel.name),
            target: image.target.to_string(),
            location: inventory.location(image.node),
            arguments: arguments.map(|list| list.iter().map(Into::into).collect()),
            argument_bytes: kernel.argument_bytes.unwrap_or(0),
            registers: detail.registers,
            accumulation_registers: detail.accumulation_registers,
            scalar_registers: detail.scalar_registers,
            spills: detail.spills,
            scalar_spills: detail.scalar_spills,
            shared_memory: image.shared_memory(kernel),
            stage: kernel.stage_name(),
            dynamic_shared_memory: kernel.dynamic_shared_memory(),
            scratch: kernel.scratch(),
            dynamic_stack: kernel.has_dynamic_stack(),
            wavefront_size: kernel.wave_size,
            workgroup_size: detail.workgroup_size,
            code_size: kernel.code_size.map(u32::from),
            needs_hostcall: kernel.needs_hostcall,
            occupancy: occupancy.map(Into::into),
            can_launch: Advice::why_no_launch(kernel, launch, occupancy).is_none(),
        }
    }
}

impl<'a> Variable<'a> {
    pub(super) fn all(inventory: &'a Inventory, listing: &'a Listing) -> Stream<'a, Self> {
        let mut rows = listing.variables(inventory);
        rows.truncate(listing.max_rows());
        Stream::new(rows.into_iter().map(|(image, variable)| Self {
            name: listing.name(inventory, variable.name),
            mangled: inventory.names.mangled(variable.name),
            target: image.target.to_string(),
            location: inventory.location(image.node),
            size: variable.size,
            kind: variable.kind.name(),
        }))
    }
}
