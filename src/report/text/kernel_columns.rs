//! The columns of the table of kernels, and what their words and marks mean.

use super::page::{Page, TextOptions};
use crate::base::target::{Target, Vendor};
use crate::base::wording::number;
use crate::model::occupancy::{self, Advice, Launch, Limit};
use crate::model::{Image, Kernel, Resource};

/// Stands for a size that a specialization constant sets.
const SPECIALIZED: &str = "?";
/// The limit of a kernel that cannot be launched with the block size that was given.
const BOUND: &str = "bound";

/// The words that a vendor's own tools use.
pub struct Vocabulary {
    /// The title of the column for shared memory.
    shared: &'static str,
    pub shared_memory: &'static str,
    pub waves_per_unit: &'static str,
}

impl Vocabulary {
    const AMD: Self = Self {
        shared: "LDS",
        shared_memory: "LDS",
        waves_per_unit: "waves per SIMD",
    };
    const NVIDIA: Self = Self {
        waves_per_unit: "warps per SM",
        ..Self::NEUTRAL
    };
    const INTEL: Self = Self {
        shared: "SLM",
        shared_memory: "SLM",
        ..Self::NEUTRAL
    };
    const NEUTRAL: Self = Self {
        shared: "shared",
        shared_memory: "shared memory",
        waves_per_unit: "waves per SIMD or warps per SM",
    };

    /// The words of the vendor that all of `targets` have, or else neutral ones.
    pub fn of<'a>(targets: impl IntoIterator<Item = &'a Target>) -> &'static Self {
        let mut vendors = targets.into_iter().map(Target::vendor);
        let first = vendors.next().flatten();
        if !vendors.all(|vendor| vendor == first) {
            return &Self::NEUTRAL;
        }

        match first {
            Some(Vendor::Amd) => &Self::AMD,
            Some(Vendor::Nvidia) => &Self::NVIDIA,
            Some(Vendor::Intel) => &Self::INTEL,
            None => &Self::NEUTRAL,
        }
    }
}

/// The columns for one list of kernels. A column that stays empty is not shown.
pub struct KernelColumns {
    words: &'static Vocabulary,
    launch: Launch,
    has_scalar_spills: bool,
    has_dynamic_stack: bool,
    has_occupancy: bool,
    has_shaders: bool,
    has_wrong_block_size: bool,
}

impl KernelColumns {
    pub fn of<'a>(
        kernels: impl Iterator<Item = (&'a Image, &'a Kernel)> + Clone,
        launch: Launch,
    ) -> Self {
        let mut columns = Self {
            words: Vocabulary::of(kernels.clone().map(|(image, _)| &image.target)),
            launch,
            has_scalar_spills: false,
            has_dynamic_stack: false,
            has_occupancy: false,
            has_shaders: false,
            has_wrong_block_size: false,
        };
        for (image, kernel) in kernels {
            columns.has_scalar_spills |= kernel.detail().scalar_spills > Some(0);
            columns.has_wrong_block_size |= Advice::wrong_block_size(kernel, launch).is_some();
            columns.has_shaders |= kernel.shader_stage.is_some();
            columns.has_dynamic_stack |= kernel.has_dynamic_stack();
            columns.has_occupancy =
                columns.has_occupancy || occupancy::of(&image.target, kernel, launch).is_some();
        }
        columns
    }

    pub fn titles(&self) -> Vec<&'static str> {
        let shared = self.words.shared;
        vec![
            "stage", "group", "push", "bindings", "spec", "args", "regs", "sregs", "spills",
            "sspills", shared, "scratch", "code", "occ", "limit",
        ]
    }

    /// One for each of the titles.
    pub fn cells(&self, image: &Image, kernel: &Kernel) -> Vec<String> {
        let detail = kernel.detail();
        let occupancy = occupancy::of(&image.target, kernel, self.launch);
        let limit = occupancy.and_then(|occupancy| occupancy.limit);
        let mut waves = occupancy.map(|it| it.to_string()).unwrap_or_default();
        let mut limit = limit.map_or("", |limit| self.limit_word(limit));
        if Advice::wrong_block_size(kernel, self.launch).is_some() {
            (waves, limit) = ("none".into(), BOUND);
        }

        let mut arguments = String::new();
        if kernel.shader_stage.is_none() {
            arguments = stated(detail.arguments.as_ref().map(|list| list.len() as u32));
        }
        let mut scratch = stated(kernel.scratch());
        if kernel.has_dynamic_stack() {
            scratch.push('+');
        }
        let mut scalar_spills = String::new();
        if self.has_scalar_spills {
            scalar_spills = stated(detail.scalar_spills);
        }
        let mut shared_memory = stated(image.shared_memory(kernel));
        if is_specialized(image, kernel, Resource::SharedMemory) {
            shared_memory = SPECIALIZED.into();
        }

        let mut cells = shader_cells(image, kernel).to_vec();
        cells.extend([
            arguments,
            stated(detail.registers),
            stated(detail.scalar_registers),
            stated(detail.spills),
            scalar_spills,
            shared_memory,
            scratch,
            stated(kernel.code_size.map(u32::from)),
            waves,
            limit.into(),
        ]);
        cells
    }

    /// What the titles and marks mean. The page is empty if none needs explaining.
    pub fn explain(&self, look: TextOptions) -> Page {
        let mut page = Page::new(look);
        if self.has_occupancy {
            let unit = self.words.waves_per_unit;
            page.prose(
                "occ: ",
                &format!("occupancy, in {unit}, out of the maximum"),
            );
        }
        if self.has_wrong_block_size {
            page.prose(
                &format!("{BOUND}: "),
                "its launch bound does not allow that block size",
            );
        }
        if self.has_shaders {
            page.prose(
                "group, push: ",
                "the workgroup's size, and the bytes of push constants",
            );
            page.prose(
                "spec: ",
                "specialization constants; one of them sets a size shown as ?",
            );
        }
        if self.has_scalar_spills {
            page.prose("spills, sspills: ", "spilled vector and scalar registers");
        }
        if self.has_dynamic_stack {
            page.prose("+: ", "the stack grows past this as the kernel runs");
        }
        page.gap();
        page
    }

    /// The title of the column that holds the limiting resource, where there is one.
    fn limit_word(&self, limit: Limit) -> &'static str {
        match limit {
            Limit::SharedMemory => self.words.shared,
            Limit::Registers => "regs",
            Limit::ScalarRegisters => "sregs",
            Limit::BlockSize => "block",
            Limit::Barriers => "barriers",
        }
    }
}

/// The cells that only a shader fills.
fn shader_cells(image: &Image, kernel: &Kernel) -> [String; 5] {
    let Some(interface) = &image.contents.interface else {
        return Default::default();
    };
    let mut workgroup = stated(kernel.detail().workgroup_size);
    if is_specialized(image, kernel, Resource::WorkgroupSize) {
        workgroup = SPECIALIZED.into();
    }
    let push_constants = interface.push_constant_bytes.map(number);
    [
        kernel.stage_name().unwrap_or_default(),
        workgroup,
        push_constants.unwrap_or_default(),
        number(interface.bindings.len()),
        number(interface.specialization_constants.len()),
    ]
}

/// Whether a specialization constant sets how much of `resource` a shader takes.
fn is_specialized(image: &Image, kernel: &Kernel, resource: Resource) -> bool {
    kernel.shader_stage.is_some()
        && image
            .demand(kernel, resource)
            .is_some_and(|demand| demand.amount.is_none())
}

/// The cell for a number, which is empty if the code does not state it.
fn stated(value: Option<u32>) -> String {
    value.map(number).unwrap_or_default()
}
